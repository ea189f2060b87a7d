"""A hash of a value and of all the local code and data that it can reach, as they are in memory.

A function counts as its bytecode, defaults, closure, the globals that it names and the modules
that it imports. hdverify and installed packages count by name: `sources` has their versions.
"""

import copyreg
import dis
import functools
import hashlib
import importlib
import os
import sys
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp
from hypothesis.strategies import SearchStrategy

from hdverify.trials.sources import Origin, origin, origin_of

# Packages that compute from their arguments, and read files only in ways that `reads` sees.
TRANSPARENT = frozenset(
    """
    cvxpy cycler flint hypothesis matplotlib mpl_toolkits mpmath numpy pytest scipy sklearn sympy
    torch __future__ abc array ast bisect builtins cmath collections configparser contextlib copy
    copyreg csv dataclasses decimal enum fractions functools genericpath gzip hashlib heapq io
    itertools json logging math numbers operator os pathlib pickle posix posixpath pprint random re
    signal statistics string struct sys textwrap threading time tomllib types typing warnings
    """.split()  # noqa: SIM905
)
# What those packages offer all the same for looking at the world, or for reaching code by name.
OPAQUE = frozenset(
    """
    absolute abspath access argv chdir cwd discover environb execv exists fdopen from_file fstat
    getcwd getenvb getmtime getsize glob is_dir is_file isdir isfile iterdir lexists listdir lstat
    modules popen readlink realpath resolve rglob scandir stat stdin system walk
    """.split()  # noqa: SIM905
)
OPAQUE_BUILTINS = frozenset(("__import__", "eval", "exec", "globals", "input"))

_ATOMS = (type(None), bool, int, float, complex, str, bytes, range, type(...))
_BOOKKEEPING = frozenset(
    """
    __annotations__ __builtins__ __cached__ __dataclass_fields__ __dict__ __doc__ __loader__
    __slotnames__ __spec__ __warningregistry__ __weakref__ _abc_impl
    """.split()  # noqa: SIM905
)
_DERIVED = (
    *("cached_", "_cached_", "validate_called", "_branches_lock"),
    *("_LazyStrategy__wrapped_strategy", "_LazyStrategy__representation"),
)
_CACHED = type(functools.cache(len))


class Opaque(Exception):
    """The value may depend on something that no hash can follow. The message says what."""


