"""Claim k of a seed, the verdict that it gets, and whether that is right."""

import runpy
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from random import Random

import hdverify as hv
from benchmarks.known_truth import (
    binders,
    bounds,
    chances,
    experiments,
    identities,
    laws,
    optima,
    touching,
    wholes,
)
from benchmarks.known_truth.statements import Case, written
from benchmarks.tables import timed

# How many claims of each round a family has in each form. The dear ones have few.
_SHARES = {
    identities.disguised: {"formula": 10, "sympy": 5, "sympy, floats": 1, "numpy": 6, "math": 4},
    identities.partial: {"formula": 20, "sympy": 6, "numpy": 2, "math": 2},
    identities.derivatives: {"formula": 18, "sympy": 5},
    identities.gaussian_means: {"formula": 12, "sympy": 4},
    identities.routines: {"numpy": 2},
    bounds.minima: {"formula": 5, "numpy": 2, "math": 1},
    bounds.extrema: {"formula": 2, "numpy": 2, "math": 1},
    bounds.bumps: {"formula": 18, "numpy": 2},
    bounds.several_variables: {"formula": 1, "numpy": 2},
    bounds.hypotheses: {"formula": 1, "numpy": 2},
    bounds.integers: {"formula": 14, "math": 2},
    bounds.infinite_ends: {"formula": 1, "numpy": 1, "math": 1},
    bounds.poles: {"formula": 1, "numpy": 2},
    bounds.constants: {"formula": 30, "numpy": 20, "math": 20},
    bounds.scales: {"formula": 1, "numpy": 3, "math": 2},
    binders.quadratures: {"formula": 3},
    binders.closed_forms: {"formula": 3},
    binders.pointwise_bounds: {"formula": 1},
    wholes.equations: {"formula": 2},
    wholes.shapes: {"formula": 2},
    wholes.roots: {"formula": 2},
    wholes.lemmas: {"formula": 2},
    wholes.lemmas_by_cases: {"formula": 2},
    chances.tails: {"formula": 3},
    chances.moments: {"formula": 2},
    touching.at_a_point: {"formula": 3},
    touching.at_infinity: {"formula": 3},
    touching.along_a_curve: {"formula": 2},
    touching.approximations: {"formula": 1},
    touching.polynomials: {"formula": 2},
    experiments.limits: {"numpy": 5},
    experiments.probabilities: {"numpy": 6},
    experiments.means: {"numpy": 5},
    optima.asymptotes: {"formula": 3},
    optima.optima: {"formula": 2},
    laws.laws: {"numpy": 2},
    laws.matrices: {"numpy": 1},
}
ROUND = [
    (family, form)
    for family, forms in _SHARES.items()
    for form in forms
    for _ in range(forms[form])
]
GRADES = ("right", "inconclusive", "below sensitivity", "wrong", "error")


@dataclass(frozen=True)
class Result:
    index: int
    family: str
    form: str
    true: bool
    verdict: str
    grade: str
    seconds: float


def kind(index: int) -> tuple[str, str]:
    family, form = ROUND[index % len(ROUND)]
    return family.__name__.replace("_", " "), form


def generate(seed: int, index: int) -> Case:
    rng, (family, form) = Random(f"{seed}/{index}"), ROUND[index % len(ROUND)]
    made = family(rng, form)
    return made if isinstance(made, Case) else written(rng, made, form)


def run_seed(seed: int, index: int) -> int:
    """Each claim has its own, or all would meet the same random numbers."""
    return Random(f"run {seed}/{index}").randrange(10**6)


def grade(case: Case, verdict: str, sensitivity: float | None) -> str:
    """A false claim may be supported only if the verdict says that it could miss that error."""
    if verdict in ("inconclusive", "error"):
        return verdict
    if verdict in (("proved", "supported") if case.true else ("refuted",)):
        return "right"
    excused = verdict == "supported" and sensitivity is not None and case.error < sensitivity
    return "below sensitivity" if excused else "wrong"


def judge(seed: int, index: int) -> Result:
    case = generate(seed, index)
    seconds, (verdict, sensitivity) = timed(lambda: _check(case.source, run_seed(seed, index)))
    return Result(
        index, *kind(index), case.true, verdict, grade(case, verdict, sensitivity), seconds
    )


def _check(source: str, seed: int) -> tuple[str, float | None]:
    """The claim goes in a file, since the engine reads a check's source."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "generated.py"
        file.write_text(source)
        try:
            with warnings.catch_warnings(action="ignore"):
                outcome = hv.run_claim(runpy.run_path(str(file))["claim"], hv.Run(seed=seed))
        except Exception:
            return "error", None
    return str(outcome.verdict), outcome.sensitivity
