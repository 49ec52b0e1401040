"""Commands, progress and the report."""
