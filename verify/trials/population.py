"""A model at a finite p: its signal and variances, samples from it, and a fit measured against it.

Nothing here is shared with the theory, so that an error in one shows against the other.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.calculus.numeric import family_code, label_probability, signal
from hdverify.errors import require_kind, require_whole
from hdverify.models.coordinates import ISOTROPIC, Coordinates
from hdverify.models.data import GaussianMixture, Model
from hdverify.trials.draws import Draws
from hdverify.trials.risks import risks

if TYPE_CHECKING:
    from torch import Tensor

Floats = NDArray[np.float64]
MAX_FEATURES = 10**7


class Population:
    """The law of `n` samples with `p` features from a `model`, for an estimator of your own.

    `draw` gives data, and `measure` the exact risk of a fit. The features are independent, with the
    attribute `variances`. The attribute `signal` is the model's vector on them, which for a mixture
    is the mean of the class +1.
    """

    def __init__(self, model: Model, *, n: int, p: int) -> None:
        self.model, self.n, self.p = model, require_whole("n", n), require_whole("p", p)
        if p > MAX_FEATURES:
            raise ValueError(f"p must be at most {MAX_FEATURES:,}, for memory, not {p:,}")
        s = signal(model, p / n)
        self.variances, entries = _laid_out(model.coordinates, p)
        self._deviations = deviations = np.sqrt(self.variances)
        if isinstance(model, GaussianMixture):
            entries = entries / np.linalg.norm(entries)
            white = entries / np.where(deviations > 0, deviations, 1)
        else:
            entries = entries / np.linalg.norm(entries * deviations)
            white = entries * deviations
        # The unseen part of the signal is taken to lie on coordinates like these.
        self._strengths = tuple(x * float(np.linalg.norm(white)) for x in (s, model.r))
        self._axis = white / np.linalg.norm(white)
        self.signal = s * entries

    def draw(self, draws: Draws, *, lazy: bool = False) -> tuple[Any, Tensor]:
        """Features (trials, n, p), and labels or responses (trials, n), from these `draws`.

        With `lazy`, the features are a `LazyMatrix`, whose first product gives the labels.
        """
        return self._draw(draws, self._axis, lazy)

    def _draw(self, draws: Draws, direction: Floats, lazy: bool = False) -> tuple[Any, Tensor]:
        from hdverify.solvers import LazyMatrix

        model, n, family = self.model, self.n, family_code(self.model)
        require_kind(Draws, draws=draws)
        X: Any = LazyMatrix(draws, n, self.p) if lazy else draws.normal(n, self.p)
        Z = draws.normal(n)
        axis = Z.new_tensor(direction)
        G = X @ axis
        if model.regression:
            y = family.target(G, Z, draws.normal(n), *self._strengths, model.offset, model.noise)
        else:
            index = family.index(G, Z, *self._strengths) + 0 * Z
            y = 2 * (draws.uniform(n) < label_probability(model, index)).to(Z.dtype) - 1
        if (feature := family.feature(y, G, *self._strengths)) is not G:
            if lazy:
                X.features.mean = feature - G, axis
            else:
                X.addcmul_((feature - G)[..., None], axis)
        if (self.variances != 1).any():
            X *= Z.new_tensor(self._deviations)
        return X, y

    def measure(self, weights: ArrayLike, intercept: ArrayLike | None = None) -> dict[str, Floats]:
        """A dict of the fields of `Simulation` that follow from `weights`, of shape (..., p).

        They are the four risks, mu, alpha, cosine, q, intercept and nonzero. Without an
        `intercept`, of shape (...), the excess risk is over the best rule that has none.
        """
        w = np.asarray(weights, dtype=float)
        if w.shape[-1:] != (self.p,):
            raise ValueError(f"weights must have the shape (..., {self.p}), not {w.shape}")
        b = np.zeros(w.shape[:-1]) + (
            0 if intercept is None else np.asarray(intercept, dtype=float)
        )
        white = w * self._deviations
        mu = white @ self._axis
        alpha = np.linalg.norm(white - mu[..., None] * self._axis, axis=-1)
        s, r = self._strengths
        return {
            "mu": mu,
            "alpha": alpha,
            "q": np.linalg.norm(w, axis=-1),
            "intercept": b + 0 * mu,
            "nonzero": (w != 0).mean(axis=-1) + 0 * mu,
            "cosine": s / r * mu / np.maximum(np.hypot(mu, alpha), math.ulp(0)),
            **risks(self.model, s, r, mu, alpha, b, intercept=intercept is not None),
        }


def draw_data(draws: Draws, model: Model, *, n: int, p: int) -> tuple[Tensor, Tensor]:
    """Features (trials, `n`, `p`) and labels or responses (trials, n) of a `model`, from `draws`.

    Unlike in `Population.draw`, the signal lies along the first feature, unless the model has
    `Coordinates`.
    """
    population = Population(model, n=n, p=p)
    if model.coordinates == ISOTROPIC:
        return population._draw(draws, np.eye(1, p)[0])
    return population.draw(draws)


def _laid_out(coordinates: Coordinates, p: int) -> tuple[Floats, Floats]:
    """The variance and signal of each of p coordinates: evenly spaced quantiles of the kinds."""
    variances, entries, shares = table = coordinates.table
    order = np.argsort(variances if coordinates.rotated else variances * entries**2, kind="stable")
    variances, entries, shares = table[:, order]
    ends = np.append(0, np.cumsum(shares))
    kinds = np.searchsorted(ends, (np.arange(p) + 0.5) / p) - 1
    laid = entries[kinds]
    if coordinates.rotated:  # only the signal's energy at each variance counts, and all is kept
        energy = np.interp(np.arange(p + 1) / p, ends, np.append(0, np.cumsum(shares * entries**2)))
        laid = np.sqrt(p * np.diff(energy).clip(min=0)) * (variances[kinds] > 0)
    elif p % len(shares) == 0 == np.ptp(shares):  # each kind has as many, so keep their order
        kinds = np.sort(order[kinds])
        return table[0, kinds], table[1, kinds]
    if not 0.5 <= np.mean(variances[kinds] * laid**2) / (shares @ (variances * entries**2)) <= 2:
        raise ValueError(f"p = {p} coordinates are too few to hold these kinds in their shares")
    return variances[kinds], laid
