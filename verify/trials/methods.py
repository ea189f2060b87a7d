"""Whether a simulation draws its matrix or only products with it, from the setting alone."""

from contextlib import suppress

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
MOST_STEPS = 1000
LEAST_SIDE = {"smooth": 250, "kinked": 800}  # min(n, p), from which products are faster
SIDE_A_STEP = 12  # and how much of it each step needs
SLOWNESS = {"ml": 10, "interpolate": 20, "svm": 150}  # steps, times the distance from the threshold
TOLERANCE, LINEAR_PROGRAM = 1e-4, 3e-3


def expected_regime(problem: Problem, kappa: float) -> str:
    """The regime of most trials. It refuses a problem whose estimate is not defined."""
    return regime(problem, _law(problem, kappa), kappa, nearest=0).name


def is_lazy(problem: Problem, n: int, p: int, method: str) -> bool:
    require_choice("method", method, METHODS)
    name, loss = expected_regime(problem, p / n), read_loss(problem)
    if method != "dense" and n + p > MOST_LENGTH:
        raise ValueError(f"n + p must be at most {MOST_LENGTH:,}, for memory, not {n + p:,}")
    kinked = name in ("svm", "interpolate") or loss.kinks or problem.lasso
    large, side = n * p > MOST_ENTRIES, min(n, p)
    if method == "dense" or not (large or side >= LEAST_SIDE["kinked" if kinked else "smooth"]):
        return method == "lazy"
    steps = 0.0
    if name in SLOWNESS:
        pointed = problem.model.regression or bool(loss.bottom and loss.bottom[0] == loss.bottom[1])
        distance = _distance(problem, p / n, interpolation=pointed)
        steps = _steps(SLOWNESS["interpolate" if pointed else name], distance, n, p, "a fit")
    quick = side >= SIDE_A_STEP * steps and tolerance(problem) != LINEAR_PROGRAM
    return method == "lazy" or large or quick


def require_decidable(problem: Problem, n: int, p: int) -> None:
    distance = _distance(problem, p / n, interpolation=False)
    _steps(SLOWNESS["interpolate"], distance, n, p, "deciding separability")


def _steps(slowness: float, distance: float, n: int, p: int, work: str) -> float:
    """About how many a first-order method needs. Too many, with no matrix to draw, are refused."""
    if slowness > MOST_STEPS * distance and n * p > MOST_ENTRIES:
        raise Refusal(
            f"kappa = {p / n:g} is within {slowness / MOST_STEPS:.0%} of the threshold, where "
            f"{work} needs the whole matrix. Keep n p below {MOST_ENTRIES:,}, or ask for the "
            "dense method"
        )
    return slowness / distance if distance else np.inf


def tolerance(problem: Problem) -> float:
    """That of a lazy fit. On a linear program the error falls only like one over the steps."""
    loss = read_loss(problem)
    if problem.ridge or (problem.constrained and not problem.lasso):
        return TOLERANCE
    places = np.add.outer([0, *loss.joints], [-1e-3, 1e-3])
    straight = bool(loss.kinks) and not loss.curvature(places).any()
    return LINEAR_PROGRAM if problem.constrained or straight else TOLERANCE


def _distance(problem: Problem, kappa: float, *, interpolation: bool) -> float:
    """By what part of the smaller of them kappa and a threshold differ."""
    rank, threshold = kappa * problem.model.coordinates.rank, 1.0 if interpolation else 0.5
    if not interpolation:
        with suppress(ValueError):  # no threshold of separability is above 1/2
            threshold = threshold_function(_law(problem, kappa), intercept=problem.intercept)
    return abs(rank - threshold) / min(rank, threshold) if threshold else np.inf


def _law(problem: Problem, kappa: float) -> MarginLaw:
    return MarginLaw(problem.model, signal(problem.model, kappa))
