"""Probabilities and means whose values come from mpmath or from a textbook."""

from random import Random

import mpmath as mp

from benchmarks.known_truth.statements import Statement, decimal, equation, relative

# Rising functions of a variable, and those that need it to be positive.
_RISING = ["@", "3*@ - 1", "@^3", "exp(@/4)", "max(@, 2*@)", "-exp(-@)"]
_OF_POSITIVE = ["sqrt(@)", "log(@)", "@^2", "-1/@", "@^2 + @"]
_ERRORS = ["0.1", "0.001", "1e-6", "1e-12", "1e-20"]


def _variable(rng: Random):
    """An expression, its declarations, a far point, and the probability of lying beyond it."""
    a, b, far = decimal(rng, 0.5, 9), decimal(rng, 0.5, 3), decimal(rng, 1, rng.choice([4, 22]))
    x, y, z = (mp.mpf(str(number)) for number in (a, b, far))

    def chi2(k):
        return mp.gammainc(k / 2, z * z / 2, regularized=True)

    return rng.choice([
        ("X", {"X": f"normal({a}, {b})"}, a + b * far, mp.ncdf(-z)),
        (f"({a}*G - {b}*H)/sqrt({a * a + b * b})", {}, far, mp.ncdf(-z)),
        ("max(G, H)", {}, far, mp.ncdf(-z) * (1 + mp.ncdf(z))),
        ("abs(G)", {}, far, 2 * mp.ncdf(-z)),
        ("G^2 + H^2", {}, far * far, mp.exp(-z * z / 2)),
        ("Y", {"Y": f"chi2({a})"}, far * far, chi2(x)),
        ("Y + Z", {"Y": f"chi2({a})", "Z": f"chi2({b})"}, far * far, chi2(x + y)),
        ("Y", {"Y": f"exponential({b})"}, far * 3, mp.exp(-3 * y * z)),
        ("Y", {"Y": f"uniform({a}, {a + 25})"}, a + far, 1 - z / 25),
        (f"G + {b}*S", {"S": "rademacher"}, far, (mp.ncdf(y - z) + mp.ncdf(-y - z)) / 2),
    ])  # fmt: skip


def tails(rng: Random, form: str) -> Statement:
    """A bound just above or below the largest value of a tail, which is at the end of a range."""
    with mp.workdps(60):
        x, random, far, chance = _variable(rng)
        size, sign = rng.choice(_ERRORS), rng.choice("+-")
        right = mp.nstr(chance * (1 + mp.mpf(sign + size)), 40)
    h = rng.choice(_RISING + _OF_POSITIVE * (x[0] in "Ya" or "^" in x))
    a, b = h.replace("@", f"({x})"), h.replace("@", "t")
    left = rng.choice([f"P[{a} > {b}]", f"P[{b} <= {a}]", f"1 - P[{a} < {b}]"])
    domain = {"where": {"t": (far, far + 3)}, "normal": ("G", "H"), "random": random}
    return Statement(left, "<=", right, sign == "+", relative(float(sign + size)), **domain)


def moments(rng: Random, form: str) -> Statement:
    a, n = decimal(rng, 0.2, 3), rng.randint(1, 4)
    rising = "*".join(f"(k + {2 * j})" for j in range(n))
    law, left, right = rng.choice([
        ("chi2(k)", f"E[X^{n}]", rising),
        ("chi2(k)", f"E[exp(-{a}*X)]", f"(1 + 2*{a})^(-k/2)"),
        ("chi2(k)", "E[X/(X + G^2)]", "k/(k + 1)"),
        ("exponential(k)", f"E[X^{n}]", f"factorial({n})/k^{n}"),
        ("exponential(k)", f"E[X | X > {a}]", f"{a} + 1/k"),
        ("exponential(k)", f"E[min(X, {a})]", f"(1 - exp(-{a}*k))/k"),
        ("exponential(k)", f"E[sqrt(X - {a})*G^2 | X >= {a}]", "sqrt(pi/k)/2"),
        ("uniform(0, k)", "E[2^X]", "(2^k - 1)/(k*log(2))"),
        ("uniform(0, k)", f"E[X^{a}]", f"k^{a}/({a} + 1)"),
        ("uniform(-k, k)", f"E[cos({a}*X)]", f"sin({a}*k)/({a}*k)"),
        (f"normal({a}, k)", "E[sin(X)]", f"exp(-k^2/2)*sin({a})"),
        ("normal(0, k)", f"E[X | X > {a}]", f"k*phi({a}/k)/Q({a}/k)"),
        ("bernoulli(k/9)", f"E[exp({a}*X*G)]", f"1 + k/9*(exp({a}^2/2) - 1)"),
        ("rademacher", f"E[cosh(k*X + {a}*G)]", f"cosh(k)*exp({a}^2/2)"),
    ])  # fmt: skip
    where = {"k": (decimal(rng, 0.5, 2), decimal(rng, 3, 9))}
    return equation(rng, left, right, where=where, normal=("G",), random={"X": law})
