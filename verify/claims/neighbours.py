"""A file of claims imports its neighbours as a script does, but Python keeps one module a name.

So if two files would each import their own `common`, one would silently get the other's.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hdverify.trials.sources import local_modules


class _Neighbourhoods:
    """On `sys.meta_path`, so that it also meets an import in the middle of a check."""

    def __init__(self) -> None:
        self.folders: dict[Path, Sequence[str]] = {}  # where each file of claims looks

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if len(self.folders) > 1:
            files = [_find(name, folders) for folders in self.folders.values()]
            _require_one(name, files)


_ALL = _Neighbourhoods()


def admit(file: Path, folders: Sequence[str]) -> None:
    """Note the folders that `file` imports from. A `ValueError` names a module that clashes."""
    _ALL.folders[file] = folders
    if _ALL not in sys.meta_path:
        sys.meta_path.insert(0, _ALL)
    for name, loaded in local_modules().items():
        if name != file.stem:
            _require_one(name, [loaded.resolve(), _find(name, folders)])


def _find(name: str, folders: Sequence[str]) -> Path | None:
    stems = (Path(folder, *name.split(".")) for folder in folders if folder in sys.path)
    files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")))
    return next((file.resolve() for file in files if file.is_file()), None)


def _require_one(name: str, files: Sequence[Path | None]) -> None:
    found = sorted(set(filter(None, files)))
    if len(found) > 1 and name != "conftest":  # pytest keeps those apart
        raise ValueError(  # an ImportError might be taken to mean that the module is missing
            f"two modules are named {name!r}, {found[0]} and {found[1]}, and Python can load "
            "only one: rename one of them, or check the two folders in separate commands"
        )
