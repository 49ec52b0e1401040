"""Finds the work that a study has left. Keys depend on content, so the graph unfolds as results arrive."""
