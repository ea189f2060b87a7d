"""Euclidean projections onto the balls of Kolleck and Vybiral, and linear maximisation on them."""

import numpy as np
import torch
from torch import Tensor

from hdverify.solvers.core.inputs import Array, as_real_tensor, non_negative
from hdverify.solvers.core.linalg import TINY, dot, norm


def project_l1_ball(v: Array, radius: float) -> Tensor:
    """The nearest point to v with |w|_1 <= radius, along the last axis.

    >>> project_l1_ball([3, -3, 1], 2).tolist()
    [1.0, -1.0, 0.0]
    """
    return onto_l1(_vectors(v), non_negative(radius, "radius"))


def project_l1l2_ball(v: Array, radius: float) -> Tensor:
    """The nearest point to v with |w|_1 <= radius and |w|_2 <= 1, along the last axis.

    >>> project_l1l2_ball([30, 40], 2).tolist()
    [0.6, 0.8]
    """
    return onto_l1l2(_vectors(v), non_negative(radius, "radius"))


def _vectors(v: Array) -> Tensor:
    v = as_real_tensor(v, "v").double()
    if v.ndim == 0 or v.shape[-1] == 0:
        raise ValueError(f"v must have a last axis with entries, not shape {tuple(v.shape)}")
    if not v.isfinite().all():
        raise ValueError("v holds NaN or infinite values")
    return v


def _depths(v: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """How far each |v_j| lies below the largest, the same sorted, and the ranks 1, 2, ...

    Thresholding in terms of depth keeps a small result exact beside a huge entry.
    """
    size = v.abs()
    depth = size.amax(-1, keepdim=True) - size
    ranks = torch.arange(1, v.shape[-1] + 1, dtype=v.dtype, device=v.device)
    if depth.is_cpu:  # torch's sort also finds the order, and takes ten times as long
        return depth, torch.from_numpy(np.sort(depth.numpy())), ranks
    return depth, depth.sort(-1).values, ranks


def onto_l1(v: Tensor, radius: float) -> Tensor:
    """Soft-threshold v at the level where its l1 norm falls to `radius`."""
    depth, ordered, ranks = _depths(v)
    level = ((ordered.cumsum(-1) + radius) / ranks).amin(-1, keepdim=True)
    inside = v.abs().sum(-1, keepdim=True) <= radius
    return torch.where(inside, v, v.sign() * (level - depth).clamp(min=0))


def onto_l1l2(v: Tensor, radius: float) -> Tensor:
    """Where the l2 constraint binds, |w|_2 = 1, so the nearest point maximises <v, w>."""
    w = onto_l1(v, radius)
    return torch.where(norm(w) <= 1, w, maximise_on_l1l2(v, radius)[0])


def maximise_on_l1l2(v: Tensor, radius: float) -> tuple[Tensor, Tensor]:
    """A maximiser of <v, w> over |w|_1 <= radius, |w|_2 <= 1, and an upper bound on the maximum.

    The bound is radius * t + |soft(v, t)|_2, which holds for every t >= 0 and is tight at the t
    where soft(v, t) has l1 norm `radius` times its l2 norm. The maximiser is along soft(v, t).
    """
    top = v.abs().amax(-1, keepdim=True)
    v = v / top.clamp(min=TINY)
    depth, ordered, ranks = _depths(v)
    # With the level at the next depth, the first k entries survive. Their norms, free of
    # cancellation, and the first k at which the ratio of the norms reaches the radius:
    rise = ordered.diff(dim=-1, append=torch.ones_like(top))
    l1 = (ranks * rise).cumsum(-1)
    l2_squared = (rise * (2 * l1 - ranks * rise)).cumsum(-1)
    short = (l1.square() < radius * radius * l2_squared) | (l1 == 0)
    k = short.sum(-1, keepdim=True).add(1).clamp(max=v.shape[-1]).to(v.dtype)
    kept = ranks <= k
    mean = dot(ordered, kept) / k
    spread = norm((ordered - mean) * kept)
    level = mean + radius * spread / (k * (k - radius * radius)).clamp(min=TINY).sqrt()
    level = torch.minimum(level, dot(rise, kept))
    level = level.masked_fill(short.all(-1, keepdim=True), 1)

    soft = (level - depth).clamp(min=0)
    # At level 0 the largest entries tie, and the l1 constraint alone binds.
    w = v.sign() * torch.where(level > 0, soft, depth == 0)
    excess = torch.maximum(norm(w), w.abs().sum(-1, keepdim=True) / max(radius, TINY))
    w = w / excess.clamp(min=TINY) * (radius > 0)
    return w, top * (radius * (1 - level).clamp(min=0) + norm(soft))
