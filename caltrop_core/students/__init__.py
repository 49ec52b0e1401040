"""Takes a trained student out of the store."""
