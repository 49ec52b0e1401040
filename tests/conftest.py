import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import caltrop_core  # noqa: F401  (switches telemetry off before any test imports a library)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# A worker of xdist inherits it, and commands would then wrap their errors.
os.environ.pop("COLUMNS", None)


@pytest.fixture(autouse=True)
def quick_collections():
    """Each training collects garbage several times, which would walk all that PyTorch has imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture
def lab(tmp_path):
    from chat_server import chat_server
    from lab import Lab, obedient

    with chat_server(obedient) as server:
        yield Lab(tmp_path, server)


@pytest.fixture(scope="session")
def student(tmp_path_factory):
    from tiny_models import tiny_model

    return {"model": tiny_model(tmp_path_factory.mktemp("student")).location}


@pytest.fixture
def caltrop(lab, monkeypatch, capsys):
    from caltrop_cli.main import main

    monkeypatch.setenv("CALTROP_STORE", str(lab.store.folder))
    # So that a sentence can be looked for in one piece.
    monkeypatch.setenv("COLUMNS", "1000")
    monkeypatch.chdir(lab.folder)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["caltrop", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call
