"""Appendix G, whose lemmas the paper quotes, on instances small enough to solve exactly."""

import itertools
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
    r"for all $y$, then $\min_x \max_y F$ is the same over $X$ as over $\tilde X$. Checked on "
    "tables of whole numbers with up to 20 rows and 3 columns.",
    paper=PAPER,
    source="Lemma G.1",
    over={"kept": tables(-3, 3, 3), "excess": tables(0, 2, 3)},
    note=r"The paper quotes it from its reference [KA20]. The table kept holds the rows of "
    r"$\tilde X$. Every other row is one of them plus a row of the table excess.",
    controls=[hv.Control("a row may fall short of its partner by 1", shortfall=1)],
)
def lemma_g1(run: hv.Run, kept: Rows, excess: Rows, shortfall: int = 0) -> hv.Evidence:
    others = [(np.add(row, more) - shortfall).tolist() for row in kept for more in excess]
    label = r"The min-max over $X$, and over $\tilde X$"
    return hv.equal(min(map(max, kept + others)), min(map(max, kept)), label)


def least(points: Rows, level: Fraction) -> Fraction:
    """The least f with c <= level, on the broken line through the points (f, c)."""
    crossings = [
        f + (g - f) * (level - c) / (d - c)
        for (f, c), (g, d) in itertools.pairwise(points)
        if min(c, d) < level < max(c, d)
    ]
    return min([Fraction(f) for f, c in points if c <= level] + crossings)


def both_limits(points: Rows) -> Findings:
    """The minimum is linear in delta on either side of 0, so two small values give its limit."""
    value, delta = least(points, Fraction(0)), Fraction(1, 10**6)
    above, below = (2 * least(points, d) - least(points, 2 * d) for d in (delta, -delta))
    yield hv.equal(value, above, r"The minimum under $c \le 0$, and its limit from above")
    yield hv.equal(value, below, r"The minimum under $c \le 0$, and its limit from below")


BROKEN_LINES = (
    r" Checked where $f$ and $c$ are linear between up to four evenly spaced points, each given as "
    r"$(f, c)$."
)


@hv.claim(
    "dd/lemma-g2",
    r"For continuous $f$ and $c$ on a compact set where $c \le 0$ somewhere, $\min_{c \le 0} f = "
    r"\sup_{\delta \ge 0} \min_{c \le \delta} f = \inf_{\delta \gt 0} \min_{c \le -\delta} f$."
    + BROKEN_LINES,
    paper=PAPER,
    source="Lemma G.2",
    expect="refuted",
    fault="missing hypothesis",
    over={"points": tables(-2, 2, 2)},
    known=[{"points": [[0, 0], [1, 1], [1, -1]]}],
    assume=lambda points: any(c < 0 for _, c in points),
    note="The paper quotes this lemma from its reference [KA20], which was not examined. The "
    r"second equality can fail if a point with $c = 0$ is not a limit of points with $c \lt 0$. "
    r"No result is affected: the paper applies it to a convex $\bar L$ that is negative somewhere.",
)
def lemma_g2(run: hv.Run, points: Rows) -> Findings:
    return both_limits(points)


@hv.claim(
    "dd/lemma-g2-corrected",
    r"Lemma G.2 holds if the set and $c$ are convex, and $c \lt 0$ somewhere." + BROKEN_LINES,
    paper=PAPER,
    source="Lemma G.2",
    over={"points": tables(-2, 2, 2)},
    assume=lambda points: (
        len(points) > 1
        and any(c < 0 for _, c in points)
        and all(np.diff([c for _, c in points], 2) >= 0)
    ),
)
def corrected_g2(run: hv.Run, points: Rows) -> Findings:
    return both_limits(points)


def norms(objective: dict[int, int], radius: float = np.inf) -> set[int]:
    """The norms of the points in the ball at which the objective is least."""
    inside = {w: value for w, value in objective.items() if abs(w) <= radius}
    return {abs(w) for w, value in inside.items() if value == min(inside.values())}


@hv.claim(
    "dd/lemma-g3",
    r"If the norm of the minimiser within the ball of radius $\mathcal{B}$ tends to "
    r"$\theta^\star \gt 0$, so does that of the unconstrained minimiser. Checked on the objective "
    r"$(w - z)^2$, which is (27) with $u$ confined to 0. The variable bound is $\mathcal{B}$.",
    paper=PAPER,
    source="Lemma G.3",
    expect="refuted",
    fault="missing hypothesis",
    over={"z": hv.integers(1, 9), "bound": hv.integers(1, 9)},
    note="The paper quotes this lemma from its reference [TAH18], which was not examined. As "
    r"restated, it omits the hypothesis $\theta^\star \lt \mathcal{B}$. No result is affected: "
    r"Remark 4 states that hypothesis, and Appendix F takes $\mathcal{B}$ large enough.",
)
def lemma_g3(run: hv.Run, z: int, bound: int) -> hv.Evidence:
    objective = {w: (w - z) ** 2 for w in range(-9, 10)}
    (free,), (bounded,) = norms(objective), norms(objective, bound)
    return hv.equal(free, bounded, "The norms of the free and of the bounded minimiser")


@hv.claim(
    "dd/lemma-g3-corrected",
    r"The deterministic core of Lemma G.3 with $\theta^\star \lt \mathcal{B}$: if all minimisers "
    r"in the ball have the norm $\theta^\star$, so do all free minimisers. Checked on convex "
    r"broken lines over $[-5, 5]$, whose slopes between whole numbers are those given, sorted.",
    paper=PAPER,
    source="Lemma G.3",
    over={
        "slopes": st.lists(st.integers(-9, 6), min_size=10, max_size=10),
        "bound": hv.integers(3, 4),
    },
    controls=[
        hv.Control("the norm may equal the radius", room=0),
        hv.Control("the objective need not be convex", convex=False),
    ],
)
def corrected_g3(
    run: hv.Run, slopes: list[int], bound: int, room: int = 1, convex: bool = True
) -> hv.Evidence:
    values = itertools.accumulate(sorted(slopes) if convex else slopes, initial=0)
    objective = dict(zip(range(-5, 6), values, strict=True))
    theta, *others = norms(objective, bound)
    if others or theta + room > bound:
        return hv.says_nothing("The bounded minimisers have no one norm below the radius")
    furthest = max(norms(objective), key=lambda norm: abs(norm - theta))
    return hv.equal(furthest, theta, "The norms of a free and of the bounded minimiser")
