"""Whose code a module is, and which version of hdverify and its libraries is running.

This imports only the standard library, so that it can read hdverify's source before that is loaded.
"""

import hashlib
import importlib.util
import os
import platform
import site
import sys
import sysconfig
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType

CLAIM_FILES = "hdverify_claims_"  # begins the module name of each file that discovery runs

_SITES = (*site.getsitepackages(), site.getusersitepackages())
_INSTALLED = tuple({f"{folder}{os.sep}" for folder in (sysconfig.get_path("stdlib"), *_SITES)})
_PACKAGE = Path(__file__).parent.parent
_BEYOND_TRIALS = ("cli/", "properties/", "reporting/")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def is_installed(path: str) -> bool:
    return path.startswith(_INSTALLED) or any(
        f"{os.sep}{name}{os.sep}" in path for name in ("site-packages", "dist-packages")
    )


def local_modules() -> dict[str, Path]:
    """The file of each loaded module that is neither hdverify's nor an installed package's."""
    return {
        name: Path(file)
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and (file := vars(module).get("__file__"))
        if name.startswith(CLAIM_FILES) or not is_installed(file)
        if name == module.__name__ and name.partition(".")[0] not in ("hdverify", "__main__")
    }


class Library:
    """hdverify's source and the installed versions, as they were when this was made.

    `source` is a hash of all the source, and `engine` of the part that `hv.simulate` can reach.
    """

    def __init__(self) -> None:
        roots = {"": _PACKAGE} | {name: _folder(name) for name in ("solvers", "properties")}
        files = {
            (prefix / path.relative_to(root)).as_posix(): path
            for prefix, root in roots.items()
            for path in files_under(root)
            if path.suffix in (".py", ".pyi")
        }
        self._stamps = {path: stamp(path) for path in files.values()}
        hashes = sorted((name, file_digest(path)) for name, path in files.items())
        self.source = digest(hashes)
        self.engine = digest([pair for pair in hashes if not pair[0].startswith(_BEYOND_TRIALS)])
        folders = {*_SITES, *filter(is_installed, (f"{entry}{os.sep}" for entry in sys.path))}
        packages = {_release(path) for folder in folders for path in Path(folder).glob("*-info")}
        self.versions = digest(sys.version, platform.machine(), sorted(packages))

    def unchanged(self) -> bool:
        """If not, a module imported since may hold other code than the hashes say."""
        return all(stamp(path) == before for path, before in self._stamps.items())


@cache
def library() -> Library:
    return Library()


def _folder(name: str) -> Path:
    """In a checkout, it lies beside the package and not in it."""
    spec = importlib.util.find_spec(f"hdverify.{name}")
    assert spec and spec.origin
    return Path(spec.origin).parent


def _release(info: Path) -> str:
    """A package that was installed from a folder or from git can change under one version."""
    record = info / "RECORD"
    loose = (info / "direct_url.json").exists() and not info.name.startswith("hdverify-")
    return info.name + (file_digest(record) if loose and record.exists() else "")


def files_under(folder: Path) -> list[Path]:
    """Unlike `rglob`, this follows links to folders."""
    tree = os.walk(folder, followlinks=True)
    return [Path(parent, name) for parent, _, names in tree for name in names]


def stamp(path: Path) -> tuple[int, ...] | None:
    """What changes when the file does. The last entry is the time of that change, in ns."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_digest(path: Path) -> str:
    return _file_digest(path, stamp(path))


@lru_cache(maxsize=4096)
def _file_digest(path: Path, version: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def precision() -> tuple[str, int]:
    """The defaults of torch and mpmath, which a user's file may have set."""
    torch, mpmath = sys.modules.get("torch"), sys.modules.get("mpmath")
    dtype = str(torch.get_default_dtype()).removeprefix("torch.") if torch else "float32"
    return dtype, mpmath.mp.prec if mpmath else 53
