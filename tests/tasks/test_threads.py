from types import SimpleNamespace

import pytest
import torch

from caltrop_tasks.needs import Needs
from caltrop_tasks.stages import Parcel


@pytest.mark.parametrize(("setting", "threads"), [("1", 1), ("3,2", 3), ("", 2), ("0", 2), ("many", 2)])
def test_a_models_threads_obey_the_user(monkeypatch, tmp_path, setting, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    before, unit = torch.get_num_threads(), SimpleNamespace(checkpoint="any")
    try:
        Parcel([unit], Needs(cpus=2), files_url=str(tmp_path), gate=None, budget=None).worker()
        assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
