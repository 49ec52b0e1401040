"""The built-in marks, and the reading of a mark's YAML file."""
