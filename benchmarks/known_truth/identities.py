"""Identities: disguised by rewriting, true on part of a domain, of derivatives and of means."""

from decimal import Decimal
from random import Random

import mpmath

from benchmarks.known_truth.statements import Statement, amount, bound, decimal, equation, relative

# Two ways to write one function. u and v stand for real expressions, p and q for positive ones.
_POSITIVE = [
    ("exp({u} + {v})", "exp({u})*exp({v})"),
    ("1 + ({u} - {v})^2", "{u}^2 - 2*{u}*{v} + {v}^2 + 1"),
    ("{p}*{q}", "exp(log({p}) + log({q}))"),
    ("sqrt({p}*{q})", "sqrt({p})*sqrt({q})"),
    ("1/{p} + 1/{q}", "({p} + {q})/({p}*{q})"),
    ("1/({p}*({p} + 1))", "1/{p} - 1/({p} + 1)"),
    ("sqrt({p} + 1) - sqrt({p})", "1/(sqrt({p} + 1) + sqrt({p}))"),
    ("sigmoid({u})", "1 - sigmoid(-{u})"),
    ("sigmoid(2*{u})", "(1 + tanh({u}))/2"),
    ("softplus({u})", "{u} + softplus(-{u})"),
    ("Q({u})", "1 - Q(-{u})"),
    ("Phi({u})", "(1 + erf({u}/sqrt(2)))/2"),
    ("phi({u})*phi({v})", "exp(-({u}^2 + {v}^2)/2)/(2*pi)"),
    ("log(1 + {p})", "log({p}) + log(1 + 1/{p})"),
    ("max({p}, {u})", "({p} + {u} + abs({p} - {u}))/2"),
    ("2 + cos(2*{u})", "3 - 2*sin({u})^2"),
    ("cosh({u})", "(exp({u}) + exp(-{u}))/2"),
    ("{p}", "{p}*(sin({u})^2 + cos({u})^2)"),
]
_REAL = [
    ("{u}", "pos({u}) + neg({u})"),
    ("{u}", "log(exp({u}))"),
    ("abs({u})", "sqrt({u}^2)"),
    ("{u}*{v}", "(({u} + {v})^2 - ({u} - {v})^2)/4"),
    ("{u} + {v}", "min({u}, {v}) + max({u}, {v})"),
    ("log({p}/{q})", "log({p}) - log({q})"),
    ("sin({u} + {v})", "sin({u})*cos({v}) + cos({u})*sin({v})"),
    ("atan({p})", "pi/2 - atan(1/{p})"),
]
# Equal where t >= 0, and nowhere in -1 <= t < 0.
_ONE_SIDED = [
    ("sqrt({t}^2)", "{t}"),
    ("pos({t}) + 2", "{t} + 2"),
    ("max(exp({t}), 1)", "exp({t})"),
    ("Q(abs({t}))", "1 - Phi({t})"),
    ("sqrt({t}^2 + {t}^4)", "{t}*sqrt(1 + {t}^2)"),
    ("abs({t})^3 + 1", "({t} + 1)*({t}^2 - {t} + 1)"),
    ("min(sigmoid({t}), 1/2)", "1/2"),
]
_SLOPES = [
    ("exp({u})", "exp({u})"),
    ("{u}^3", "3*{u}^2"),
    ("Q({u})", "-phi({u})"),
    ("phi({u})", "-{u}*phi({u})"),
    ("softplus({u})", "sigmoid({u})"),
    ("sigmoid({u})", "sigmoid({u})*sigmoid(-{u})"),
    ("log(1 + {u}^2)", "2*{u}/(1 + {u}^2)"),
    ("sqrt(1 + {u}^2)", "{u}/sqrt(1 + {u}^2)"),
    ("erf({u})", "2*exp(-{u}^2)/sqrt(pi)"),
    ("atan({u})", "1/(1 + {u}^2)"),
    ("sin({u})", "cos({u})"),
]
# The mean of a function of z = m + s*G.
_MEANS = [
    ("{z}^2", "{m}^2 + {s}^2"),
    ("{z}^4", "{m}^4 + 6*{m}^2*{s}^2 + 3*{s}^4"),
    ("exp({z})", "exp({m} + {s}^2/2)"),
    ("G*exp({z})", "{s}*exp({m} + {s}^2/2)"),
    ("pos({z})", "{m}*Phi({m}/{s}) + {s}*phi({m}/{s})"),
    ("abs({z})", "{m}*(1 - 2*Q({m}/{s})) + 2*{s}*phi({m}/{s})"),
    ("pos({z})^2", "({m}^2 + {s}^2)*Phi({m}/{s}) + {m}*{s}*phi({m}/{s})"),
    ("Phi({z})", "Phi({m}/sqrt(1 + {s}^2))"),
    ("phi({z})", "phi({m}/sqrt(1 + {s}^2))/sqrt(1 + {s}^2)"),
    ("G*Q({z})", "-{s}*phi({m}/sqrt(1 + {s}^2))/sqrt(1 + {s}^2)"),
    ("cos({z})", "cos({m})*exp(-{s}^2/2)"),
]
_INTEGRANDS = {
    "sigmoid({z})": lambda z: 1 / (1 + mpmath.exp(-z)),
    "softplus({z})": lambda z: mpmath.log1p(mpmath.exp(z)),
    "1/(1 + {z}^2)": lambda z: 1 / (1 + z * z),
    "sqrt(1 + {z}^2)": lambda z: mpmath.sqrt(1 + z * z),
}
# Routines of numpy and scipy, and their positive values for 0 < x < 1 and whole n >= 2.
_ROUTINES = [
    ("np.sum(x^np.arange(n))", "(1 - x^n)/(1 - x)"),
    ("sum(math.comb(n, k)*x^k for k in range(n + 1))", "(1 + x)^n"),
    ("np.prod(1 + 1/np.arange(1, n))*x", "n*x"),
    ("np.var(1e8 + x*np.arange(n))", "x^2*(n^2 - 1)/12"),
    ("np.linalg.norm(np.full(n, x))", "x*sqrt(n)"),
    ("np.linalg.eigvalsh(np.ones((n, n)) + x*np.eye(n)).min()", "x"),
    ("np.linalg.det(np.ones((n, n)) + x*np.eye(n))", "x^(n - 1)*(n + x)"),
    ("np.linalg.solve(np.ones((n, n)) + x*np.eye(n), np.ones(n)).sum()", "n/(n + x)"),
    ("integrate.quad(lambda t: t^n, 0, x)[0]", "x^(n + 1)/(n + 1)"),
    ("integrate.quad(lambda t: exp(-x*t), 0, np.inf)[0]", "1/x"),
    ("stats.binom.sf(0, n, x)", "1 - (1 - x)^n"),
    ("1 - stats.chi2.cdf(20*n*x, 2)", "exp(-10*n*x)"),
    ("stats.norm.sf(n, scale=x)", "stats.norm.cdf(-n/x)"),
    ("special.gamma(n + x + 1)/special.gamma(n + x)", "n + x"),
]


