"""Find claims and figures: in `hdverify.properties`, and in users' own files."""

import hashlib
import importlib
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from hdverify.claims.claim import Claim, Figure
from hdverify.claims.definitions import Broken, putting_off_errors
from hdverify.claims.neighbours import admit
from hdverify.errors import require_kind, unknown
from hdverify.trials.sources import CLAIM_FILES

MAX_ERRORS = 20  # in one message

Item = Claim | Figure
Entry = TypeVar("Entry", bound=Item | Broken)


@dataclass(frozen=True)
class Selection:
    """Claims and figures in order. `origins` has the arguments that load each of a user's own."""

    claims: tuple[Claim, ...]
    figures: tuple[Figure, ...]
    origins: dict[str, list[str]] = field(default_factory=dict)


def discover(*selectors: str) -> Selection:
    """What the `selectors` name: ids, prefixes of ids, and .py, .toml or .tex files.

    With none, every built-in claim is named. An id or prefix that matches within the files narrows
    them to its matches. Any other is looked up among the built-in claims. An error in a claim that
    is left out does no harm. The result has the tuples `claims` and `figures`.
    """
    paths = {Path(s).resolve(): s for s in selectors if _is_file(s)}
    names = [s for s in selectors if not _is_file(s)]
    loaded = [(item, typed) for typed in paths.values() for item in _load(Path(typed), bool(names))]
    own = [item for item, _ in loaded]
    narrowed: list[Item | Broken] = []
    others: list[Item] = [] if selectors else built_in()
    for name in names:
        if matches := _matches(name, own):
            narrowed += matches
        elif found := _matches(name, built_in()):
            others = others + found
        else:
            raise unknown("selector", name, (item.id for item in [*own, *built_in()]))
    items = _unique([*(narrowed or own), *others])
    return Selection(
        claims=tuple(item for item in items if isinstance(item, Claim)),
        figures=tuple(item for item in items if isinstance(item, Figure)),
        origins={item.id: [typed] for item, typed in loaded if item in items},
    )


def items_in(value: object) -> list[Item]:
    """A module-level claim or figure, or a list or tuple of them."""
    values = value if isinstance(value, list | tuple) else [value]
    return [item for item in values if isinstance(item, Item)]


def _is_file(selector: str) -> bool:
    require_kind(str, selector=selector)
    return selector.lower().endswith((".py", ".toml", ".tex"))


def _matches(name: str, items: Sequence[Entry]) -> list[Entry]:
    exact = [item for item in items if item.id == name]
    return exact or [item for item in items if item.id.startswith(name)]


def _unique(items: Iterable[Item | Broken]) -> list[Item]:
    """Or one error that lists the broken claims, so that a draft is mended in one go."""
    by_id, errors = dict[str, Item](), list[str]()
    for item in items:
        if isinstance(item, Broken):
            errors.append(item.error)
        elif by_id.setdefault(item.id, item) is not item:
            errors.append(f"two claims or figures have the id {item.id!r}")
    if errors[MAX_ERRORS:]:
        errors[MAX_ERRORS:] = [f"and {len(errors) - MAX_ERRORS} more"]
    if errors:
        raise ValueError("\n".join(errors))
    return list(by_id.values())


@cache
def built_in() -> list[Item]:
    modules = _modules(importlib.import_module("hdverify.properties"))
    return _resolved(_unique(item for module in modules for item in _module_items(module)))


def _modules(package: ModuleType) -> Iterator[ModuleType]:
    """First those in the package's `ORDER`, which is its paper's, and then any other."""
    found = [m.name for m in pkgutil.iter_modules(package.__path__) if m.name[:5] != "test_"]
    for name in dict.fromkeys([*getattr(package, "ORDER", ()), *found]):
        module = importlib.import_module(f"{package.__name__}.{name}")
        yield from _modules(module) if hasattr(module, "__path__") else [module]


def _module_items(module: ModuleType) -> Iterator[Item]:
    return (item for value in vars(module).values() for item in items_in(value))


def _load(path: Path, lenient: bool) -> list[Item | Broken]:
    if not path.is_file():
        raise ValueError(f"{path}: no such file")
    items: list[Item | Broken]
    suffix = path.suffix.lower()
    with putting_off_errors(lenient or suffix != ".py") as broken:
        if suffix != ".py":
            from hdverify.claims.formulas import load_tex, load_toml

            claims = (load_tex if suffix == ".tex" else load_toml)(path)
            items = [claim for claim in claims if isinstance(claim, Claim)]
        else:
            items = list(_module_items(_execute(path)))
        try:
            items = [item for item in _resolved(items, broken) if not isinstance(item, Broken)]
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    items += [Broken(claim.id, f"{path}: {claim.error}") for claim in broken]
    if not items:
        raise ValueError(f"{path} holds no claims")
    return items


def _resolved(items: list[Entry], broken: Sequence[Broken] = ()) -> list[Entry]:
    """With the lemmas of each looked up. Only formulas have any, and they are slow to import."""
    if not any(getattr(item, "uses", ()) for item in items):
        return items
    from hdverify.claims.formulas.uses import resolved

    return resolved(items, broken)


def _execute(path: Path) -> ModuleType:
    """Run a user's file as a module, which can import its neighbours as a script can."""
    resolved = path.resolve()
    module = ModuleType(CLAIM_FILES + hashlib.sha256(bytes(resolved)).hexdigest()[:12])
    module.__file__ = str(resolved)
    sys.modules[module.__name__] = module
    if str(resolved.parent) not in sys.path:
        sys.path.insert(0, str(resolved.parent))
    searched = list(sys.path)
    admit(resolved, [str(resolved.parent)])
    try:
        exec(compile(path.read_bytes(), resolved, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(resolved)]
        where = f"{path}, line {lines[-1]}" if lines else str(path)
        raise ValueError(f"{where}: {type(error).__name__}: {error}") from None
    added = [folder for folder in sys.path if folder not in searched]
    admit(resolved, [f for f in sys.path if f in (*added, str(resolved.parent))])
    return module
