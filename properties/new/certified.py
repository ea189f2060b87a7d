"""Statements that are proved, symbolically or in ball arithmetic, where the papers only compute."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import hdverify as hv
from hdverify.properties.l1.notation import INTEGRAL, LOSS, NOTATION, on_the_loss
from hdverify.properties.new.paper import NEW

FAMILIES = {"logistic": hv.Logistic, "gm": hv.GaussianMixture}
RULES = {"all": hv.AllFeatures(), "linear": hv.Linear(zeta=3), "polynomial": hv.Polynomial(gamma=2)}
STRENGTHS = {"logistic": (0.05, 2, 100), "gm": (0.05, 2, 6)}
LINE, HALF_LINE = ["-inf", "inf"], ["0", "inf"]


def _proved(evidence: hv.Evidence) -> bool:
    return evidence.finding == "agrees" and evidence.basis == "proof"


def _step(label: str, evidence: hv.Evidence) -> hv.Evidence:
    """A step of a proof. If it fails, the statement is unproved, and not refuted."""
    summary = f"{label}. {evidence.summary}"
    return replace(evidence, summary=summary) if _proved(evidence) else hv.undecided(summary)


def _below(label: str, left: str, right: str, **enclosures: tuple[float, float]) -> hv.Evidence:
    """left < right, for numbers that are known only to lie in their enclosures."""
    where = {name: [Fraction(end) for end in ends] for name, ends in enclosures.items()}
    if _proved(proof := hv.decide(f"{left} < {right}", where=where)):
        return replace(proof, summary=label)
    if _proved(hv.decide(f"{left} >= {right}", where=where)):
        return hv.exactly(False, f"It is false that {label}")
    return hv.undecided(f"The enclosures are too wide to show that {label}")


def _within(name: str, value: float, enclosure: tuple[float, float], error: str) -> hv.Evidence:
    low, high = enclosure
    label = f"{name} lies in [{low!r}, {high!r}], and so within {error} of {value!r}"
    return _below(label, f"abs(x - {Fraction(value)})", f"{error} * x", x=enclosure)


@hv.claim(
    "new/threshold-certified",
    r"For each listed model, the floating-point threshold is within $10^{-10}$, relatively, of "
    r"a root $\kappa_\star$ of $g(\kappa) = \kappa$. Linear features have $\zeta = 3$, and "
    r"polynomial ones $\gamma = 2$.",
    paper=NEW,
    source="On Deng et al., Proposition 3.1",
    kind="extension",
    expect="proved",
    cases=[
        {"family": family, "features": features, "r": r}
        for family in FAMILIES
        for features in RULES
        for r in STRENGTHS[family]
    ],
    controls=[hv.Control("a threshold too high by 1.1e-10 of itself", factor=1 + 1.1e-10)],
    note=r"Proved for the listed models alone. Ball arithmetic encloses $g$ of (15), with the "
    r"integral's tail bounded and the minimum over $t$ bracketed by convexity, and shows that "
    r"$g(\kappa) - \kappa$ changes sign across the interval. That this root is where data become "
    "separable is Proposition 3.1, which is not proved here.",
)
def threshold_certified(
    run: hv.Run, family: str, features: str, r: float, factor: float = 1.0
) -> hv.Evidence:
    model = FAMILIES[family](r, features=RULES[features])
    value = factor * hv.threshold(model)
    return _within(r"$\kappa_\star$", value, hv.certify_threshold(model), "1e-10")


@hv.claim(
    "new/svm-certified",
    r"For each listed Gaussian mixture, the predicted $q^\star$ and $\rho^\star$ of the SVM are "
    r"within $10^{-8}$, relatively, of the true solution of (19).",
    paper=NEW,
    source="On Deng et al., Proposition 3.3",
    kind="extension",
    expect="proved",
    cases=[
        {"features": features, "r": r, "kappa": kappa}
        for features in RULES
        for r, kappa in ((0.05, 0.5), (2, 0.8), (6, 3))
    ],
    controls=[hv.Control("values too high by 1.1e-8 of themselves", factor=1 + 1.1e-8)],
    note=r"Proved for the listed models alone. For a mixture, $\eta$ is convex in $\rho$ and does "
    r"not increase in $q$, so changes of sign in ball arithmetic enclose both. The logistic "
    r"model's $\eta$ is not convex in $\rho$, and is not certified.",
)
def svm_certified(
    run: hv.Run, features: str, r: float, kappa: float, factor: float = 1.0
) -> Iterator[hv.Evidence]:
    model = hv.GaussianMixture(r, features=RULES[features])
    predicted, certified = hv.predict(model, kappa), hv.certify_svm(model, kappa)
    yield _within(r"$q^\star$", factor * float(predicted.q), certified.q, "1e-8")
    yield _within(r"$\rho^\star$", factor * float(predicted.rho), certified.rho, "1e-8")


@hv.claim(
    "new/gm-threshold-monotone",
    r"For the Gaussian mixture, let $F(t, s)$ be what (16) minimises. For $s > 0$, it is convex in "
    r"$t$, falls at $t = 0$, and for $t > 0$ strictly falls in $s$. For $0 < \kappa \le 1$, "
    r"$s^2/r^2$ rises with $\gamma > 0$ under (22), and falls with $\zeta \ge 1$ under (21). The "
    "threshold with all features is lower at $r = 6$ than at $r = 5.875$.",
    paper=NEW,
    source="On Deng et al., (16)",
    kind="extension",
    expect="proved",
    controls=[hv.Control("the same of the threshold plus 3e-8 r", drift="3e-8")],
    note=r"These facts are all that is proved. An argument that no program checks draws the "
    r"conclusion: the minimiser $t$ is positive, so $g$ falls in $s$, and so $\kappa_\star$ falls "
    r"with $r$ and $\gamma$, and rises with $\zeta$.",
)
def gm_threshold_monotone(run: hv.Run, drift: str = "0") -> Iterator[hv.Evidence]:
    objective: dict[str, Any] = {
        "let": {"F": "E[neg(G*sqrt(1 + t^2) + t*s)^2]"}, "normal": ["G"], "assume": ["s > 0"],
    }  # fmt: skip
    for label, statement, t in (
        ("$F$ is convex in $t$", "diff(F, t, 2) >= 0", LINE),
        ("$F$ falls at $t = 0$", "diff(F, t) < 0", [0, 0]),
    ):
        yield _step(label, hv.decide(statement, where={"t": t, "s": HALF_LINE}, **objective))
    objective["assume"] += ["t > 0"]
    quadrant = {"t": HALF_LINE, "s": HALF_LINE}
    yield _step("$F$ falls in $s$", hv.decide("diff(F, s) < 0", where=quadrant, **objective))
    for rule, name, relation, least in (
        (hv.Polynomial, "gamma", ">", 0),
        (hv.Linear, "zeta", "<", 1),
    ):
        yield _step(
            rf"The slope of $s^2/r^2$ in $\{name}$ is ${relation} 0$",
            hv.decide(
                f"diff({rule.share}, {name}) {relation} 0",
                where={"kappa": [0, 1], name: [least, "inf"]},
                assume=["kappa > 0"],
            ),
        )
    a, b = (hv.certify_threshold(hv.GaussianMixture(r)) for r in (5.875, 6))
    label = f"The certified threshold falls from {a[0]:.6g} at $r = 5.875$ to {b[0]:.6g} at $r = 6$"
    yield _below(label, f"b - a + {drift} / 8", "0", a=a, b=b)


constant = hv.formula(
    "new/constant-0.57",
    "pi/2 * E[pos(1 - z*abs(G))] >= 0.5792",
    where={"z": [0, 1]},
    normal=["G"],
    expect="proved",
    control="pi/2 * E[pos(1 - z*abs(G))] >= 0.5793",
    paper=NEW,
    source="On Kolleck and Vybíral, proof of Theorem II.3",
    kind="extension",
    note=r"The left side is $\sqrt{\pi/2}\, g(z)$ of the proof's second case, where $z = cr$. The "
    "paper's 0.57 is proved for the whole case at once, and could be 0.5792 but not 0.5793.",
)

signal_loss = on_the_loss(
    "new/eq-iii.15",
    "pi*L(1, 0) <= sqrt(pi/2)/r",
    words="(III.15) holds with half its right side:",
    where={"r": HALF_LINE},
    assume=["r > 0"],
    control="pi*L(1, 0) <= 0.999*sqrt(pi/2)/r",
    paper=NEW,
    source="On Kolleck and Vybíral, (III.15)",
    kind="extension",
)

theorem_ii_2 = on_the_loss(
    "new/thm-ii.2",
    "pi*(L(c_1, c_perp) - L(1, 0)) >= pi/2 + c_perp*r*sqrt(pi/2) - sqrt(pi/2)/r;"
    "pi*(L(c_2, c_perp) - L(1, 0))"
    " >= sqrt(pi/2)*g(c_2*r) + c_perp/c_2*exp(-1/(2*c_2^2*r^2)) - sqrt(pi/2)/r",
    words=r"Both bounds of Theorem II.2 hold with the term $\sqrt{2\pi}/r$ halved, and at "
    rf"$c' = 0$ too. {NOTATION}:",
    where={"c_1": ["-inf", 0], "c_2": HALF_LINE, "c_perp": HALF_LINE, "r": HALF_LINE},
    assume=["c_2 > 0", "r > 0"],
    let=LOSS | INTEGRAL,
    uses=["l1/step-ii.2-case-1", "l1/step-ii.2-case-2", signal_loss],
    control="pi*(L(c_1, c_perp) - L(1, 0)) >= pi/2 + 1.01*c_perp*r*sqrt(pi/2) - sqrt(pi/2)/r",
    paper=NEW,
    source="On Kolleck and Vybíral, Theorem II.2",
    kind="extension",
)
