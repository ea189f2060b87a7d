"""Functions whose least or greatest value is known, against a bound that is shifted from it."""

import math
from decimal import Decimal
from fractions import Fraction
from random import Random

import mpmath

from benchmarks.known_truth.statements import Statement, bound, decimal

# Zero at t = 0, and positive elsewhere.
_WELLS = [
    "{t}^2",
    "{t}^4",
    "abs({t})",
    "(exp({t}) - 1 - {t})",
    "(sqrt(1 + {t}^2) - 1)",
    "log(1 + {t}^2)",
    "(cosh({t}) - 1)",
    "{t}*erf({t})",
    "(softplus({t}) - {t}/2 - log(2))",
    "{t}^2*(2 + sin(5*{t}))",
]
# 1 at t = 0, and less elsewhere.
_BUMPS = ["exp(-{t}^2)", "1/(1 + {t}^2)", "pos(1 - abs({t}))", "exp(-abs({t}))"]
# Positive constants that cancel, underflow or overflow in floats.
_CONSTANTS = {
    "log(1 + exp(-{k}))": lambda k: mpmath.log1p(mpmath.exp(-k)),
    "exp(-{k}) - log(1 + exp(-{k}))": lambda k: mpmath.exp(-k) - mpmath.log1p(mpmath.exp(-k)),
    "abs(1/3 - exp({k})*softplus(-{k}))": lambda k: (
        mpmath.exp(k) * mpmath.log1p(mpmath.exp(-k)) - mpmath.mpf(1) / 3
    ),
    "1 - Phi({k}/10)": lambda k: mpmath.ncdf(-k / 10),
    "-log(Phi({k}/10))": lambda k: -mpmath.log1p(-mpmath.ncdf(-k / 10)),
    "1 - sigmoid({k})": lambda k: 1 / (1 + mpmath.exp(k)),
    "1 - tanh({k})": lambda k: 2 / (1 + mpmath.exp(2 * k)),
    "1 - cos(exp(-{k}))": lambda k: 2 * mpmath.sin(mpmath.exp(-k) / 2) ** 2,
    "sqrt(1 + 1e-{k}) - 1": lambda k: 10**-k / (mpmath.sqrt(1 + 10**-k) + 1),
    "1e{k}*log(1 + pi*1e-{k})": lambda k: 10**k * mpmath.log1p(mpmath.pi * 10**-k),
    "(1e{k} + pi) - 1e{k}": lambda k: +mpmath.pi,
    "exp(10*{k})/(1 + exp(10*{k} - 1))": lambda k: 1 / (mpmath.exp(-10 * k) + mpmath.exp(-1)),
    "max(log(1 + exp(-{k})), exp(-{k} - 2))": lambda k: mpmath.log1p(mpmath.exp(-k)),
}


def _around(rng: Random, centre: Decimal) -> tuple[Decimal, Decimal]:
    return centre - decimal(rng, 0, 3, 1), centre + decimal(rng, 0.1, 3, 1)


def minima(rng: Random, form: str) -> Statement:
    """A well at a decimal or at a square root, or a polynomial that is multiplied out."""
    floor, depth, c = decimal(rng, 0.1, 5), decimal(rng, 0.1, 9, 1), decimal(rng, 0.2, 3)
    kind, well = rng.randrange(4), rng.choice(_WELLS)
    if kind == 0:
        left = f"x^4 - {2 * c}*x^2 + {c * c + floor}"
        return bound(rng, left, ">", str(floor), where={"x": (-rng.randint(0, 9), 2)})
    t, span = (f"(x^2 - {c})", (0, 2)) if kind == 1 else (f"(x - {c})", _around(rng, c))
    return bound(rng, f"{floor} + {depth}*{well.format(t=t)}", ">", str(floor), where={"x": span})


def extrema(rng: Random, form: str) -> Statement:
    """Exercises in calculus, on ranges that may be far wider than the part that matters."""
    a, b = decimal(rng, 1.1, 2.6, 1), decimal(rng, 0.5, 4, 1)
    j, k, far = rng.randint(1, 4), rng.randint(1, 4), rng.choice([10, 100, "1e4", "1e8"])
    left, side, sharp, span = rng.choice([
        (f"x^{k}*exp(-{a}*x)", "<", f"({k}/{a})^{k}*exp(-{k})", (0, far)),
        (f"{a}*x + {b}/x", ">", f"2*sqrt({a * b})", ("1e-6", far)),
        (f"exp(x) - {a}*x", ">", f"{a}*(1 - log({a}))", (-5, 10)),
        (f"log(x)/x^{k}", "<", f"exp(-1)/{k}", ("0.5", far)),
        (f"x^{j}*(1 - x)^{k}", "<", f"{j**j * k**k}/{(j + k) ** (j + k)}", (0, 1)),
        (f"x/({b} + x^2)", "<", f"1/(2*sqrt({b}))", (-1, far)),
        (f"{a}*sin(x) + {b}*cos(x)", "<", f"sqrt({a * a + b * b})", (0, 7)),
        (f"x*phi({a}*x)", "<", f"phi(1)/{a}", (0, far)),
        (f"-x*log({b}*x)", "<", f"exp(-1)/{b}", ("1e-30", 2)),
    ])  # fmt: skip
    return bound(rng, left, side, sharp, where={"x": span})


