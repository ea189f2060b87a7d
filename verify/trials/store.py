"""Results on disk. Whatever goes wrong here costs time, and never a result."""

import contextlib
import hashlib
import json
import sqlite3
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import diskcache  # type: ignore[import-untyped]

from hdverify.trials import reads
from hdverify.trials.sources import library

SIZE_LIMIT = 2**32  # bytes, beyond which the oldest entries go
MAX_ENTRY = 2**27  # bytes
BUSY_SECONDS = 20  # to wait for another run's write
_CHECKSUM = 32  # bytes


@dataclass(frozen=True)
class Key:
    """`local` says that local code takes part, so that the result depends on what that read."""

    digest: str
    local: bool


@cache
def warn(message: str) -> None:
    """Say it once."""
    print(f"hdverify: {message}", file=sys.stderr)


class _Bytes(diskcache.Disk):
    """Keeps values in the database. It unpickles nothing, and follows no path that a row names."""

    def store(self, value: bytes, read: bool, key: Any = None) -> tuple[int, int, None, bytes]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> bytes:
        return value if isinstance(value, bytes) else b""

    def remove(self, file_path: str) -> None:
        pass


class Store:
    """Bytes by key, in an SQLite database that several runs may use at once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "results"
        self._cache: diskcache.Cache | None = None
        self._usable = True

    def get(self, key: Key) -> bytes | None:
        entry = b""
        with self._guarded():
            entry = self._open().get(key.digest, b"") if self._usable else b""
        checksum, body = entry[:_CHECKSUM], entry[_CHECKSUM:]
        if checksum != _checksum(key, body):
            return None
        header, _, value = body.partition(b"\n")
        read = json.loads(header)
        if not reads.unchanged(read):
            return None
        reads.adopt(read)
        return value

    def put(self, key: Key, value: bytes) -> None:
        read = reads.seen() if key.local else {}
        if not library().unchanged():
            warn("its source has changed during this run, so no more results are stored")
        elif self._usable and len(value) <= MAX_ENTRY and reads.unchanged(read):
            body = json.dumps(read).encode() + b"\n" + value
            with self._guarded():
                self._open().set(key.digest, _checksum(key, body) + body)

    def close(self) -> None:
        if self._cache is not None:
            self._cache.close()
        self._cache = None

    def _open(self) -> diskcache.Cache:
        if self._cache is None:
            self._cache = diskcache.Cache(
                self._folder,
                timeout=BUSY_SECONDS,
                disk=_Bytes,
                size_limit=SIZE_LIMIT,
                sqlite_journal_mode="truncate",  # a write-ahead log fails on network file systems
                sqlite_mmap_size=0,  # a mapped file that is cut short kills its reader
                sqlite_synchronous=0,  # a power cut may then damage entries, which is detected
            )
        return self._cache

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError, diskcache.Timeout) as error:
            self._usable = self._cache is not None and not isinstance(error, diskcache.Timeout)
            warn(f"results are not being stored in {self._folder.parent}: {error}")
        except Exception as error:  # a damaged database can hand diskcache anything at all
            warn(f"the store in {self._folder.parent} is damaged, and starts afresh: {error}")
            self.close()
            try:
                (self._folder / diskcache.core.DBNAME).unlink(missing_ok=True)
            except OSError:
                self._usable = False


def _checksum(key: Key, body: bytes) -> bytes:
    return hashlib.sha256(key.digest.encode() + body).digest()
