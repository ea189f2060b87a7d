"""Results on disk. Whatever goes wrong here costs time, and never a result."""

import contextlib
import hashlib
import sqlite3
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import diskcache  # type: ignore[import-untyped]

from hdverify.trials.sources import library

SIZE_LIMIT = 2**32  # bytes, beyond which the oldest entries go
MAX_ENTRY = 2**27  # bytes
BUSY_SECONDS = 10  # to wait for another run's write
_CHECKSUM = 32  # bytes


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
        self._file = self._folder / diskcache.core.DBNAME
        self._cache: diskcache.Cache | None = None
        self._usable = True

    def get(self, key: str) -> bytes | None:
        entry = b""
        with self._guarded():
            entry = self._open().get(key, b"") if self._usable else b""
        checksum, body = entry[:_CHECKSUM], entry[_CHECKSUM:]
        return body if checksum == _checksum(key, body) else None

    def put(self, key: str, value: bytes) -> None:
        if not library().unchanged():
            warn("its source has changed during this run, so no more results are stored")
        elif self._usable and len(value) <= MAX_ENTRY:
            with self._guarded():
                self._open().set(key, _checksum(key, value) + value)

    def close(self) -> None:
        if self._cache is not None:
            self._cache.close()
        self._cache = None

    def _open(self) -> diskcache.Cache:
        if self._cache is None:
            if self._file.exists():  # DiskCache would wait a minute for a lock, whatever we say
                with contextlib.closing(sqlite3.connect(self._file, BUSY_SECONDS)) as probe:
                    probe.execute("BEGIN EXCLUSIVE")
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
            self.close()  # DiskCache does not roll back a failed COMMIT, and so keeps its lock
            self._usable = False
            reason = str(error) or "database is locked"
            warn(f"results are not being stored in {self._folder.parent}: {reason}")
        except Exception as error:  # a damaged database can hand diskcache anything at all
            warn(f"the store in {self._folder.parent} is damaged, and starts afresh: {error}")
            self.close()
            try:
                self._file.unlink(missing_ok=True)
            except OSError:
                self._usable = False


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()
