"""A chunk on its way to another process, with the local code that it needs."""

import functools
import io
import pickle
import sys
from collections.abc import Callable
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import mpmath

from hdverify.trials import reads
from hdverify.trials.chunks import Chunk, Columns
from hdverify.trials.sources import Origin, local_modules, origin_of, precision

Computed = tuple[Columns, reads.Reads]

_CACHED = type(functools.cache(len))


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED) and origin_of(value.__module__) == Origin.LOCAL:
            return _cached, (value.__wrapped__, value.cache_parameters())  # not by its name
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**parameters)(function)


def pack(chunk: Chunk) -> bytes:
    """Local code is pickled by value, so that a worker runs it as it was loaded here."""
    _register_local_modules(len(sys.modules))
    parcel = io.BytesIO()
    _Pickler(parcel).dump((chunk, precision()))
    return parcel.getvalue()


@functools.lru_cache(maxsize=1)
def _register_local_modules(modules_loaded: int) -> None:
    for module in local_modules():
        cloudpickle.register_pickle_by_value(module)


def compute(parcel: bytes) -> Computed:
    """In a worker: the chunk's result, and the files and variables that it may rest on."""
    chunk, (dtype, bits) = pickle.loads(parcel)
    mpmath.mp.prec = bits
    if dtype != precision()[0]:
        import torch

        torch.set_default_dtype(getattr(torch, dtype))
    return chunk.compute(), reads.seen()
