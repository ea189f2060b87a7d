"""Lemmas III.7 to III.9: the joint law of two projections of a normal vector.

A moment generating function that is finite everywhere fixes a law, so each lemma is an identity.
"""

from collections.abc import Iterator

import sympy as sp

import hdverify as hv
from hdverify.properties.l1.paper import L1

DIMENSIONS = [{"d": 2}, {"d": 3}]
PLANTED = sp.Rational(101, 100)
s, t = sp.symbols("s t", real=True)
r = sp.Symbol("r", positive=True)


def _vector(name: str, d: int) -> sp.Matrix:
    return sp.Matrix(sp.symbols(f"{name}_1:{d + 1}", real=True))


def _mean(expression: sp.Expr, d: int) -> sp.Expr:
    return hv.calculus.expectation(expression, list(_vector("G", d))).result


def _log_mgf(projection: sp.Expr, d: int) -> sp.Expr:
    """log E exp of a linear form in the normals: the sum over its independent terms."""
    terms = (_mean(sp.exp(projection.diff(G) * G), d) for G in _vector("G", d))
    return sp.Add(*(sp.expand_log(sp.log(term), force=True) for term in terms))


@hv.claim(
    "l1/lemma-iii.7",
    r"$\langle x, w/\lVert w \rVert_2 \rangle \sim N(0, r^2)$, and "
    r"$\mathrm{Cov}(\langle x, a \rangle, \langle x, w \rangle) = r^2 \langle a, w \rangle$. "
    "Checked for all vectors in dimensions 2 and 3.",
    paper=L1,
    source="Lemma III.7",
    expect="proved",
    cases=DIMENSIONS,
)
def two_stability(run: hv.Run, d: int) -> Iterator[hv.Evidence]:
    x, a, w = r * _vector("G", d), _vector("a", d), _vector("w", d)
    yield hv.identical(_log_mgf(s * x.dot(w), d), r**2 * s**2 * w.dot(w) / 2, "log MGF")
    yield hv.identical(_mean(x.dot(a) * x.dot(w), d), r**2 * a.dot(w), "covariance")


@hv.claim(
    "l1/lemma-iii.8",
    r"If $\langle a, b \rangle = 0$, then $\langle x, a \rangle$ and $\langle x, b \rangle$ are "
    "independent. Checked for all vectors in dimensions 2 and 3.",
    paper=L1,
    source="Lemma III.8",
    expect="proved",
    cases=DIMENSIONS,
    controls=[hv.Control("b projected 1% too far", projection=PLANTED)],
)
def independence(run: hv.Run, d: int, projection: sp.Expr = sp.S.One) -> hv.Evidence:
    x, a, v = _vector("G", d), _vector("a", d), _vector("v", d)
    b = a.dot(a) * v - projection * a.dot(v) * a  # every vector orthogonal to a has this form
    first, second = s * x.dot(a), t * x.dot(b)
    joint, apart = _log_mgf(first + second, d), _log_mgf(first, d) + _log_mgf(second, d)
    return hv.identical(sp.factor(joint), apart, "the joint log MGF, and the sum of the two")


@hv.claim(
    "l1/lemma-iii.9",
    r"$\langle x, w \rangle = c \langle x, a \rangle + c' Z$, with $Z \sim N(0, r^2)$ independent "
    r"of $\langle x, a \rangle$, $c = \langle a, w \rangle$ and "
    r"$c'^2 = \lVert w \rVert_2^2 - c^2$. Checked for all vectors in dimensions 2 and 3.",
    paper=L1,
    source="Lemma III.9 and Remark III.10",
    expect="proved",
    cases=DIMENSIONS,
    controls=[hv.Control("c 1% larger", factor=PLANTED)],
)
def decomposition(run: hv.Run, d: int, factor: sp.Expr = sp.S.One) -> hv.Evidence:
    x, v, w = r * _vector("G", d), _vector("v", d), _vector("w", d)
    a = v / sp.sqrt(v.dot(v))
    c = factor * a.dot(w)
    joint = _log_mgf(s * x.dot(a) + t * (x.dot(w) - c * x.dot(a)), d)
    independent = r**2 * (s**2 + t**2 * (w.dot(w) - c**2)) / 2
    label = r"the log MGF of $(\langle x, a \rangle, c' Z)$ and that of independent normals"
    return hv.identical(sp.factor(joint), independent, label)