def _pair(rng: Random, names: str, depth: int, *, positive: bool) -> tuple[str, str]:
    """One expression, written in two ways."""
    if depth == 0:
        x, c = rng.choice(names), decimal(rng, 0.1, 2, 1)
        leaves = [f"{x}^2 + {c}", f"exp({c}*{x})"] if positive else [x, f"{c}*{x}", f"{x} - {c}"]
        return (f"({rng.choice(leaves)})",) * 2
    ways = rng.sample(rng.choice(_POSITIVE if positive else _REAL), 2)
    parts = {k: _pair(rng, names, rng.randrange(depth), positive=k in "pq") for k in "uvpq"}
    one, other = (way.format(**{k: parts[k][i] for k in parts}) for i, way in enumerate(ways))
    return f"({one})", f"({other})"


def disguised(rng: Random, form: str) -> Statement:
    names = rng.choice(["x", "x", "xy"])
    left, right = _pair(rng, names, rng.choice([1, 2, 2]), positive=True)
    whole_line = "sympy" in form or (form == "formula" and rng.random() < 0.3)
    where = {
        x: ("-inf", "inf") if whole_line else (decimal(rng, -3, 0, 1), decimal(rng, 0.5, 3, 1))
        for x in names
    }
    if form == "sympy, floats":  # 1 + 1e-20 is 1 before hdverify sees it, so none is perturbed
        return Statement(left, "==", right, True, where=where)
    return equation(rng, left, right, where=where)