def bumps(rng: Random, form: str) -> Statement:
    """A peak whose width is a tenth to a millionth of the range."""
    length, floor, height = 10 ** rng.randint(0, 3), rng.randint(0, 2), decimal(rng, 0.5, 3, 1)
    centre, width = length * decimal(rng, 0.05, 0.95, 4), Decimal(length) / 10 ** rng.randint(1, 6)
    bump = rng.choice(_BUMPS).format(t=f"((x - {centre})/{width})")
    left = f"{floor} + {height}*{bump}"
    return bound(rng, left, "<", str(floor + height), where={"x": (0, length)})


def several_variables(rng: Random, form: str) -> Statement:
    """Wells along lines or curves that all pass through one point."""
    at = {x: decimal(rng, -2, 2, 1) for x in rng.choice(["xy", "xy", "xyz"])}
    floor, terms = decimal(rng, 0.1, 5), []
    for _ in range(rng.randint(1, len(at))):
        (x, y), a, power = rng.sample(list(at), 2), decimal(rng, 0.5, 2, 1), rng.choice([1, 1, 2])
        t = f"({x} - {a}*{y}{'^2' * (power - 1)} - ({at[x] - a * at[y] ** power}))"
        terms.append(rng.choice(_WELLS).format(t=t))
    where = {x: _around(rng, centre) for x, centre in at.items()}
    return bound(rng, " + ".join([str(floor), *terms]), ">", str(floor), where=where)


def hypotheses(rng: Random, form: str) -> Statement:
    """An extremum on the boundary of the hypotheses, without which the bound would fail."""
    a, b, s = decimal(rng, 0.5, 2, 1), decimal(rng, 0.5, 2, 1), decimal(rng, 1, 2, 1)
    within = "==" if form == "formula" and rng.random() < 0.3 else "<="
    left, side, sharp, given = rng.choice([
        (f"{a}*x + {b}*y", "<", f"sqrt({s * (a * a + b * b)})", f"x^2 + y^2 <= {s}"),
        ("x*y", "<", f"{s * s}/{4 * a * b}", f"{a}*x + {b}*y {within} {s}"),
        ("x^2 + y^2", ">", f"{s * s}/{a * a + b * b}", f"{s} {within} {a}*x + {b}*y"),
        (f"{a}*x + y", ">", f"2*sqrt({a * s})", f"x*y >= {s}"),
        ("exp(x - y)", "<", f"exp({s})", f"x {within} y + {s}"),
        ("sqrt(x) + sqrt(y)", "<", f"sqrt({2 * s})", f"x + y {within} {s}"),
    ])  # fmt: skip
    is_open = "==" not in given and rng.random() < 0.25
    assume, where = (given.replace("=", "") if is_open else given,), {"x": (0, 3), "y": (0, 3)}
    return bound(rng, left, side, sharp, attained=not is_open, where=where, assume=assume)


def integers(rng: Random, form: str) -> Statement:
    """Bounds that hold at whole numbers only. The sharp one is found in exact arithmetic."""
    kind, top = rng.randrange(4), rng.choice([30, 1000, 10**6, 10**9])
    side, where = ">", {"n": (1, top)}
    if kind == 0:
        c = rng.randrange(1, top) + decimal(rng, 0.1, 0.9, 1)
        left, sharp = f"(n - {c})^2", min(c % 1, 1 - c % 1) ** 2
    elif kind == 1:
        root = rng.randrange(1, top)
        square = root * root + rng.randint(1, 2 * root)
        left = f"abs(n^2 - {square})"
        sharp = min(square - root * root, (root + 1) ** 2 - square)
    elif kind == 2:
        k, where = rng.randint(1, 6), {"n": (1, rng.choice([20, 200]))}
        left, side, sharp = f"n^{k}/2^n", "<", max(Fraction(n**k, 2**n) for n in range(1, 21))
    else:
        d, span = rng.choice([2, 3, 5, 6, 7, 10, 11, 13]), range(rng.randint(2, 9), 25)
        left, where = f"abs(m^2 - {d}*n^2)", dict.fromkeys("mn", (span[0], span[-1]))
        sharp = min(abs(m * m - d * n * n) for m in span for n in span)
    return bound(rng, left, side, str(sharp), where=where, integer=tuple(where))


