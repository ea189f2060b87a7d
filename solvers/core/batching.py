"""From a caller's batch to cache-sized groups of signed rows, and the loop that runs a group."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
import torch
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]
from torch import Tensor

from hdverify.solvers.core.inputs import Array, as_real_tensor, check_shapes, responses, signs
from hdverify.solvers.core.memory import require_memory, spare_memory
from hdverify.solvers.core.operators import AnyMatrix
from hdverify.solvers.core.samples import Samples

Record = TypeVar("Record", bound=Any)
"""A dataclass in which every tensor has the batch as its first axis."""

CPU_GROUP_BYTES = 8 * 2**20
SPARSE_GROUP_BYTES = 30 * 2**20
"""Larger groups suit a method that works on a small part of each matrix."""
GPU_GROUP_BYTES = 2**30
_MATRIX_COPIES = 8
_VECTOR_COPIES = 64
_TRIFLE = 2**24
"""For fewer bytes, asking what is free would be a good part of the work."""


class PerInstance:
    """A record that `take` follows when another holds it."""


def solve_in_groups(
    X: Array,
    y: Array,
    solve: Callable[[Samples], Record],
    *,
    intercept: bool = False,
    regression: bool = False,
    weights: Tensor | None = None,
    autograd: bool = False,
    view: bool = False,
    cpu_group_bytes: int = CPU_GROUP_BYTES,
    extra_outputs: int = 0,
) -> Record:
    """Check X and y, call `solve` on each group, and restore the batch axes.

    The group's Z is the solver's to overwrite, unless it asks for a `view`. Unless `solve` may
    need `autograd`, torch's bookkeeping for it is skipped. `extra_outputs` counts the result's
    vectors of length p besides the weights.
    """
    X, y = as_real_tensor(X, "X"), as_real_tensor(y, "y")
    check_shapes(X, y)
    *batch, n, p = X.shape
    total = math.prod(batch)
    budget = cpu_group_bytes
    if not X.is_cpu:  # half of what is spare is left for the results, and for fragmentation
        budget = min(GPU_GROUP_BYTES, int(spare_memory(X.device)) // (2 * _MATRIX_COPIES))
    groups = math.ceil(total / max(1, budget // (8 * (n * p + 8 * (n + p)))))
    size = math.ceil(total / groups) if total else 1
    working = size * (_MATRIX_COPIES * n * p + _VECTOR_COPIES * (n + p))
    outputs = total * (3 * n + 2 * (1 + extra_outputs) * p)
    flattening = 0 if X.ndim <= 3 or X.is_contiguous() else X.numel()
    if (needed := 8 * (working + outputs + flattening)) > _TRIFLE or not X.is_cpu:
        require_memory(needed, X.device, f"fitting X of shape {(*X.shape,)}")

    # Once it has freed a block this large, glibc's allocator keeps the pages of the solvers'
    # temporaries (see M_MMAP_THRESHOLD in mallopt(3)). Faulting them in anew doubles the time.
    torch.empty(31 * 2**20, dtype=torch.uint8)

    if total == 0:
        # Solve a stand-in, to learn the shapes of the empty results.
        X, y, weights = X.new_zeros(n, p), y.new_ones(n), None
    X, y = X.reshape(-1, n, p), (responses if regression else signs)(y.to(X.device)).reshape(-1, n)
    weights = None if weights is None else weights.to(X.device).reshape(-1, n)
    results = []
    # Threads only pay on a large instance. Non-finite values are left to the certificates.
    threads = torch.get_num_threads() if n * p > 10**6 else 1
    settled = all(pool.num_threads == threads for pool in _blas().lib_controllers)
    with (
        nullcontext() if settled else _blas().limit(limits=threads),
        np.errstate(all="ignore"),
        torch.inference_mode(not autograd),
    ):
        for part in (slice(start, start + size) for start in range(0, len(X), size)):
            costs = None if weights is None else weights[part]
            group = Samples(X[part], y[part], costs, intercept, regression, view)
            results.append(group.restore(solve(group)))

    def join(name: str) -> Tensor:
        # The copy also turns an inference tensor into an ordinary one.
        values = torch.cat([getattr(result, name) for result in results])
        return (values if total else values[:0]).reshape((*batch, *values.shape[1:]))

    return replace(results[0], **{name: join(name) for name in _names(results[0])})


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _names(record: Any) -> list[str]:
    return [name for name, value in vars(record).items() if isinstance(value, Tensor)]


def take(record: Record, index: Tensor) -> Record:
    """The instances at `index`."""
    inner = {k: take(v, index) for k, v in vars(record).items() if isinstance(v, PerInstance)}
    own = {k: getattr(record, k).index_select(0, index) for k in _names(record)}
    return replace(record, **own, **inner)


def put(record: Record, index: Tensor, part: Record) -> Record:
    """A copy of `record` in which `part` replaces the instances at `index`."""
    merged = {k: getattr(record, k).index_copy(0, index, getattr(part, k)) for k in _names(record)}
    return replace(record, **merged)


def where_true(mask: Tensor) -> Tensor:
    return mask.nonzero()[:, 0]


def rows_at(Z: AnyMatrix, index: Tensor) -> AnyMatrix:
    """Z[index] for an increasing index, without a copy when that is all of Z."""
    return Z if len(index) == len(Z) else cast(AnyMatrix, Z.index_select(0, index))


def retry(record: Record, failed: Tensor, solve: Callable[[Tensor], Record]) -> Record:
    """Replace the failed instances by `solve(their indices)`."""
    if not failed.any():
        return record
    index = where_true(failed)
    return put(record, index, solve(index))


def iterate(
    Z: AnyMatrix,
    state: Record,
    advance: Callable[[AnyMatrix, Record], tuple[Record, Tensor | None]],
    *,
    limit: int,
    keep: tuple[str, ...],
) -> tuple[Tensor, ...]:
    """Repeat `state, done = advance(Z, state)`, and return the fields `keep` of each last state.

    A finished instance leaves the batch, so it neither waits for the slower ones nor delays them.
    `done` may be None if none has finished.
    """
    left: list[list[Tensor]] = []  # the indices and the fields of the instances that have left
    index = torch.arange(len(Z), device=Z.device)
    for _ in range(limit):
        state, done = advance(Z, state)
        if done is None or not (count := int(done.count_nonzero())):
            continue
        if count == len(Z):
            break
        leaving, staying = done.argsort(descending=True, stable=True).tensor_split([count])
        left.append([index[leaving], *(getattr(state, name)[leaving] for name in keep)])
        Z, index, state = rows_at(Z, staying), index[staying], take(state, staying)
    last = tuple(getattr(state, name) for name in keep)
    if not left:
        return last
    order, *fields = (torch.cat(parts) for parts in zip(*left, (index, *last), strict=True))
    return tuple(torch.empty_like(values).index_copy_(0, order, values) for values in fields)
