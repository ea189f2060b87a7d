"""Limits, probabilities and means of experiments whose laws are known."""

import math
from random import Random

import mpmath

from benchmarks.known_truth.statements import Case, decimal, module, relative

# A vanishing bias, and its rate if it is a power.
_BIASES = [
    ("10 / n", 1),
    ("1 / n**0.5", 0.5),
    ("0.5 / n**0.25", 0.25),
    ("0.5 / math.log(n)", None),
]
_NOISES = ["rng.standard_normal()", "rng.standard_t(3)", "(rng.exponential() - 1)"]
# A trial, its limit in probability, and the rate of its bias.
_NATURAL = [
    ("rng.chisquare(n) / n", 1, 1),
    ("rng.chisquare(n // 5) / rng.chisquare(n - n // 5 + 1)", 0.25, 1),  # least squares' error
    ("rng.beta(n, 1)", 1, 1),  # the largest of n uniforms
    ("(1 + rng.standard_normal() / n**0.5) ** 2 + rng.chisquare(4) / n**0.5", 1, 0.5),
    ("-math.log(rng.beta(1, n)) / math.log(n)", 1, None),  # the largest of n exponentials
    ("-special.ndtri(rng.beta(1, n)) / math.sqrt(math.log(n))", math.sqrt(2), None),  # of normals
]


def _file(trial: str, arguments: str, *check: str) -> str:
    lines = "\n    ".join(check)
    return module(
        f"def trial({arguments}):\n    return {trial}\n\n"
        f"@hv.claim('generated', '')\ndef claim(run):\n    {lines}"
    )


def limits(rng: Random, form: str) -> Case:
    if rng.random() < 0.4:
        trial, limit, rate = rng.choice(_NATURAL)
    else:
        (bias, rate), limit = rng.choice(_BIASES), float(decimal(rng, 0.2, 5, 1))
        noise = f"{decimal(rng, 0.1, 1, 1)} * {rng.choice(_NOISES)} / n**0.5"
        trial = f"{limit} * (1 + {decimal(rng, -2, 2, 1)} * {bias} + {noise})"
    error = 0 if rng.random() < 0.5 else rng.choice([-1, 1]) * rng.choice([0.05, 0.15, 0.3, 0.6])
    options = f"tolerance={rng.choice([0.05, 0.1, 0.2])}"
    options += rng.choice(["", ", allowance=0.02"])
    options += f", rate={rate}" if rate and rng.random() < 0.5 else ""
    source = _file(
        trial,
        "rng, n",
        f"n = run.size({rng.choice([200, 1000, 10_000])})",
        "values = run.sample(trial, trials=50, n=n)",
        f"return hv.tends_to(hv.median(values), {limit * (1 + error):.12g}, n=n, {options})",
    )
    return Case(source, error == 0, relative(error))


def probabilities(rng: Random, form: str) -> Case:
    t, m = float(decimal(rng, 0, 2.5, 1)) + rng.choice([0, 0, 0, 0, 2]), rng.randint(5, 40)
    k = m // 2 + rng.randint(0, m // 4)
    event, chance = rng.choice([
        (f"rng.standard_normal() > {t}", mpmath.ncdf(-t)),
        (f"rng.exponential() > {t} + 0.5", mpmath.exp(-t - 0.5)),
        (f"rng.standard_cauchy() > {t}", 0.5 - mpmath.atan(t) / mpmath.pi),
        (f"rng.binomial({m}, 0.5) > {k}", sum(math.comb(m, j) for j in range(k + 1, m + 1)) / 2**m),
        (f"rng.random({m}).max() < 0.95", 0.95**m),
    ])  # fmt: skip
    return _compared(rng, event, "hv.probability(values)", float(chance), 0.1)


def means(rng: Random, form: str) -> Case:
    a = float(decimal(rng, 0.5, 2, 1))
    trial, estimate, value = rng.choice([
        (f"rng.normal({a}, 1)", "hv.mean(values**2)", a * a + 1),
        (f"rng.exponential({a})", "hv.mean(values)", a),
        (f"rng.exponential({a})", "hv.median(values)", a * math.log(2)),
        (f"rng.lognormal(0, {a})", "hv.mean(values)", math.exp(a * a / 2)),
        (f"rng.poisson({a})", "hv.mean(values)", a),
        (f"{a} + rng.standard_cauchy()", "hv.median(values)", a),
        (f"rng.uniform(0, {a})", "hv.mean(values * run.sample(trial, trials=200))", a * a / 4),
    ])  # fmt: skip
    return _compared(rng, trial, estimate, value, 0.3 * value)


def _compared(rng: Random, trial: str, estimate: str, value: float, tolerance: float) -> Case:
    """A bound on an estimate, at a multiple of its true value."""
    relation = rng.choice(["at_most", "at_least", "equal"])
    factor = rng.choice([1, 1, 1, 0.01, 0.3, 0.6, 0.9, 1.1, 1.5, 3])
    if estimate.startswith("hv.probability") and factor * value >= 1:
        factor = 1  # or it would say nothing
    true = factor == 1 or relation == ("at_most" if factor > 1 else "at_least")
    source = _file(
        trial,
        "rng",
        "values = run.sample(trial, trials=200)",
        f"return hv.{relation}({estimate}, {factor * value!r}, tolerance={tolerance:.2g})",
    )
    return Case(source, true, relative(factor - 1))
