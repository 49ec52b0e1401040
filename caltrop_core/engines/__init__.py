"""Chat requests in, replies out."""
