"""Limits in law, and limits of arrays, of experiments whose laws are known."""

from random import Random

import numpy as np
from scipy import stats

from benchmarks.known_truth.statements import Case, module, relative

# The draws of a trial, its limit as a family and its parameters, and the rate of the distance.
_LAWS = [
    ("(rng.gamma(n) - n) / n**0.5", "norm", (0, 1), 0.5),
    ("(2 * rng.binomial(n, 0.5) - n) / n**0.5", "norm", (0, 1), 0.5),  # on a lattice
    ("rng.standard_normal() + 8 / n**0.5", "norm", (0, 1), 0.5),
    ("rng.standard_normal() * (1 + 60 / n)", "norm", (0, 1), 1),
    ("rng.standard_normal() + 1 / math.log(n)", "norm", (0, 1), None),
    ("n * rng.beta(1, n)", "expon", (0, 1), 1),  # the least of n uniforms
    ("-math.log(n * rng.beta(1, n))", "gumbel_r", (0, 1), 1),  # the largest of n exponentials
    ("rng.standard_t(n // 20) ** 2", "chi2", (1,), 1),
    ("rng.chisquare(1) + 3 / n", "chi2", (1,), 0.5),  # at each fixed x the rate is 1
    ("rng.binomial(n, 3 / n)", "poisson", (3,), 1),
    ("rng.poisson(3) + rng.standard_normal() / n", "poisson", (3,), 1),  # never on an atom
]


def _file(trial: str, n: int, statement: str) -> str:
    return module(
        f"def trial(rng, n):\n    return {trial}\n\n@hv.claim('generated', '')\ndef claim(run):\n"
        f"    n = run.size({n})\n    values = run.sample(trial, trials=200, n=n)\n"
        f"    return {statement}"
    )


def laws(rng: Random, form: str) -> Case:
    trial, family, true, rate = rng.choice(_LAWS)
    stated = list(true)
    if rng.random() < 0.5:
        stated[rng.randrange(len(true))] += rng.choice([-1, 1]) * rng.choice([0.1, 0.4, 0.6, 0.8])
    x, law = np.linspace(-20, 20, 40_001), getattr(stats, family)
    distance = float(np.abs(law(*true).cdf(x) - law(*stated).cdf(x)).max())
    options = f"tolerance={rng.choice([0.12, 0.15, 0.2])}" + rng.choice(["", ", allowance=0.02"])
    options += f", rate={rate}" if rate and rng.random() < 0.8 else ""
    statement = f"hv.tends_in_law(values, stats.{family}(*{stated}), n=n, {options})"
    return Case(_file(trial, rng.choice([200, 1000]), statement), not distance, distance)


def matrices(rng: Random, form: str) -> Case:
    """The sample covariance of n normal vectors, against a limit with at most one entry wrong."""
    size, shift = rng.randint(2, 4), rng.choice([0, 0, 0, 0, -0.3, -0.15, 0.05, 0.15])
    limit = np.eye(size) + 1
    limit[rng.randrange(size), rng.randrange(size)] *= 1 + shift
    trial = f"np.cov(rng.standard_normal(({size}, n)) + rng.standard_normal(n), bias=True)"
    estimate = f"hv.{rng.choice(['mean', 'median'])}(values, axis=0)"
    statement = f"hv.tends_to({estimate}, {limit.tolist()}, n=n, tolerance=0.1, rate=1)"
    return Case(_file(trial, 200, statement), not shift, relative(shift))
