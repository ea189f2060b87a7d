"""A working set of rows for the hinge loss (after Portnoy and Koenker, 1997)."""

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import TINY, combine, gather_rows, norm


class RowBand:
    """The `size` rows nearest to the kink, and the mean of the others that are below it.

    If the others stay on their sides, those above cost nothing, and those below what the mean does.
    """

    def __init__(self, Z: Tensor, shortfall: Tensor, weights: Tensor, size: int) -> None:
        distance = shortfall.abs() / norm(Z)[..., 0].clamp(min=TINY)
        self._index = index = distance.topk(size, largest=False, sorted=False).indices
        shortfall = shortfall.nan_to_num(0).scatter_(1, index, -torch.inf)
        below = weights * ((shortfall > 0) | (shortfall == shortfall.amax(-1, keepdim=True)))
        self._shares = below / (total := below.sum(-1, keepdim=True))
        self.rows = torch.cat([gather_rows(Z, index), combine(self._shares, Z)[:, None]], 1)
        self.weights = torch.cat([weights.gather(1, index), total], 1)

    def spread(self, alpha: Tensor) -> Tensor:
        """From multipliers for `rows` to multipliers for Z."""
        return (self._shares * alpha[:, -1:]).scatter_(1, self._index, alpha[:, :-1])
