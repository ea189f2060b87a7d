"""Run the built-in claims on a copy of the package that holds one fault.

This module must not import hdverify: each process imports its own copy, once.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = {"verify": "", "solvers": "solvers", "properties": "properties"}  # within the package
DOUBTS = ("error", "inconclusive")
TIME_LIMIT = 3600  # seconds for one fault, about ten times what the whole suite takes


@dataclass(frozen=True)
class Fault:
    id: str
    description: str
    file: str
    old: str
    new: str
    first: Sequence[str] = ()

    def planted_in(self, text: str) -> str:
        if (count := text.count(self.old)) != 1:
            raise ValueError(f"{self.old!r} occurs {count} times in {self.file}, not once")
        return text.replace(self.old, self.new)


@dataclass(frozen=True)
class Catch:
    """The first claim that is not as expected, and its verdict. Both are empty if there is none."""

    claim: str
    verdict: str
    seconds: float


class OutOfTime(BaseException):
    """A claim would report an Exception as its own error, and so seem to have caught the fault."""


def _give_up(*_: object) -> None:
    raise OutOfTime(f"no outcome within {TIME_LIMIT} seconds")


def read_faults() -> list[Fault]:
    tables = tomllib.loads(Path(__file__).with_name("faults.toml").read_text(encoding="utf-8"))
    return [Fault(**table) for table in tables["fault"]]


def hunt(fault: Fault) -> Catch:
    """The whole suite, starting with the claims that the fault names."""
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(TIME_LIMIT)
    with _copy(fault) as hv:
        named = hv.discover(*fault.first).claims if fault.first else ()
        rest = [claim for claim in hv.discover().claims if claim not in named]
        return _first_surprise(hv, [*named, *rest])


def without_faults(ids: Sequence[str]) -> Catch:
    with _copy() as hv:
        return _first_surprise(hv, hv.discover(*ids).claims)


def _first_surprise(hv: Any, claims: Sequence[Any]) -> Catch:
    start, run = time.process_time(), hv.Run()  # which keeps its trials in memory alone
    for claim in claims:
        if not (verdict := hv.run_claim(claim, run).verdict).meets(claim.expect):
            return Catch(claim.id, str(verdict), time.process_time() - start)
    return Catch("", "", time.process_time() - start)


@contextmanager
def _copy(*faults: Fault) -> Iterator[Any]:
    with tempfile.TemporaryDirectory(prefix="hdverify-fault-") as folder:
        package = Path(folder, "hdverify")
        for source, target in FOLDERS.items():
            shutil.copytree(ROOT / source, package / target)
        for fault in faults:
            top, _, rest = fault.file.partition("/")
            path = package / FOLDERS[top] / rest
            path.write_text(fault.planted_in(path.read_text(encoding="utf-8")), encoding="utf-8")
        os.environ.update(PYTHONPATH=folder, HDVERIFY_CACHE=str(Path(folder, "store")))
        if any(fault.file.startswith("verify/models/") for fault in faults):
            derive = [sys.executable, "-m", "hdverify", "derive", "--out", package / "generated"]
            subprocess.run(derive, check=True, stdout=subprocess.DEVNULL, cwd=folder)
        sys.path.insert(0, folder)
        import hdverify

        if Path(hdverify.__file__).parent != package:
            raise ImportError(f"hdverify came from {hdverify.__file__}, and not from the copy")
        yield hdverify