def partial(rng: Random, form: str) -> Statement:
    """An identity that fails beyond a point, or in a window, which the range may reach."""
    true, scale = rng.random() < 0.4, 10 ** rng.choice([0, 0, 1, 3, 6])
    edge, length = decimal(rng, -3, 3) * scale, decimal(rng, 1, 9, 1) * scale
    if rng.random() < 0.15:
        # No search of a black box can find a window of any width: docs/search.md promises 1%.
        python = form in ("numpy", "math")
        radius = length / 10 ** (2 if python else rng.randint(2, 9))
        centre = edge + length * (2 if true else decimal(rng, 0.1, 0.9, 3))
        left = f"1 + pos(1 - abs(x - ({centre}))/{radius})"
        where = {"x": (edge, edge + length)}
        return Statement(left, "==", "1", true, 1, where)
    overhang = Decimal(1) / 10 ** rng.choice([0, 1, 3, 6])
    low = edge + rng.choice([0, overhang]) if true else edge - overhang
    left, right = (side.format(t=f"((x - ({edge}))/{scale})") for side in rng.choice(_ONE_SIDED))
    return Statement(left, "==", right, true, float("inf"), {"x": (low, edge + length)})


def derivatives(rng: Random, form: str) -> Statement:
    """The chain rule, applied here to a table of slopes."""
    slope = str(decimal(rng, 0.2, 2, 1))
    function = f"{slope}*x + {decimal(rng, 0, 1, 1)}"
    for outer, its_slope in rng.sample(_SLOPES, rng.choice([1, 2])):
        inner = f"({function})"
        function, slope = outer.format(u=inner), f"({its_slope.format(u=inner)})*{slope}"
    if rng.random() < 0.3:
        function, slope = f"x*{function}", f"{function} + x*{slope}"
    where = {"x": ("-inf", "inf") if form == "sympy" else (-rng.randint(0, 3), rng.randint(1, 3))}
    return equation(rng, f"diff({function}, x)", slope, where=where)


def gaussian_means(rng: Random, form: str) -> Statement:
    m, s = decimal(rng, -1.5, 1.5, 1), decimal(rng, 0.3, 2, 1)
    if form == "formula" and rng.random() < 0.15:
        return _without_closed_form(rng, m, s)
    ranges = {"m": (-3, 3), "s": (s, 3)}
    where = {x: ranges[x] for x in rng.choice(["", "m", "s", "ms"])}
    m, s = "m" if "m" in where else f"({m})", "s" if "s" in where else s
    integrand, mean = (side.format(z=f"({m} + {s}*G)", m=m, s=s) for side in rng.choice(_MEANS))
    return equation(rng, f"E[{integrand}]", mean, where=where, normal=("G",))


def _without_closed_form(rng: Random, m: Decimal, s: Decimal) -> Statement:
    text, f = rng.choice(list(_INTEGRANDS.items()))
    with mpmath.workdps(25):
        centre, spread = mpmath.mpf(str(m)), mpmath.mpf(str(s))
        ends = [(end - centre) / spread for end in (-40, -4, -1, 0, 1, 4, 40)]
        mean = mpmath.quad(lambda g: f(centre + spread * g) * mpmath.npdf(g), ends)
        size, sign = max(float(amount(rng)), 1e-15), rng.choice([-1, 1])
        right = mpmath.nstr(mean + sign * size * mean, 20)
    relation = rng.choice(["<=", ">="])
    left = f"E[{text.format(z=f'({m} + {s}*G)')}]"
    true = (sign > 0) == (relation == "<=")
    return Statement(left, relation, right, true, relative(sign * size), normal=("G",))


def routines(rng: Random, form: str) -> Statement:
    """Sums, linear algebra, quadrature and laws, against a multiple of their closed forms."""
    left, right = rng.choice(_ROUTINES)
    where = {"x": (rng.choice(["0.1", "1e-3", "1e-9"]), "0.9"), "n": (2, rng.randint(3, 9))}
    if rng.random() < 0.4:
        return equation(rng, left, right, where=where, integer=("n",))
    return bound(rng, left, rng.choice("<>"), right, where=where, integer=("n",))
