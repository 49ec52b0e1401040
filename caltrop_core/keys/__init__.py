"""Key files."""

from caltrop_core.keys.files import load_key, new_key, seal_key

__all__ = ["load_key", "new_key", "seal_key"]