class Fingerprint:
    """`digest` is the hash of the values, and `local` says whether they reach local code."""

    def __init__(self, *values: object) -> None:
        self.local = False
        self._hash = hashlib.sha256()
        self._met: dict[int, tuple[int, object]] = {}  # holds each object, so that its id is kept
        try:
            self._add(values)
        except Opaque:
            raise
        except Exception as error:  # from a value's own __reduce__, or an import
            raise Opaque(f"a value that cannot be hashed ({error!s:.80})") from None
        self.digest = self._hash.hexdigest()

    def _text(self, *parts: object) -> None:
        self._hash.update(repr(parts).encode())

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind in _ATOMS:
            self._text(kind.__name__, hex(value) if kind is int else value)
        elif kind is tuple:
            self._text("tuple", len(value))
            for item in value:
                self._add(item)
        elif kind in (set, frozenset):
            self._text(kind.__name__)
            self._add(tuple(sorted(value, key=lambda item: Fingerprint(item).digest)))
        elif isinstance(value, sp.Basic) and not isinstance(value, sp.Dummy):
            self._reduced(value)  # which equal expressions are one object depends on sympy's cache
        elif id(value) in self._met:
            self._text("again", self._met[id(value)][0])
        else:
            self._met[id(value)] = len(self._met), value
            self._object(value)

    def _object(self, value: Any) -> None:
        kind = type(value)
        if kind is list:
            self._add(("list", *value))
        elif kind in (dict, types.MappingProxyType):
            self._add(("dict", *value.items()))
        elif kind is np.ndarray and not value.dtype.hasobject:
            self._text("array", value.dtype.descr, value.shape, np.isfortran(value))
            self._hash.update(value.ravel().view(np.uint8).data)
        elif kind is getattr(sys.modules.get("torch"), "Tensor", None):
            self._add(("tensor", value.device.type, value.detach().cpu().numpy()))
        elif isinstance(value, sp.Dummy):  # its index is random
            self._add(("dummy", value.name, *sorted(value.assumptions0.items())))
        elif value is os.environ or value is np.random.mtrand._rand:
            self._text("environment" if value is os.environ else "global generator")
        elif isinstance(value, SearchStrategy):
            self._add((kind, *_definition(value)))
        elif isinstance(value, types.ModuleType):
            self._module(value)
        elif not self._named(value):
            self._code_or_data(value)

    def _code_or_data(self, value: Any) -> None:
        if isinstance(value, types.FunctionType):
            self._function(value)
        elif isinstance(value, type):
            self.local = True
            self._add(("class", value.__name__, type(value), value.__bases__, _own(vars(value))))
        elif isinstance(value, types.MethodType):
            self._add(("method", value.__func__, value.__self__))
        elif isinstance(value, property):
            self._add(("property", value.fget, value.fset))
        elif isinstance(value, functools.cached_property):
            self._add(("cached_property", value.func))
        elif isinstance(value, staticmethod | classmethod | _CACHED):
            self._add((type(value).__name__, value.__wrapped__))
        else:
            self._reduced(value)
            if origin_of(type(value).__module__) == Origin.LOCAL:  # it may hide state from pickle
                self._add((type(value), getattr(value, "__dict__", None)))

    def _reduced(self, value: Any) -> None:
        reducer = copyreg.dispatch_table.get(type(value))
        parts = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(parts, str):
            self._add((parts, getattr(value, "__module__", None), type(value)))
        else:
            self._add((*parts[:3], *(tuple(items or ()) for items in parts[3:5])))

    def _named(self, value: Any) -> bool:
        """Add a function or class of hdverify or of an installed package by its name."""
        if not callable(value):
            return False
        module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
        if not (isinstance(module, str) and isinstance(name, str) and module in sys.modules):
            return False
        if origin_of(module) == Origin.LOCAL:
            return False
        found: Any = sys.modules[module]
        for part in name.split("."):
            found = getattr(found, part, None)
        compiled = isinstance(value, type) and "__module__" not in vars(value)
        if found is not value and not compiled:
            return False
        if name in OPAQUE or (module == "builtins" and name in OPAQUE_BUILTINS):
            raise Opaque(f"`{name}`")
        self._package(module)
        self._text(name)
        return True

    def _package(self, name: str) -> None:
        top = name.partition(".")[0]
        if top != "hdverify" and not {top, top.lstrip("_")} & TRANSPARENT:
            raise Opaque(f"the package {top}")
        self._text("package", name)

    def _module(self, module: types.ModuleType) -> None:
        if origin(vars(module)) != Origin.LOCAL:
            self._package(module.__name__)
            return
        self.local = True
        file = Path(vars(module).get("__file__") or "none.py")
        if file.suffix != ".py":
            raise Opaque(f"the compiled module {module.__name__}")
        self._add(("module", _own(vars(module))))

    def _function(self, function: types.FunctionType) -> None:
        cells = tuple(_contents(cell) for cell in function.__closure__ or ())
        defaults = function.__defaults__, function.__kwdefaults__
        self._add(("function", _bytecode(function.__code__), defaults, cells, vars(function)))
        scope = function.__globals__
        if origin(scope) != Origin.LOCAL:
            self._package(scope["__name__"])
            return
        self.local = True
        for name, imported in _mentions(function.__code__):
            if imported:
                self._import(name, scope, *imported)
            elif name in scope:
                self._add((name, scope[name]))
            elif name in OPAQUE_BUILTINS:
                raise Opaque(f"`{name}`")

    def _import(self, name: str, scope: dict[str, Any], level: int, names: Any) -> None:
        if not level and origin_of(name) != Origin.LOCAL:
            self._package(name)
            return
        module = importlib.__import__(name, scope, None, names or (), level)
        # A package that was met earlier may have gained a submodule just now.
        parts = [getattr(module, part) for part in names] if names else [sys.modules[name]]
        self._add((module, *parts))


def _own(namespace: Mapping[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple(sorted((k, v) for k, v in namespace.items() if k not in _BOOKKEEPING))


def _contents(cell: types.CellType) -> tuple[Any, ...]:
    try:
        return (cell.cell_contents,)
    except ValueError:  # not yet assigned
        return ()


def _definition(strategy: SearchStrategy[Any]) -> list[tuple[str, Any]]:
    """A strategy's fields, but for what it has worked out from them since."""
    return sorted(item for item in vars(strategy).items() if not item[0].startswith(_DERIVED))


def _bytecode(code: types.CodeType) -> tuple[Any, ...]:
    """All of a code object but its place in a file."""
    constants = tuple(_bytecode(c) if isinstance(c, types.CodeType) else c for c in code.co_consts)
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    return code.co_code, code.co_exceptiontable, constants, names, counts


@functools.lru_cache(maxsize=4096)
def _mentions(code: types.CodeType) -> list[tuple[str, tuple[Any, ...]]]:
    """Each global that the code reads, and each import with its level and its names."""
    found: list[tuple[str, tuple[Any, ...]]] = []
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for index, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            found.append((step.argval, ()))
        elif step.opname == "IMPORT_NAME":
            found.append((step.argval, (steps[index - 2].argval, steps[index - 1].argval)))
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM") and step.argval in OPAQUE:
            raise Opaque(f"`{step.argval}`")
    for inner in code.co_consts:
        found += _mentions(inner) if isinstance(inner, types.CodeType) else []
    return list(dict.fromkeys(found))