def infinite_ends(rng: Random, form: str) -> Statement:
    """A bound that is approached at infinity, or a function that passes every bound."""
    a, where = decimal(rng, 0.5, 4, 1), {"x": (rng.randint(2, 5), "inf")}
    if rng.random() < 0.2:
        left = rng.choice(["log(x)", "log(log(x))", "x^0.01", "sqrt(x)/log(x)", "x*atan(1e-20*x)"])
        return Statement(left, "<=", f"{a}*1e{rng.randint(1, 4)}", False, math.inf, where)
    left, side, sharp = rng.choice([
        (f"{a}*x/(x + 1)", "<", a),
        (f"x*log(1 + {a}/x)", "<", a),
        (f"(1 + {a}/x)^x", "<", f"exp({a})"),
        (f"sqrt(x^2 + {2 * a}*x) - x", "<", a),
        (f"atan({a}*x)", "<", "pi/2"),
        (f"sigmoid(x/{a})", "<", 1),
        (f"{a} + 1/sqrt(x)", ">", a),
        (f"{a} + 1/log(x)", ">", a),
        (f"{a}*x*Q(x)/phi(x)", "<", a),
    ])  # fmt: skip
    return bound(rng, left, side, str(sharp), attained=False, where=where)


def poles(rng: Random, form: str) -> Statement:
    """A function that is unbounded near a root, which lies inside the range or just outside."""
    c, true = decimal(rng, 1.1, 3.9), rng.random() < 0.3
    t = rng.choice([f"(x^2 - {c})", f"(x^3 - {c})", f"(exp(x - 1) - {1 + c / 4})"])
    left = rng.choice([f"1/{t}^2", f"1/abs({t})^0.1", f"-log(abs({t}))", f"x + 1e-4/abs({t})"])
    right = rng.choice(["1e4", "1e8", "1e30"] if true else ["30", "1e3", "1e8", "1e30"])
    return Statement(left, "<=", right, true, math.inf, {"x": (0, 1 if true else 2)})


def constants(rng: Random, form: str) -> Statement:
    """A constant against its own first digits, rounded up or down."""
    (text, value), k = rng.choice(list(_CONSTANTS.items())), rng.choice([20, 50, 120, 300])
    k -= rng.randrange(10)
    with mpmath.workdps(500):
        exact = value(mpmath.mpf(k))
        digits = rng.choice([2, 6, 12, 30, 60] if form == "formula" else [2, 6, 12])
        power, above = int(mpmath.floor(mpmath.log10(exact))) - digits + 1, rng.random() < 0.5
        unit = mpmath.mpf(10) ** power
        leading = int(mpmath.nint(exact / unit)) + (1 if above else -1)
        error = float(abs(exact / (leading * unit) - 1))
    relation = rng.choice(["<", "<=", ">", ">="])
    right = f"{leading}e{power}" if power > -300 else f"{leading}e-300*1e{power + 300}"
    return Statement(text.format(k=k), relation, right, above == ("<" in relation), error)


def scales(rng: Random, form: str) -> Statement:
    """Far tails, and ordinary bounds in units from 1e-300 to 1e300."""
    power, start = rng.choice([-300, -100, -30, -8, 8, 30, 100, 300]), rng.choice([6, 9, 20, 40])
    unit, small = f"1e{power}", f"1e-{abs(power)}"
    near, tail = (0, f"9e{power}"), (start, start + rng.randint(1, 30))
    left, side, sharp, span = rng.choice([
        (f"x*exp(-x/{unit})", "<", f"{unit}*exp(-1)", near),
        (f"{unit}*(2 + (x - 0.7)^2)", ">", f"2*{unit}", (0, 3)),
        (f"1 + (x/{unit} - 2)^2", ">", "1", near),
        ("(exp(x) - 1)/x", ">", f"(exp({small}) - 1)/{small}", (small, 1)),
        ("log(1 + x)/x", "<", f"log(1 + {small})/{small}", (small, 1)),
        ("Q(x)", "<", f"Q({start})", tail),
        ("Q(x)/phi(x)", ">", f"Q({tail[1]})/phi({tail[1]})", tail),
        ("log(1 + exp(-5*x))", "<", f"log(1 + exp(-{5 * start}))", tail),
    ])  # fmt: skip
    return bound(rng, left, side, sharp, where={"x": span})
