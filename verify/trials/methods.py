"""Whether a simulation draws its matrix or only products with it, from the setting alone."""

import numpy as np

from hdverify.calculus.numeric import signal
from hdverify.errors import Refusal, require_choice
from hdverify.models.problem import Problem
from hdverify.theory.margins import MarginLaw
from hdverify.theory.regimes import read_loss, regime
from hdverify.theory.separation import threshold_function

METHODS = ("auto", "dense", "lazy")
MOST_ENTRIES = 2**26  # of a matrix that `auto` draws, which the lazy solvers also fall back on
MOST_LENGTH = 10**7  # n + p, without the matrix
LEAST_SIDE = {"smooth": 250, "kinked": 800}  # min(n, p), from which products are faster
NEAR, TOO_NEAR = 1.6, 1.1  # ratios to a threshold, within which products are slow, and hopeless
TOLERANCE, LINEAR_PROGRAM = 1e-4, 3e-3


def expected_regime(problem: Problem, kappa: float) -> str:
    """The regime of most trials. It refuses a problem whose estimate is not defined."""
    return regime(problem, _law(problem, kappa), kappa, nearest=0).name


def is_lazy(problem: Problem, n: int, p: int, method: str) -> bool:
    require_choice("method", method, METHODS)
    name, loss, large = expected_regime(problem, p / n), read_loss(problem), n * p > MOST_ENTRIES
    if method == "dense":
        return False
    if n + p > MOST_LENGTH:
        raise ValueError(f"n + p must be at most {MOST_LENGTH:,}, for memory, not {n + p:,}")
    ratio = np.inf
    if name in ("ml", "svm", "interpolate"):
        pointed = loss.bottom and loss.bottom[0] == loss.bottom[1]
        ratio = _ratio(problem, p / n, interpolation=bool(pointed or problem.model.regression))
        require_room(ratio, n, p, "a fit")
    if method == "lazy" or large:
        return True
    kinked = name in ("svm", "interpolate") or loss.kinks or problem.lasso
    slow = ratio < NEAR or tolerance(problem) == LINEAR_PROGRAM
    return not slow and min(n, p) >= LEAST_SIDE["kinked" if kinked else "smooth"]


def require_decidable(problem: Problem, n: int, p: int) -> None:
    require_room(_ratio(problem, p / n, interpolation=False), n, p, "deciding separability")


def require_room(ratio: float, n: int, p: int, work: str) -> None:
    if ratio < TOO_NEAR and n * p > MOST_ENTRIES:
        raise Refusal(
            f"kappa = {p / n:g} is within 10% of the threshold, where {work} needs the whole "
            f"matrix. Keep n p below {MOST_ENTRIES:,}, or ask for the dense method"
        )


def tolerance(problem: Problem) -> float:
    """That of a lazy fit. On a linear program the error falls only like one over the steps."""
    loss = read_loss(problem)
    if problem.ridge or (problem.constrained and not problem.lasso):
        return TOLERANCE
    places = np.add.outer([0, *loss.joints], [-1e-3, 1e-3])
    straight = bool(loss.kinks) and not loss.curvature(places).any()
    return LINEAR_PROGRAM if problem.constrained or straight else TOLERANCE


def _ratio(problem: Problem, kappa: float, *, interpolation: bool) -> float:
    """The larger of kappa and a threshold, over the smaller."""
    rank = kappa * problem.model.coordinates.rank
    if interpolation:
        return max(rank, 1 / rank)
    if rank > NEAR / 2:  # no threshold of separability is above 1/2
        return np.inf
    threshold = threshold_function(_law(problem, kappa), intercept=problem.intercept)
    return max(rank / threshold, threshold / rank) if threshold else np.inf


def _law(problem: Problem, kappa: float) -> MarginLaw:
    return MarginLaw(problem.model, signal(problem.model, kappa))
