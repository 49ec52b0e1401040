import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from caltrop_core.privacy import NO_TELEMETRY
from caltrop_core.store import Store

MARKER = "marker-0123456789abcdef"
LOOPBACK = {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


@pytest.fixture(scope="module")
def sealed(tmp_path_factory, student):
    folder, here = tmp_path_factory.mktemp("sealed"), Path(__file__).parent
    # Libraries keep quiet when they see these, and the run must keep them quiet by itself.
    quieting = ("CI", "HF_HUB_OFFLINE", "PYTEST_CURRENT_TEST", "PYTEST_VERSION", *NO_TELEMETRY)
    bare = {
        name: value
        for name, value in os.environ.items()
        if name not in quieting and "proxy" not in name.lower()
    }
    command = [
        "unshare",
        "--map-root-user",
        "--net",
        sys.executable,
        here / "sealed_run.py",
        folder,
        student["model"],
    ]
    out = subprocess.check_output(
        command, env=bare | {"PYTHONPATH": str(here.parent)}, input=MARKER, text=True
    )
    found = json.loads(out)
    assert found["status"] == 0, (folder / "output.txt").read_text()
    return folder, found


def test_a_run_contacts_nothing_but_loopback_and_listens_nowhere_else(sealed):
    contacted, listening = sealed[1]["contacted"], sealed[1]["listening"]
    assert len(contacted) > 4
    assert [[address, port] for address, port in contacted if address not in LOOPBACK or port == 53] == [
        ["192.0.2.1", 9]
    ]
    assert listening
    assert set(listening) <= LOOPBACK


def test_a_key_that_the_server_echoes_is_in_no_store_log_report_export_or_prefect_record(sealed):
    folder, found = sealed
    assert MARKER in found["sent"]
    [(error,)] = Store(folder / "store").table("SELECT min(error) FROM failures")[1]
    assert "Content-Length" in error
    files = [path for path in folder.rglob("*") if path.is_file() and "ui" not in path.parts]
    assert {"lineage.duckdb", "lab.html", "failures.parquet", "prefect.db", "output.txt"} <= {
        path.name for path in files
    }
    unpacked = [str(pq.read_table(path).to_pylist()) for path in files if path.suffix == ".parquet"]
    assert "marker-0123" not in "".join([error, *unpacked])
    assert not [path for path in files if b"marker-0123" in path.read_bytes()]
