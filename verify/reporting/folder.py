"""The folder of a report: replaced only when the new one is whole, and never at a user's cost.

A manifest holds the hash of each file that a report wrote. Any other file is the user's, and so
is one that has been edited since.
"""

import contextlib
import hashlib
import json
import signal
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

MANIFEST = ".hdverify-files.json"


def require_free(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder in which these files would replace something that no report wrote."""
    ours = _ours(folder)
    for path in (folder / name for name in names):
        if not path.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"{path} links to a place outside the report's folder")
        require_place(path, ours=path in ours)


def require_place(path: Path, *, ours: bool) -> None:
    if blocker := next((p for p in path.parents if p.exists() and not p.is_dir()), None):
        raise ValueError(f"{blocker} is a file, where the report needs a folder")
    if (path.exists() or path.is_symlink()) and not ours:
        raise ValueError(
            f"{path} was not written by a report, or has been edited since: "
            "move it away, or choose another --out"
        )


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files, and remove those of the previous report that they do not replace."""
    require_free(folder, files)
    previous = _ours(folder)
    final = {name: [_digest(content)] for name, content in files.items()}
    # While files move, the manifest knows both versions, so a killed run leaves none disowned.
    interim = {name: [*hashes] for name, hashes in final.items()}
    for path, digest in previous.items():
        interim.setdefault(path.relative_to(folder).as_posix(), []).append(digest)
    moves = [(MANIFEST, _encode(interim)), *files.items(), (MANIFEST, _encode(final))]

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".hdverify-", dir=folder) as staging:
        for number, (name, content) in enumerate(moves):
            Path(staging, str(number)).write_bytes(content)
            (folder / name).parent.mkdir(exist_ok=True)
        with _uninterrupted():
            for number, (name, _) in enumerate(moves):
                Path(staging, str(number)).replace(folder / name)
            for path in previous.keys() - {folder / name for name in files}:
                path.unlink()


def _ours(folder: Path) -> dict[Path, str]:
    """The files that a report wrote and that still are as it wrote them, with their hashes."""
    manifest = folder / MANIFEST
    if not manifest.exists():
        return {}
    try:
        listed = {
            folder / name: list(hashes)
            for name, hashes in json.loads(manifest.read_bytes()).items()
        }
    except (ValueError, TypeError, AttributeError):
        raise ValueError(
            f"{manifest} is damaged: remove the report, or choose another --out"
        ) from None
    present = {
        path: _digest(path.read_bytes())
        for path in listed
        if path.is_file()
        and not path.is_symlink()
        and path.resolve().is_relative_to(folder.resolve())
    }
    return {path: digest for path, digest in present.items() if digest in listed[path]}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _encode(manifest: Mapping[str, list[str]]) -> bytes:
    return json.dumps(manifest, indent=1, sort_keys=True).encode() + b"\n"


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and a request to terminate until the block has ended."""
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda caught, _: received.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
