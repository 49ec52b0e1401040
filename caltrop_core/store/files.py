"""The inbox and the adapters: all of the store that workers touch."""

import hashlib
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.core import url_to_fs

from caltrop_core.errors import CaltropError
from caltrop_core.identity import ID_LENGTH
from caltrop_core.store.tables import Tables

_CONFIG, _WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


class Files:
    def __init__(self, url: str) -> None:
        self._fs, self._root = url_to_fs(url)

    def _put(self, path: str, content: bytes) -> None:
        """Whole or not at all."""
        target = f"{self._root}/{path}"
        folder = target.rpartition("/")[0]
        draft = f"{folder}/{uuid.uuid4().hex}.draft"
        try:
            self._fs.makedirs(folder, exist_ok=True)
            self._fs.pipe_file(draft, content)
            self._fs.mv(draft, target)
        except OSError as error:
            with suppress(OSError):
                self._fs.rm_file(draft)
            raise CaltropError(
                f"Cannot write to {folder}: {error.strerror}. Fix that and run again."
            ) from None

    def post(self, tables: Tables) -> None:
        """A part is one Parquet row with a list of rows for each table, so that all arrive together."""
        part = pa.table({table: [rows] for table, rows in tables.items() if rows})
        content = pa.BufferOutputStream()
        pq.write_table(part, content)
        self._put(f"inbox/{time.time_ns()}-{uuid.uuid4().hex}.parquet", content.getvalue().to_pybytes())

    def parts(self) -> list[str]:
        try:
            return sorted(
                p for p in self._fs.ls(f"{self._root}/inbox", detail=False) if p.endswith(".parquet")
            )
        except FileNotFoundError:
            return []

    def read(self, parts: Iterable[str]) -> dict[str, Any]:
        """An Arrow table for each table, with a column that numbers the parts."""
        pieces = defaultdict(list)
        for number, path in enumerate(parts):
            try:
                part = pq.ParquetFile(pa.BufferReader(self._fs.cat_file(path))).read(use_threads=False)
            except pa.ArrowInvalid:
                # A power cut can leave a part half written. Its work is pending again.
                self._fs.cp_file(path, f"{path}.unreadable")
                continue
            for table in part.column_names:
                rows = pa.Table.from_struct_array(part[table].chunk(0).flatten())
                pieces[table].append(rows.append_column("part", pa.repeat(number, len(rows))))
        return {
            table: pa.concat_tables(found, promote_options="permissive") for table, found in pieces.items()
        }

    def remove(self, parts: Iterable[str]) -> None:
        for path in parts:
            self._fs.rm_file(path)

    def save_adapter(self, folder: Path) -> str:
        weights, config = (folder / _WEIGHTS).read_bytes(), (folder / _CONFIG).read_bytes()
        adapter = hashlib.sha256(weights).hexdigest()[:ID_LENGTH]
        self._put(f"adapters/{adapter}/{_CONFIG}", config)
        self._put(f"adapters/{adapter}/{_WEIGHTS}", weights)
        return adapter

    def has_adapter(self, adapter: str) -> bool:
        return bool(self._fs.exists(f"{self._root}/adapters/{adapter}/{_WEIGHTS}"))

    def fetch_adapter(self, adapter: str, folder: Path) -> None:
        for name in (_CONFIG, _WEIGHTS):
            self._fs.get_file(f"{self._root}/adapters/{adapter}/{name}", str(folder / name))

    def note_progress(self, unit_id: str, done: int) -> None:
        self._put(f"progress/{unit_id}", b"%d" % done)

    def progress(self, unit_id: str) -> int:
        try:
            return int(self._fs.cat_file(f"{self._root}/progress/{unit_id}"))
        except FileNotFoundError:
            return 0

    def clear_progress(self, unit_id: str) -> None:
        with suppress(FileNotFoundError):
            self._fs.rm_file(f"{self._root}/progress/{unit_id}")
