"""Integrals and sums with known values, and sharp bounds that survive them."""

from random import Random

import mpmath as mp

from benchmarks.known_truth.statements import Statement, bound, decimal, equation

# Each has its value by mpmath's special functions, and no closed form in the prover.
_VALUES = {
    "integral(x^({a} - 1)*exp(-x), x, {c}*{c}*40, inf)": lambda a, c: mp.gammainc(a, 40 * c * c),
    "integral(x^({a} - 1)*exp(-x), x, 0, {c})": lambda a, c: mp.gammainc(a, 0, c),
    "integral(x^{a}/(exp({c}*x) - 1), x, 0, inf)": lambda a, c: (
        mp.gamma(a + 1) * mp.zeta(a + 1) / c ** (a + 1)
    ),
    "integral(1/(1 + ({c}*abs(x))^(1 + {a})), x, -inf, inf)": lambda a, c: (
        2 * mp.pi / (c * (1 + a) * mp.sin(mp.pi / (1 + a)))
    ),
    "-integral(sin({a}*x)/x, x, {c}, 0)": lambda a, c: mp.si(a * c),
    "integral(exp(-{a}*x - {c}/x)/x, x, 0, inf)": lambda a, c: (
        2 * mp.besselk(0, 2 * mp.sqrt(a * c))
    ),
    "integral(t^{a}*exp(-(log(t) + {c})^4), t, 0, inf)": lambda a, c: (
        mp.exp(-(a + 1) * c)
        * mp.nsum(lambda j: (a + 1) ** (2 * j) * mp.gamma(j / 2 + 0.25) / mp.fac(2 * j), [0, 99])
        / 2
    ),
    "sum((k + {c})^(-1 - {a}), k, 0, inf)": lambda a, c: mp.zeta(1 + a, c),
    "sum((-1)^(k + 1)/k^{a}, k, 1, inf)": lambda a, c: mp.altzeta(a),
    "sum({c}^(2*k)/factorial(k)^2, k, 0, inf)": lambda a, c: mp.besseli(0, 2 * c),
    "sum(1/(k + {c}), k, 0, 10^9)": lambda a, c: mp.psi(0, 10**9 + 1 + c) - mp.psi(0, c),
}
_X, _UNIT, _N = {"x": ("0.1", "3")}, {"x": ("0", "1")}, {"n": ("1", "inf")}
_CLOSED = [
    ("integral(t*exp(-{a}*t), t, x, inf)", "(1 + {a}*x)*exp(-{a}*x)/{a}^2", _X),
    (
        "integral(t^2*phi(t - {c}), t, x, inf)",
        "(1 + {c}^2)*Q(x - {c}) + (x + {c})*phi(x - {c})",
        _X,
    ),
    ("integral(t^(x - 1)*exp(-{c}*t^2), t, 0, inf)", "gamma(x/2)/(2*{c}^(x/2))", _X),
    (
        "integral(t^(x - 1)*({c} - t)^{a}, t, 0, {c})",
        "{c}^(x + {a})*gamma(x)*gamma({a} + 1)/gamma(x + {a} + 1)",
        _X,
    ),
    ("integral((t + {c})^2*sqrt(x^2 - t^2), t, -x, x)", "pi*x^2*(x^2 + 4*{c}^2)/8", _X),
    ("integral(abs(t - x), t, 0, 3 + {c})", "(x^2 + (3 + {c} - x)^2)/2", _X),
    ("integral(log({a}*t), t, x, 0)", "x - x*log({a}*x)", _X),
    ("diff(integral(exp(-t^4), t, -{c}, {a}*x), x)", "{a}*exp(-({a}*x)^4)", _X),
    ("sum(k*(x/(3 + {c}))^k, k, 1, inf)", "x*(3 + {c})/(3 + {c} - x)^2", _X),
    ("sum(k^2*({a}*x)^k/factorial(k), k, 0, inf)", "{a}*x*(1 + {a}*x)*exp({a}*x)", _X),
    ("sum(k*exp(-{a}*k*x), k, 1, inf)", "exp({a}*x)/(exp({a}*x) - 1)^2", _X),
    ("sum(k*(x/(1 + {c}))^(k - 1), k, 1, inf)", "(1 + {c})^2/(1 + {c} - x)^2", _UNIT),
    ("sum((k + {c})^2, k, 1, n)", "n*(n + 1)*(2*n + 1)/6 + {c}*n*(n + 1) + {c}^2*n", _N),
    ("sum(1/((k + {c})*(k + {c} + 1)), k, 1, n)", "1/(1 + {c}) - 1/(n + 1 + {c})", _N),
    ("sum(binomial(n, k)*{a}^k, k, 0, n)", "(1 + {a})^n", _N),
    ("sum(k*binomial(n, k)*x^k*(1 - x)^(n - k), k, 0, n) + {c}", "n*x + {c}", _N | _UNIT),
    ("integral(t^{a}*phi(log(t)/x), t, 0, inf)", "x*exp(({a} + 1)^2*x^2/2)", _X),
    (
        "sum(k^(-{a}/7), k, 1, n + 1) - sum(k^(-{a}/7), k, 2, n)",
        "1 + (n + 1)^(-{a}/7)",
        _N,
    ),
]
# Each is at most 1, and is 1 where x or n is least.
_SHARP = [
    ("integral(exp(-x*t^4), t, 0, {c})/{c}", {"x": ("0", "5")}),
    ("1 + integral(exp(-{a}*t^4), t, 0, x) - x", {"x": ("0", "5")}),
    ("1 + E[tanh({a}*x*G)^2] - ({a}*x)^2", {"x": ("0", "3")}),
    ("E[1/(1 + x*softplus({a}*G))]", {"x": ("0", "3")}),
    ("sum(1/k^2, k, 1, n) + 1/n - 1", _N),
    ("1 + {a}*(sum(1/k, k, 1, n) - log(n) - 1)", _N),
    ("sum(exp(-x*sqrt(k)), k, 1, 200)/200", {"x": ("0", "2")}),
]


def _constants(rng: Random) -> dict:
    return {"a": decimal(rng, 0.1, 3), "c": decimal(rng, 0.2, 3)}


def _domain(text: str, where: dict) -> dict:
    return {"where": where, "integer": ("n",) * ("n" in where), "normal": ("G",) * ("G" in text)}


def quadratures(rng: Random, form: str) -> Statement:
    """A value that only numerics can reach, against a number just above or below it."""
    text, constants, shift = rng.choice(list(_VALUES)), _constants(rng), rng.choice([3, 9, 13])
    true, side = rng.random() < 0.5, rng.choice([1, -1])
    with mp.workdps(40):
        value = _VALUES[text](*(mp.mpf(str(x)) for x in constants.values()))
        right = mp.nstr(value * (1 + (side if true else -side) * mp.mpf(10) ** -shift), 30)
    error = 0.0 if true else 10.0**-shift
    return Statement(text.format(**constants), "<" if side > 0 else ">", right, true, error)


def closed_forms(rng: Random, form: str) -> Statement:
    left, right, where = rng.choice(_CLOSED)
    constants = _constants(rng)
    sides = (side.format(**constants) for side in (left, right))
    return equation(rng, *sides, **_domain(left, where))


def pointwise_bounds(rng: Random, form: str) -> Statement:
    """Those that a rule carries through a binder, or that follow by induction."""
    text, where = rng.choice(_SHARP)
    return bound(rng, text.format(**_constants(rng)), "<", "1", **_domain(text, where))
