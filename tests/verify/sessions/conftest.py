"""Two ways to run the command line: in this process, and as a process on a copy of hdverify."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from hdverify.cli.app import main
from hdverify.trials import sources, store

HEADER = """\
import os
import time

import numpy as np

import hdverify as hv


def note(what):
    with open({log!r}, "a") as log:
        print(os.getpid(), what, file=log)


def helped():
    "Wait until a process other than this one has noted something."
    for _ in range(2400):
        with open({log!r}) as log:
            if any(line.split()[0] != str(os.getpid()) for line in log):
                return
        time.sleep(0.05)
    raise TimeoutError


"""


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def claims(self):
        """The records, without their times."""
        assert self.out, self.err
        records = json.loads(self.out)["claims"]
        for record in [*records, *(c for r in records for c in r["controls"])]:
            del record["seconds"]
        return records

    @property
    def values(self):
        return self.claims[0]["evidence"][0]["values"]


class Project:
    """A folder of claims, whose code calls `note` to show what was computed, and where."""

    def __init__(self, folder):
        self.folder, self.cache, self.log = folder, folder / "cache", folder / "log"
        self.log.touch()

    def write(self, text, name="claims.py"):
        header = HEADER.format(log=str(self.log)) if name.endswith("claims.py") else ""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(header + textwrap.dedent(text))

    def notes(self):
        """(process, what) for each note since the last call."""
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        return [(int(pid), what) for pid, _, what in (line.partition(" ") for line in lines)]

    def count(self, what):
        return sum(noted == what for _, noted in self.notes())

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HDVERIFY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HDVERIFY_JOBS", "1")
    monkeypatch.delenv("HDVERIFY_NO_CACHE", raising=False)
    store.warn.cache_clear()
    return Project(tmp_path)


@pytest.fixture
def cli(project, monkeypatch, capsys):
    """Runs a command in this process, and then forgets the project's modules."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    before = [*sys.path]
    monkeypatch.setattr(sys, "path", [*before])

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["hdverify", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        for name, file in sources.local_modules().items():
            if file.is_relative_to(project.folder):
                del sys.modules[name]
                sys.modules.pop(name.partition(".")[0], None)  # a package without a file
        sys.path[:] = before
        return Finished(stop.value.code, *capsys.readouterr())

    return run


class Installation:
    """A copy of hdverify, which a test may edit."""

    def __init__(self, folder, original=None):
        self.folder, self.package = folder, folder / "hdverify"
        if original:
            shutil.copytree(original.package, self.package)
            return
        for name in ("hdverify", "hdverify.solvers"):
            source, target = Path(find_spec(name).origin).parent, folder / name.replace(".", "/")
            shutil.copytree(source, target, dirs_exist_ok=True, ignore=lambda *_: ["properties"])
        (self.package / "properties").mkdir()
        (self.package / "properties" / "__init__.py").touch()

    def copy(self, folder):
        return Installation(folder, self)

    def start(self, module, *words, **options):
        environment = os.environ | {"PYTHONPATH": str(self.folder)} | options.pop("env", {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", module, *map(str, words)]
        return subprocess.Popen(command, env=environment, **pipes | options)

    def finish(self, process):
        try:
            out, err = process.communicate(timeout=240)
        finally:
            process.kill()
        return Finished(process.returncode, out, err)

    def __call__(self, *words, **options):
        return self.finish(self.start("hdverify", *words, **options))


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installed"))
