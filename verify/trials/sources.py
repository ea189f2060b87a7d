"""Whose code a module is, and which version of hdverify and its libraries is running.

This imports only the standard library, so that it can read hdverify's source before that is loaded.
"""

import ast
import hashlib
import importlib.util
import os
import platform
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

_SITES = (*site.getsitepackages(), site.getusersitepackages())
_INSTALLED = tuple({f"{folder}{os.sep}" for folder in (sysconfig.get_path("stdlib"), *_SITES)})
_PACKAGE = Path(__file__).parent.parent


class Origin(Enum):
    LIBRARY = "library"  # hdverify itself, known by the hash of its source
    INSTALLED = "installed"  # Python and its packages, known by their versions
    LOCAL = "local"  # a user's files and the built-in claims, known by what they hold


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def is_installed(path: str) -> bool:
    return path.startswith(_INSTALLED) or any(
        f"{os.sep}{name}{os.sep}" in path for name in ("site-packages", "dist-packages")
    )


def origin(namespace: Mapping[str, Any]) -> Origin:
    """The origin of the module that has these globals."""
    name = str(namespace.get("__name__"))
    top, *rest = name.split(".")
    if top == "hdverify":
        return Origin.LOCAL if rest[:1] == ["properties"] else Origin.LIBRARY
    package = getattr(sys.modules.get(top), "__dict__", {})
    places = [namespace.get("__file__"), package.get("__file__"), *package.get("__path__", ())]
    place = next(filter(None, places), None)
    installed = is_installed(place) if place else top in sys.stdlib_module_names
    return Origin.INSTALLED if installed else Origin.LOCAL


def origin_of(name: str) -> Origin:
    """The origin of a module that need not have been imported."""
    top = name.partition(".")[0]
    spec = None if top in sys.modules else importlib.util.find_spec(top)
    if spec is None:
        return origin({"__name__": name})
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or ()
    return origin({"__name__": name, "__file__": next(iter(places), None)})


def local_modules() -> list[ModuleType]:
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and name == module.__name__ != "__main__"
        and vars(module).get("__file__")
        and origin(vars(module)) == Origin.LOCAL
    ]


class Library:
    """hdverify's source and the installed versions, as they were when this was made."""

    def __init__(self) -> None:
        roots = {"": _PACKAGE, "solvers": _solvers()}
        files = {
            name.as_posix(): path
            for prefix, root in roots.items()
            for path in (*root.rglob("*.py"), *root.glob("*.pyi"))
            if (name := prefix / path.relative_to(root)).parts[0] not in ("cli", "properties")
        }
        self._stamps = {path: stamp(path) for path in files.values()}
        hashes = sorted((name, file_digest(path)) for name, path in files.items())
        self.source = digest([pair for pair in hashes if not pair[0].startswith("reporting/")])
        self.reporting = digest([pair for pair in hashes if pair[0].startswith("reporting/")])
        folders = {*_SITES, *filter(is_installed, (f"{entry}{os.sep}" for entry in sys.path))}
        packages = {path.name for folder in folders for path in Path(folder).glob("*-info")}
        self.versions = digest(sys.version, platform.machine(), sorted(packages))

    def unchanged(self) -> bool:
        """If not, a module imported since may hold other code than the hashes say."""
        return all(stamp(path) == before for path, before in self._stamps.items())


def _solvers() -> Path:
    """In a checkout, they lie beside the package and not in it."""
    spec = importlib.util.find_spec("hdverify.solvers")
    assert spec and spec.origin
    return Path(spec.origin).parent


@cache
def library() -> Library:
    return Library()


def stamp(path: Path) -> tuple[int, ...] | None:
    """What changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def side_effects(modules: Iterable[ModuleType]) -> str:
    """A hash of these modules' files, if one of them does more than define names when imported.

    A statement such as `solvers.tolerance = 0` can change results that never mention its file.
    """
    own = [m for m in modules if not m.__name__.startswith("hdverify.")]
    paths = sorted(Path(str(module.__file__)) for module in own)
    texts = [path.read_bytes() for path in paths if path.suffix == ".py"]
    acts = any(_acts(node) for text in texts for node in _run_on_import(ast.parse(text)))
    return digest(texts if acts else None)


def _run_on_import(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.Lambda):
            yield child
            yield from _run_on_import(child)


def _acts(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute | ast.Subscript):
        return not isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)


def precision() -> tuple[str, int]:
    """The defaults of torch and mpmath, which a user's file may have set."""
    torch, mpmath = sys.modules.get("torch"), sys.modules.get("mpmath")
    dtype = str(torch.get_default_dtype()).removeprefix("torch.") if torch else "float32"
    return dtype, mpmath.mp.prec if mpmath else 53
