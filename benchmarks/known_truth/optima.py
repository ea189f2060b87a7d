"""Limits, minima and proxes whose values are known, against a bound that is shifted from them."""

import re
from random import Random

from benchmarks.known_truth.statements import Statement, bound, decimal, equation

# Each tends to its positive value as n grows, for a in [1/2, 3].
_SEQUENCES = {
    "(1 + a/n)^({c}*n)": "exp({c}*a)",
    "sqrt(n^2 + {c}*a*n) - n": "{c}*a/2",
    "n^2*(1 - cos(a/n))": "a^2/2",
    "n*(a^({c}/n) - 1) + 9": "{c}*log(a) + 9",
    "Q(n + a/n)/Q(n)": "exp(-a)",
    "n*(phi(a*n)/Q(a*n) - a*n)": "1/a",
    "gamma(n + a)/(gamma(n + {c})*n^(a - {c}))": "1",
    "binomial(2*n, n)*sqrt(a*n)/4^n": "sqrt(a/pi)",
    "Phiinv(1 - 1/n^a)^2/log(n)": "2*a",
    "(a*n + {c}*sin(n))/(n + log(n))": "a",
    "softplus(a*n + {c}) - a*n": "{c}",
    "n^{c}*exp(-a*n) + atan(a*n)": "pi/2",
}
# A binder and its positive value, for a in [1/2, 3].
_CLOSED = {
    "minimum(a/t + {c}*t, t, 0, inf)": "2*sqrt({c}*a)",
    "minimum(exp({c}*t^2/2 - a*t), t, 0, inf)": "exp(-a^2/(2*{c}))",
    "maximum(t^a*exp(-{c}*t), t, 0, inf)": "(a/{c})^a*exp(-a)",
    "minimum(1 + (t - a)^2, t, -1, {c})": "1 + pos(a - {c})^2",
    "maximum(1 + abs(t - a), t, 0, {c})": "1 + max(a, {c} - a)",
    "maximum(a*t/({c} + t), t, 0, inf)": "a",
    "1 + prox(abs(t) + t^2, t, a, {c})": "1 + pos(a - {c})/(1 + 2*{c})",
    "prox(pos(2 - t), t, a, {c})": "max(a, min(a + {c}, 2))",
    "prox(softplus(t), t, a + {c}*sigmoid(a), {c})": "a",
    "prox(t^4, t, a + 4*{c}*a^3, {c})": "a",
    "minimum(9 + t^4 - 2*a*t^2 + {c}, t, -inf, inf)": "9 + {c} - a^2",
}
_WHERE = {"a": (0.5, 3)}


def asymptotes(rng: Random, form: str) -> Statement:
    """The same limit is taken at infinity, at minus infinity or at a point."""
    c = decimal(rng, 0.2, 3)
    body, value = (text.format(c=c) for text in rng.choice(list(_SEQUENCES.items())))
    path, end = rng.choice([("x", "inf"), ("(-x)", "-inf"), ("(1/(x - a)^2)", "a")])
    body = re.sub(r"\bn\b", path, body)
    return equation(rng, f"limit({body}, x, {end})", value, where=_WHERE)


def optima(rng: Random, form: str) -> Statement:
    """A closed form, or the lower of two wells, which may be narrow and far away."""
    c = decimal(rng, 0.2, 3)
    if rng.random() < 0.6:
        left, right = rng.choice(list(_CLOSED.items()))
        return equation(rng, left.format(c=c), right.format(c=c), where=_WHERE)
    place, width = decimal(rng, -50, 50), f"1e{rng.randint(0, 12)}"
    body = f"min({c} + 1 + t^2, {c} + {width}*(t - {place})^2*(2 + sin(t)))"
    if rng.random() < 0.5:
        body = f"{c} + (1 + t^2)*(1 - exp(-{width}*(t - {place})^2))"
    return bound(rng, f"minimum({body}, t, -inf, inf)", ">", str(c))
