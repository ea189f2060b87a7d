"""Bounds that touch at a point, along a curve or at infinity: sharp, or a little too sharp.

The sharp constant c of each stands for a limit, so the bound fails for any that is tighter.
"""

from random import Random

from benchmarks.known_truth.statements import Statement, amount, decimal, relative

LINE, HALF = ("-inf", "inf"), (0, "inf")


def _sharp(rng: Random, left: str, relation: str, right: str, **domain) -> Statement:
    """Half of the time the right side, which is positive, is tightened by a relative error."""
    if rng.random() < 0.5:
        return Statement(left, relation, right, True, **domain)
    shift = ("-" if "<" in relation else "+") + amount(rng)
    return Statement(
        left, relation, f"({right})*(1 {shift})", False, relative(float(shift)), **domain
    )


def at_a_point(rng: Random, form: str) -> Statement:
    """Remainders of Taylor series, against their leading terms."""
    a, c = decimal(rng, 0.2, 3, 1), rng.choice([0, 0, 1, 2])
    t = f"({a}*(x - {c}))"
    left, relation, right, high = rng.choice([
        (f"exp({t}) - 1 - {t}", ">=", f"{t}^2/2", "inf"),
        (f"{t} - log(1 + {t})", "<=", f"{t}^2/2", "inf"),
        (f"{t} - atan({t})", "<=", f"{t}^3/3", "inf"),
        (f"{t} - tanh({t})", "<=", f"{t}^3/3", 9),
        (f"log(cosh({t}))", "<=", f"{t}^2/2", "inf"),
        (f"(1 + {t})*log(1 + {t}) - {t}", ">=", f"{t}^2/(2 + 2*{t}/3)", "inf"),
        (f"Phi({t}) - 1/2", "<=", f"{t}/sqrt(2*pi)", "inf"),
        (f"cos({t}) - 1 + {t}^2/2", "<=", f"{t}^4/24", 5),
        (f"log(1 + {t})", "<=", f"{t}/sqrt(1 + {t})", "inf"),
    ])  # fmt: skip
    return _sharp(rng, left, relation, right, where={"x": (c, high)})


def at_infinity(rng: Random, form: str) -> Statement:
    """Asymptotic expansions, whose terms bound a function from each side in turn."""
    a, low = decimal(rng, 0.5, 3, 1), rng.choice([1, 2, 5])
    t = f"({a}*x)"
    left, relation, right = rng.choice([
        (f"Q({t})", "<", f"phi({t})/{t}"),
        (f"Q({t})/phi({t})", ">", f"2/({t} + sqrt({t}^2 + 4))"),
        (f"1 - {t}*Q({t})/phi({t})", "<", f"1/{t}^2"),
        (f"log(1 + 1/{t})", ">", f"2/(2*{t} + 1)"),
        (f"(1 + 1/{t})^{t}", "<", "exp(1)"),
        (f"pi/2 - atan({t})", "<", f"1/{t}"),
        (f"softplus(-{t})", "<", f"exp(-{t})"),
        (f"gamma({t} + 1)", ">", f"sqrt(2*pi*{t})*({t}/exp(1))^{t}"),
        (f"log({t}) - digamma({t})", ">", f"1/(2*{t})"),
        (f"polygamma(1, {t}) - 1/{t}", ">", f"1/(2*{t}^2)"),
    ])  # fmt: skip
    return _sharp(rng, left, relation, right, where={"x": (low, "inf")})


def along_a_curve(rng: Random, form: str) -> Statement:
    """Bregman divergences and conjugates."""
    a = decimal(rng, 0.5, 3, 1)
    left, relation, right, span, assume = rng.choice([
        (f"softplus({a}*x) - softplus({a}*y) - {a}*sigmoid({a}*y)*(x - y)",
         "<=", f"({a}*(x - y))^2/8", LINE, ()),
        ("x*log(x/y) + (1 - x)*log((1 - x)/(1 - y))", ">=", "2*(x - y)^2",
         (0, 1), ("0 < x < 1", "0 < y < 1")),
        (f"exp({a}*x) + y*log(y) - y", ">=", f"{a}*x*y", HALF, ("y > 0",)),
        (f"abs(atan({a}*x) - atan({a}*y))", "<=", f"{a}*abs(x - y)", LINE, ()),
        ("(x - y)/(log(x) - log(y))", "<", "(x + y)/2", HALF, ("y > 0", "x > y")),
        (f"x^(1 + {a}) + {a}*y^(1 + 1/{a})", ">=", f"(1 + {a})*x*y", HALF, ("x > 0", "y > 0")),
    ])  # fmt: skip
    return _sharp(rng, left, relation, right, where={"x": span, "y": span}, assume=assume)


def approximations(rng: Random, form: str) -> Statement:
    """A Taylor polynomial's error, which is greatest at the right end."""
    h, order = decimal(rng, 0.01, 0.5), rng.randint(2, 6)
    polynomial = " + ".join(f"@^{k}/factorial({k})" for k in range(1, order + 1))
    left, right = (f"abs(exp(@) - 1 - ({polynomial}))".replace("@", x) for x in ("x", str(h)))
    return _sharp(rng, left, "<=", right, where={"x": (-h, h)})


def polynomials(rng: Random, form: str) -> Statement:
    """Polynomial inequalities with a case of equality, under polynomial hypotheses."""
    a, b = rng.randint(1, 5), rng.randint(1, 5)
    left, relation, right, assume = rng.choice([
        (f"x^3 + ({a}*y)^3 + z^3", ">=", f"{3 * a}*x*y*z", ()),
        (f"{a}*x + {b}*y", "<=", f"sqrt({a * a + b * b})*z", ("x^2 + y^2 <= z^2",)),
        (f"x + {a * a}*y", ">=", f"{2 * a}*z", ("x*y >= z^2",)),
        (f"x*y + {a}*z^2", "<=", f"{1 + a}*y^2", ("x <= y", "z <= x")),
    ])  # fmt: skip
    return _sharp(rng, left, relation, right, where=dict.fromkeys("xyz", HALF), assume=assume)
