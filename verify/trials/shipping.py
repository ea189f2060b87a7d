"""Chunks as pickles, to send to a worker and to name in the store.

Local code is pickled by value, with its closures, its defaults and the globals that it names.
"""

import functools
import hashlib
import io
import pickle
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from types import FunctionType, SimpleNamespace
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import mpmath
import numpy as np

from hdverify.trials.chunks import Chunk
from hdverify.trials.sources import local_modules, precision

_CACHED = type(functools.cache(len))
_CLASS_ID = re.compile("[0-9a-f]{32}")


class Pickler(cloudpickle.Pickler):
    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self.local = local_modules()
        for name, path in self.local.items():
            if path.suffix == ".py":
                cloudpickle.register_pickle_by_value(sys.modules[name])

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED) and value.__module__ in self.local:
            return _cached, (value.__wrapped__, value.cache_parameters())  # not by its name
        return super().reducer_override(value)


class _SteadyPickler(Pickler):
    """Leaves out what differs between two processes that hold the same value."""

    met_local_code = False

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:  # whether equal strings are one object is chance
            return int.from_bytes(b"s" + value.encode(errors="surrogatepass"))
        if type(value) in (set, frozenset) and all(type(item) is str for item in value):
            return type(value), sorted(value)
        return 0 if value is np.random.mtrand._rand else None  # each scipy law refers to it

    def reducer_override(self, value: Any) -> Any:
        self.met_local_code |= isinstance(value, type | FunctionType) and (
            value.__module__ in self.local
        )
        if type(value) is getattr(sys.modules.get("torch"), "Tensor", None):
            return type(value), (value.detach().cpu().numpy(), value.device.type)
        if (reduced := super().reducer_override(value)) is NotImplemented:
            return reduced
        build, arguments, *state = reduced
        if isinstance(value, FunctionType):
            state[0][1].pop("_cloudpickle_submodules", None)  # those that happen to be loaded
        elif isinstance(value, type):
            arguments = tuple(a for a in arguments if not _CLASS_ID.fullmatch(str(a)))
        return build, arguments, *state


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**parameters)(function)


def identify(*values: object) -> tuple[str, bool]:
    """A hash that unequal values never share, and whether they hold local code."""
    hashed = hashlib.sha256()
    pickler = _SteadyPickler(SimpleNamespace(write=hashed.update))
    pickler.dump(values)
    return hashed.hexdigest(), pickler.met_local_code


def pack(chunk: Chunk) -> bytes:
    parcel = io.BytesIO()
    Pickler(parcel).dump((chunk, precision()))
    return parcel.getvalue()


def unpack(parcel: bytes, trials: range) -> Chunk:
    """In a worker: the chunk, for these trials. This takes over the sender's precision."""
    chunk, (dtype, bits) = pickle.loads(parcel)
    mpmath.mp.prec = bits
    if dtype != precision()[0]:
        import torch

        torch.set_default_dtype(getattr(torch, dtype))
    return replace(chunk, trials=trials)
