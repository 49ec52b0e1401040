"""The inbox and the adapters: all of the store that workers touch. A folder, or a place in an S3 bucket."""

import hashlib
import os
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fsspec.implementations.local import LocalFileSystem

from caltrop_core.errors import CaltropError
from caltrop_core.identity import ID_LENGTH
from caltrop_core.store.tables import Tables

_CONFIG, _WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


def _on_s3(url: str) -> tuple[Any, str]:
    """PyArrow's own client: s3fs needs a botocore that LiteLLM hardly allows."""
    from fsspec.implementations.arrow import ArrowFSWrapper
    from pyarrow.fs import S3FileSystem

    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    client = S3FileSystem(endpoint_override=endpoint)
    return ArrowFSWrapper(client, skip_instance_cache=True), url.removeprefix("s3://")


class Files:
    def __init__(self, url: str) -> None:
        self.url, self._is_bucket = url, url.startswith("s3://")
        self._root: str
        self._fs, self._root = _on_s3(url) if self._is_bucket else (LocalFileSystem(), url)

    def _put(self, path: str, content: bytes) -> None:
        """Whole or not at all."""
        target = f"{self._root}/{path}"
        folder = target.rpartition("/")[0]
        draft = f"{folder}/{uuid.uuid4().hex}.draft"
        try:
            if self._is_bucket:
                self._fs.pipe_file(target, content)
            else:
                self._fs.makedirs(folder, exist_ok=True)
                self._fs.pipe_file(draft, content)
                self._fs.mv(draft, target)
        except OSError as error:
            with suppress(OSError):
                self._fs.rm_file(draft)
            raise CaltropError(
                f"Cannot write to {folder}: {error.strerror or error}. Fix that and run again."
            ) from None

    def _get(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return bytes(self._fs.cat_file(f"{self._root}/{path}"))
        return None

    def _listed(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError):
            return sorted(self._fs.ls(f"{self._root}/{folder}", detail=False))
        return []

    def write(self, folder: str, name: str, content: bytes) -> None:
        self._put(f"{folder}/{name}", content)

    def contents(self, folder: str) -> Iterator[tuple[str, bytes]]:
        """The name and bytes of each whole file in a folder, hidden ones aside."""
        for path in self._listed(folder):
            name = path.rpartition("/")[2]
            is_whole = not (name.startswith(".") or name.endswith(".draft")) and self._fs.isfile(path)
            if is_whole and (content := self._get(f"{folder}/{name}")) is not None:
                yield name, content

    def sizes(self, folder: str) -> dict[str, int]:
        """The bytes of each entry in one of the folders."""
        return {path.rpartition("/")[2]: self._fs.du(path) for path in self._listed(folder)}

    def delete(self, folder: str, name: str) -> None:
        for path in self._fs.find(f"{self._root}/{folder}/{name}"):
            with suppress(FileNotFoundError):
                self._fs.rm_file(path)
        if not self._is_bucket:
            with suppress(OSError):
                self._fs.rmdir(f"{self._root}/{folder}/{name}")

    def post(self, tables: Tables) -> None:
        """A part is one Parquet row with a list of rows for each table, so that all arrive together."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        part = pa.table({table: [rows] for table, rows in tables.items() if rows})
        content = pa.BufferOutputStream()
        pq.write_table(part, content)
        self._put(f"inbox/{time.time_ns()}-{uuid.uuid4().hex}.parquet", content.getvalue().to_pybytes())

    def parts(self) -> list[str]:
        return [path for path in self._listed("inbox") if path.endswith(".parquet")]

    def read(self, parts: Iterable[str]) -> dict[str, Any]:
        """An Arrow table for each table, with a column that numbers the parts."""
        import pyarrow as pa
        import pyarrow.parquet as pq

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

    @contextmanager
    def fetched_adapter(self, adapter: str | None) -> Iterator[Path | None]:
        """A folder on this machine with a copy of the adapter, if there is one."""
        if adapter is None:
            yield None
            return
        with tempfile.TemporaryDirectory() as folder:
            for name in (_CONFIG, _WEIGHTS):
                self._fs.get_file(f"{self._root}/adapters/{adapter}/{name}", f"{folder}/{name}")
            yield Path(folder)

    def copy_to(self, target: "Files") -> None:
        """Adapters, and what is known of requests that are still out."""
        for folder in ("adapters", "batches", "exchange"):
            for path in sorted(self._fs.find(f"{self._root}/{folder}")):
                if not path.endswith(".draft"):
                    target._put(path.removeprefix(f"{self._root}/"), self._fs.cat_file(path))

    def save_snapshot(self, unit_id: str, name: str, content: bytes) -> None:
        self._put(f"snapshots/{unit_id}/{name}.zip", content)

    def snapshot(self, unit_id: str, name: str) -> bytes | None:
        return self._get(f"snapshots/{unit_id}/{name}.zip")

    def save_log(self, unit_id: str, text: str) -> str:
        self._put(f"logs/{unit_id}.txt", text.encode(errors="replace"))
        return f"{self.url}/logs/{unit_id}.txt"

    def note_progress(self, unit_id: str, done: int) -> None:
        self._put(f"progress/{unit_id}", b"%d" % done)

    def progress(self, unit_id: str) -> int:
        return int(self._get(f"progress/{unit_id}") or 0)

    def clear_progress(self, unit_id: str) -> None:
        with suppress(FileNotFoundError):
            self._fs.rm_file(f"{self._root}/progress/{unit_id}")
