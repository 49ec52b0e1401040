import gzip
import json

import pyarrow as pa
import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes, or a list of rows as JSON Lines, and returns the file's path."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        data = pa.compress(data, "zstd", asbytes=True) if name.endswith(".zst") else data
        path.write_bytes(gzip.compress(data) if name.lower().endswith(".gz") else data)
        return str(path)

    return write
