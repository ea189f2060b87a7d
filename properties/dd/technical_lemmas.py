"""Appendix G, with only the printed hypotheses, on instances small enough to solve exactly."""

import math
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

import hdverify as hv
from hdverify.properties.dd.paper import PAPER, Findings

Rows = list[list[int]]


def tables(low: int, high: int, columns: int) -> st.SearchStrategy[Rows]:
    rows = st.lists(st.integers(low, high), min_size=columns, max_size=columns)
    return st.lists(rows, min_size=1, max_size=4)


@hv.claim(
    "dd/lemma-g1",
    r"If each $x \in X$ has an $\tilde x \in \tilde X \subset X$ with $F(x, y) \ge F(\tilde x, y)$ "
    r"for all $y$, then $\min_x \max_y F$ is the same over $X$ as over $\tilde X$.",
    paper=PAPER,
    source="Lemma G.1",
    over={"kept": tables(-3, 3, 3), "excess": tables(0, 2, 3)},
    note=r"F is a table. The rows of $\tilde X$ are kept, and every other row is one of them plus "
    "an excess. On infinite sets the extrema must be read as inf and sup.",
    controls=[hv.Control("a row may fall short of its partner by 1", shortfall=1)],
)
def lemma_g1(run: hv.Run, kept: Rows, excess: Rows, shortfall: int = 0) -> hv.Evidence:
    others = [(np.add(row, more) - shortfall).tolist() for row in kept for more in excess]
    return hv.equal(min(map(max, kept + others)), min(map(max, kept)), "The two min-max values")


def least(points: Rows, level: Fraction) -> int:
    """The least f among the points (f, c) with c <= level."""
    return min(f for f, c in points if c <= level)


@hv.claim(
    "dd/lemma-g2",
    r"For continuous $f$ and $c$ on a compact set where $c \le 0$ somewhere, $\min_{c \le 0} f = "
    r"\sup_{\delta \ge 0} \min_{c \le \delta} f = \inf_{\delta \gt 0} \min_{c \le -\delta} f$.",
    paper=PAPER,
    source="Lemma G.2",
    expect="refuted",
    over={"points": tables(-2, 2, 2)},
    assume=lambda points: any(c < 0 for _, c in points),
    note="The set is finite, and each point is given as (f, c). The second equality fails when a "
    r"point with $c = 0$ is not a limit of points with $c \lt 0$. The paper applies it to a convex "
    r"$\bar L$ that is negative somewhere, where it holds.",
)
def lemma_g2(run: hv.Run, points: Rows) -> Findings:
    value = least(points, Fraction(0))
    levels = [Fraction(k, 2) for k in range(5)]  # c is whole, so these meet every case
    yield hv.equal(value, max(least(points, level) for level in levels), "The supremum")
    yield hv.equal(value, least(points, Fraction(-1, 2)), "The infimum")


@hv.claim(
    "dd/lemma-g2-corrected",
    r"Lemma G.2 holds if the set and $c$ are convex, and $c \lt 0$ somewhere. Checked on [-1, 1] "
    r"for $f = (x - z)^2$ and $c = (x - a)^2 - b$, at $\delta = 10^{-12}$.",
    paper=PAPER,
    source="Lemma G.2",
    over={"z": hv.reals(-2, 2), "a": hv.reals(-1, 1), "b": hv.reals(0.01, 4)},
    controls=[hv.Control("the limit in delta stops at 1e-8", delta=1e-8)],
)
def corrected_g2(run: hv.Run, z: float, a: float, b: float, delta: float = 1e-12) -> Findings:
    def minimum(level: float) -> float:
        reach = math.sqrt(b + level)
        return (min(max(z, -1, a - reach), 1, a + reach) - z) ** 2

    yield hv.equal(minimum(0), minimum(delta), "From above", error=1e-10)
    yield hv.equal(minimum(0), minimum(-delta), "From below", error=1e-10)


BOUNDED = {"z": hv.integers(1, 9), "bound": hv.integers(1, 9)}


def same_norm(z: int, bound: int) -> hv.Evidence:
    """For X = (w - z)^2 + 0 u, whose minimiser in a ball is the point of the ball nearest z."""
    return hv.equal(z, min(z, bound), "The norms of the free and of the bounded minimiser")


@hv.claim(
    "dd/lemma-g3",
    r"If the norm of the minimiser within the ball of radius $\mathcal{B}$ tends to "
    r"$\theta^\star \gt 0$, so does that of the unconstrained minimiser.",
    paper=PAPER,
    source="Lemma G.3",
    expect="refuted",
    over=BOUNDED,
    note=r"Take the objective $(w - z)^2$, with $u$ confined to 0. The lemma omits the hypothesis "
    r"$\theta^\star \lt \mathcal{B}$, which Remark 4 states and Appendix F meets.",
)
def lemma_g3(run: hv.Run, z: int, bound: int) -> hv.Evidence:
    return same_norm(z, bound)


@hv.claim(
    "dd/lemma-g3-corrected",
    r"Lemma G.3 holds if $\theta^\star \lt \mathcal{B}$. Checked on the same objectives.",
    paper=PAPER,
    source="Lemma G.3",
    over=BOUNDED,
    controls=[hv.Control("the norm may equal the radius", room=0)],
)
def corrected_g3(run: hv.Run, z: int, bound: int, room: int = 1) -> hv.Evidence:
    if min(z, bound) + room > bound:
        return hv.says_nothing("The bounded minimiser lies on the sphere")
    return same_norm(z, bound)
