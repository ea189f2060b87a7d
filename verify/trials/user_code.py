"""The user's Python that a run loads: its text, and whether it has altered hdverify."""

import ast
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from hdverify.trials.sources import file_digest, local_modules, stamp

Contents = dict[str, str]  # the hash of each file


class UserCode:
    """The local modules that are loaded after this is made."""

    def __init__(self) -> None:
        self._start = time.time_ns()
        self._earlier = set(local_modules())
        self._originals = _Originals()

    def __enter__(self) -> "UserCode":
        sys.meta_path.insert(0, self._originals)
        return self

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self._originals)

    def patch(self) -> str | None:
        """A name in hdverify that they have replaced."""
        watching = self._originals in sys.meta_path
        return self._originals.replaced() if watching and self.files() else None

    def files(self) -> list[Path]:
        return sorted(path for name, path in local_modules().items() if name not in self._earlier)

    def contents(self, files: Iterable[Path]) -> Contents:
        """A file that has changed during the run may have been read either way, so matches none."""
        return {
            str(path): file_digest(path) if self._settled(path) else uuid.uuid4().hex
            for path in files
        }

    def matches(self, contents: Contents) -> bool:
        return self.contents(map(Path, contents)) == contents

    def acts(self) -> bool:
        """Whether a file does more than define names, as `np.linalg.solve = mine` does."""
        try:
            trees = [ast.parse(path.read_bytes()) for path in self.files()]
        except (OSError, SyntaxError, ValueError):  # a compiled module
            return True
        return any(_acts(node) for tree in trees for node in _run_on_import(tree))

    def _settled(self, path: Path) -> bool:
        return path.is_file() and (now := stamp(path)) is not None and now[-1] <= self._start


def _run_on_import(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.Lambda):
            yield child
            yield from _run_on_import(child)


def _acts(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute | ast.Subscript):
        return not isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, loaded: Callable[[ModuleType], None]) -> None:
        super().__init__(name, path)
        self._loaded = loaded

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self._loaded(module)


class _Originals:
    """What the names in hdverify's modules and classes stood for when they were imported.

    Most modules are imported on first use, so this has to be on `sys.meta_path` to meet them.
    """

    def __init__(self) -> None:
        self._copies: list[tuple[str, Mapping[str, Any], dict[str, Any]]] = []
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == "hdverify":
                self._copy(module)

    def replaced(self) -> str | None:
        """A name that now stands for something else."""
        for owner, now, before in self._copies:
            for name, value in list(now.items()):
                if name not in before and self._comes_by_itself(name, value):
                    before[name] = value
                if name not in before or value is not before[name]:
                    return f"{owner}.{name}"
        return None

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("hdverify."):
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path) for finder in later)), None)
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _Loader(name, spec.origin, self._copy)
        return spec

    def _copy(self, module: ModuleType) -> None:
        classes = [value for value in vars(module).values() if isinstance(value, type)]
        owners: list[Any] = [module, *(c for c in classes if c.__module__ == module.__name__)]
        for owner in owners:
            self._copies.append((owner.__name__, vars(owner), dict(vars(owner))))

    def _comes_by_itself(self, name: str, value: object) -> bool:
        """Submodules do, public names on their first use, and libraries' notes on a class."""
        if isinstance(value, ModuleType) or name.startswith("_"):
            return True
        return any(name in before and before[name] is value for *_, before in self._copies)
