"""The store: a DuckDB file, adapters by content hash, and an inbox for workers' results."""

from caltrop_core.store.folder import Store

__all__ = ["Store"]
