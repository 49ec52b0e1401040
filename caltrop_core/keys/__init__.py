"""Secret keys, the marks that they make, and the test of a model against one."""

from caltrop_core.keys.key import Key, load_key, new_key, seal_key
from caltrop_core.keys.mark import Mark

__all__ = ["Key", "Mark", "load_key", "new_key", "seal_key"]
