"""The files and environment variables that local code has read, each with a hash of its content.

A result is stored with every read that its process has seen so far, not only its own, because
code may keep what it read for later calls. It is served only while all of them are unchanged.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

from hdverify.trials.sources import Origin, digest, file_digest, is_installed, origin, stamp

Reads = dict[str, str]

_UNKNOWABLE = "unknowable"  # a pipe or a device, or a file that changed between two reads
_process: Reads = {}
_current = ContextVar("reads", default=_process)


def start() -> None:
    """Begin a new record for this process."""
    _install()
    _process.clear()


@contextmanager
def apart() -> Iterator[Reads]:
    """A record of its own for this thread, as in a cluster's worker, which serves many runs."""
    _install()
    token = _current.set({})
    try:
        yield _current.get()
    finally:
        _current.reset(token)


def seen() -> Reads:
    return dict(_current.get())


def adopt(reads: Mapping[str, str]) -> None:
    """Count these as read, because a result that rests on them is being used."""
    record = _current.get()
    for name, content in reads.items():
        if record.setdefault(name, content) != content:
            record[name] = _UNKNOWABLE


def unchanged(reads: Mapping[str, str]) -> bool:
    return all(content != _UNKNOWABLE and content == _now(n) for n, content in reads.items())


def _now(name: str) -> str:
    kind, _, which = name.partition(":")
    if kind == "variable":
        return digest(os.environb.get(os.fsencode(which)))
    if kind == "environment":
        return digest(sorted(os.environb))
    path = Path(which)
    try:
        if path.is_file():
            return _content(path.resolve(), stamp(path))
        return _UNKNOWABLE if path.exists() else "absent"
    except OSError:
        return _UNKNOWABLE


@lru_cache(maxsize=4096)
def _content(path: Path, version: object) -> str:
    return file_digest(path)


def _note(name: str) -> None:
    """Record a read if local code asked for it, itself or through an installed package."""
    frame: FrameType | None = sys._getframe(1).f_back
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if str(frame.f_globals.get("__name__")).partition(".")[0] == "hypothesis":
            return  # its scratch files are no input, and the code that it generates looks local
        reader = origin(frame.f_globals)
        if reader == Origin.LOCAL:
            adopt({name: _now(name)})
        if reader != Origin.INSTALLED:
            return
        frame = frame.f_back


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        path, _, flags = arguments
        if not isinstance(path, int) and flags & os.O_ACCMODE != os.O_WRONLY:
            name = os.fsdecode(path)
            if name != os.devnull and not is_installed(name):
                _note(f"file:{name}")


class _Environment(os._Environ[str]):
    """Python audits no read of `os.environ`, but all of them pass through these two methods."""

    def __getitem__(self, key: str) -> str:
        _note(f"variable:{key}")
        return super().__getitem__(key)

    def __iter__(self) -> Iterator[str]:
        _note("environment:")
        return super().__iter__()


@cache
def _install() -> None:
    sys.addaudithook(_audit)
    os.environ.__class__ = _Environment
