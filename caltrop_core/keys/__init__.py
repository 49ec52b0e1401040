"""Key files, the keys of many customers from one secret, and the ledger of who had which."""

from caltrop_core.keys.customers import (
    commit_customers,
    export_key,
    issued_keys,
    list_keys,
    rotate_customer,
    rotate_key,
    show_key,
)
from caltrop_core.keys.files import load_key, new_key, new_key_set, seal_key

__all__ = [
    "commit_customers",
    "export_key",
    "issued_keys",
    "list_keys",
    "load_key",
    "new_key",
    "new_key_set",
    "rotate_customer",
    "rotate_key",
    "seal_key",
    "show_key",
]
