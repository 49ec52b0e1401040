import gc
import os
import shutil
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


@pytest.fixture(scope="session", autouse=True)
def quick_stores(tmp_path_factory):
    """Making the views takes a second, so each new store of this process starts as a copy of the first."""
    from caltrop_core.store.database import Database

    with (first := Database(tmp_path_factory.mktemp("empty"))).writing():
        pass
    connect = Database._connect

    def connect_to_a_copy(self, *, read_only, **settings):
        if not (read_only or self.path.exists()):
            shutil.copyfile(first.path, self.path)
        return connect(self, read_only=read_only, **settings)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Database, "_connect", connect_to_a_copy)
        yield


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
