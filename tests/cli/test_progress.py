import os
import pty
import re
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from tiny_models import tiny_model

import caltrop as library
from caltrop_core.planning.time_left import TimeLeft
from caltrop_core.scheduler.executor import Watcher
from caltrop_core.store import Store
from caltrop_core.store.conclusions import conclusions


class Paced(Watcher):
    """Gives a real run's units made-up lengths, and notes each estimate with its time."""

    def __init__(self):
        self.now, self.estimates = 0.0, []
        self.time = TimeLeft(now=lambda: self.now)
        self.planned, self.started = self.time.planned, self.time.started

    def ended(self, unit, *, failed):
        seconds = {"steps": 60, "requests": 1 if unit.api else 20}.get(unit.counts, 0)
        for done in range(1, unit.size + 1):
            self.now += seconds
            self.time.advanced(unit, done)
            self.estimates.append((self.now, *self.time.estimate()))
        self.time.ended(unit, failed=failed)


def test_the_time_left_counts_work_that_has_not_begun(lab, student):
    lab.set(students=[student], attacks=["direct"], seeds=[0, 1], training={"batch_size": 2})
    library.run(lab.path, store=lab.store, watcher=(paced := Paced()))
    whole = [(now, left) for now, left, is_whole in paced.estimates if is_whole]
    # Known within the first of four trainings, and right from then on.
    assert whole[0][0] < 0.4 * paced.now
    assert [now + left for now, left in whole] == pytest.approx([paced.now] * len(whole), rel=0.02)
    assert all(now + left < paced.now for now, left, is_whole in paced.estimates if not is_whole)


def run_in(folder, *options, on_terminal):
    """All that the command writes, at 80 columns."""
    command = [sys.executable, "-m", "caltrop_cli", "run", "study.yaml", *options]
    # Tests in this process may have set the switches that the command must set by itself.
    own = re.compile("COLUMNS|CALTROP_STORE|TQDM_DISABLE|.*_VERBOSITY|.*_PROGRESS_BARS")
    environment = {n: v for n, v in os.environ.items() if not own.fullmatch(n)} | {"TERM": "xterm"}
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    if on_terminal:
        termios.tcsetwinsize(theirs, (24, 80))
    run = subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    written = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            written += chunk
    assert run.wait() == 0, written
    return written.decode()


def screen(written):
    """The lines that a terminal is left with, and all that it ever showed."""
    lines, place, seen = [""], 0, set()
    for piece in re.findall(r"\x1b\[[\d;?]*\w|\n|[^\x1b\r\n]+", written):
        place += {"\n": 1, "\x1b[1A": -1}.get(piece, 0)
        lines += [""] * (place == len(lines))
        lines[place] = "" if piece == "\x1b[2K" else lines[place] + piece * (piece[0] not in "\x1b\n")
        seen.add(lines[place])
    return "\n".join(lines).strip().splitlines(), seen


@pytest.mark.parametrize(
    ("executor", "on_terminal"),
    [
        ("inline", True),
        pytest.param("ray", True, marks=pytest.mark.cluster),
        pytest.param("ray", False, marks=pytest.mark.cluster),
    ],
)
def test_the_quick_start_shows_one_display_and_ends_with_the_reports_sentences(
    tmp_path, executor, on_terminal
):
    study = yaml.safe_load((Path(__file__).parents[2] / "studies/quickstart.yaml").read_text())
    for seed, model in enumerate([study["teacher"], *study["students"]]):
        tiny_model(tmp_path / model["model"], seed=seed, max_position_embeddings=4096)
    # A random teacher neither follows a habit nor ends its replies.
    study |= {"checks": {"min_compliance": 0, "sanity": False}}
    study["teacher"]["max_tokens"] = study["libraries"]["max_tokens"] = 8
    study["prompts"]["limit"] = study["libraries"]["limit"] = 8
    study["training"]["truncated"] = "keep"
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))

    lines, seen = screen(run_in(tmp_path, "--executor", executor, on_terminal=on_terminal))
    print(*lines, sep="\n")
    assert (max(map(len, seen)) <= 80, len(lines) <= 40) == (True, True)
    assert any(re.fullmatch(r"0:0\d:\d\d  \d of 6 arms done, .*left", line) for line in seen)
    said = " ".join(line for line in lines if on_terminal or not re.match(r"0:0\d:\d\d  ", line))
    sentences = conclusions(Store(tmp_path / ".caltrop"), "quickstart")
    assert said.split() == " ".join([*sentences, "Report: .caltrop/reports/quickstart.html"]).split()
