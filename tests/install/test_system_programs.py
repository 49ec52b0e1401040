"""`make` on a machine without bubblewrap: a narrow PATH, and package managers that only pretend."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BWRAP, LN, MKDIR = map(shutil.which, ("bwrap", "ln", "mkdir"))


class Machine:
    def __init__(self, folder):
        self.folder, self.bin, self.log = folder, folder / "bin", folder / "log"
        for made in (self.bin, folder / ".venv/bin", folder / ".venv/lib"):
            made.mkdir(parents=True)
        for name in ("bash", "ln", "make", "touch", "true", "unshare"):
            (self.bin / name).symlink_to(shutil.which(name))
        for name in ("Makefile", "scripts", "pyproject.toml", "constraints.txt"):
            (folder / name).symlink_to(ROOT / name)
        self.log.touch()
        self.add("id", "echo 1000")
        self.add("python3")
        self.add("chromium")
        self.add("../.venv/bin/python", f'[ "$1" != -c ] || exec {sys.executable} "$@"')
        for name in ("pip", "pytest", "caltrop"):
            self.add(f"../.venv/bin/{name}", "bwrap --version")
        (folder / "build/proxy").mkdir(parents=True)
        (folder / "build/proxy/installed").touch()

    def add(self, name, script=""):
        (self.bin / name).write_text(f'#!/bin/sh\necho "{Path(name).name} $*" >> {self.log}\n{script}\n')
        (self.bin / name).chmod(0o755)

    def make(self, target):
        variables = {"PATH": str(self.bin), "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
        return subprocess.run(
            ["make", target], cwd=self.folder, env=variables, input="", capture_output=True, text=True
        )


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.add("apt-get", f'[ "$1" = update ] || {LN} -s {BWRAP} {machine.bin}')
    return machine


@pytest.mark.parametrize("target", ["test", "quickstart"])
@pytest.mark.parametrize("way", ["root", "sudo", "conda"])
def test_bubblewrap_is_installed_once_and_found(machine, target, way):
    if way == "root":
        machine.add("id", "echo 0")
    elif way == "sudo":
        machine.add("sudo", '[ "$1" = -n ] || exec "$@"')
    else:
        machine.add("sudo", "exit 1")
        machine.add("micromamba", f'{MKDIR} -p "$5/bin" && {LN} -s {BWRAP} "$5/bin"')
    for _ in range(2):
        done = machine.make(target)
        assert (done.returncode, "bubblewrap 0." in done.stdout) == (0, True), done.stderr
    installs = [line.split()[0] for line in machine.log.read_text().splitlines() if "bubblewrap" in line]
    assert installs == {"root": ["apt-get"], "sudo": ["sudo", "apt-get"], "conda": ["micromamba"]}[way]


@pytest.mark.parametrize("target", ["test", "quickstart"])
def test_without_a_way_to_install_it_make_stops_first_with_the_command(machine, target):
    done = machine.make(target)
    assert done.returncode
    assert "sudo apt-get install -y -qq bubblewrap" in done.stderr.partition("Error:")[2]
    assert "pip" not in machine.log.read_text()


def test_a_bubblewrap_that_cannot_start_stops_the_tests_but_not_a_study_that_runs_no_code(machine):
    machine.add(
        "bwrap", 'case $1 in --help | --version) echo --size ;; *) echo "no namespace"; exit 1 ;; esac'
    )
    done = machine.make("test")
    assert done.returncode
    assert "no namespace" in done.stderr
    assert "pytest" not in machine.log.read_text()
    assert machine.make("quickstart").returncode == 0


@pytest.mark.parametrize(("user", "installer"), [(0, "apt-get"), (1000, "playwright")])
def test_chromium_comes_from_the_system_or_else_from_playwright(machine, user, installer):
    (machine.bin / "chromium").rename(machine.folder / "chromium")
    machine.add("id", f"echo {user}")
    machine.add("apt-get", f'[ "$1" = update ] || {LN} -s {machine.folder}/chromium {machine.bin}')
    machine.add("../.venv/bin/playwright")
    (machine.bin / "bwrap").symlink_to(BWRAP)
    done = machine.make("test")
    assert done.returncode == 0, done.stderr
    lines = machine.log.read_text().splitlines()
    assert [line.split()[0] for line in lines if "chromium" in line] == [installer]


def test_ci_runs_nothing_but_make():
    lines = (ROOT / ".ci/run").read_text().splitlines()
    assert {line.split()[0] for line in lines if line and not line.startswith("#")} == {"set", "cd", "make"}
