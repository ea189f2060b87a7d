"""Seeded instances of the two papers' data models."""

import numpy as np

Instances = tuple[np.ndarray, np.ndarray]


def gaussian_mixture(count: int, n: int, p: int, r: float, seed: int = 0) -> Instances:
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((count, n, p)), rng.choice([-1.0, 1.0], (count, n))
    X[..., 0] += r * y
    return X, y


def logistic(count: int, n: int, p: int, r: float, seed: int = 0) -> Instances:
    """At r = 1, about half of the instances are separable at p = 0.44 n."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((count, n, p))
    return X, np.sign(r * X[..., 0] + rng.logistic(size=(count, n)))


def sparse_index(count: int, n: int, p: int, seed: int = 0) -> Instances:
    """Gaussian features, and 0.5 plus their product with a signal of norm 2 on 5% of them."""
    rng = np.random.default_rng(seed)
    X, signal = rng.standard_normal((count, n, p)), rng.standard_normal(p // 20)
    return X, 0.5 + X[..., : p // 20] @ (2 * signal / np.linalg.norm(signal))


_SIGNAL = np.array([1, -1, 0.5, -0.5, 0.3]) / np.sqrt(2.59)
RADIUS = float(np.abs(_SIGNAL).sum())


def sparse(count: int, m: int, d: int, r: float, seed: int = 0) -> Instances:
    """Section V of Kolleck and Vybiral: a unit signal with five nonzeros and l1 norm RADIUS."""
    X = np.random.default_rng(seed).normal(scale=r, size=(count, m, d))
    return X, np.sign(X[..., :5] @ _SIGNAL)


def signed_rows(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return X * y[..., None]
