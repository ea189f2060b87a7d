"""Statements that are proved, symbolically or in ball arithmetic, where the papers only compute."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import sympy as sp

import hdverify as hv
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
    r"the true $\kappa_\star$. Linear features have $\zeta = 3$, and polynomial ones $\gamma = 2$.",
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
    r"For the Gaussian mixture, $g$ of (16) strictly decreases in $s$ on $(0, \infty)$. So "
    r"$\kappa_\star$ strictly decreases in $r > 0$ and in $\gamma > 0$, and increases in "
    r"$\zeta \ge 1$.",
    paper=NEW,
    source="On Deng et al., (16)",
    kind="extension",
    expect="proved",
    controls=[
        hv.Control("the same of the threshold plus 3e-8 r", drift="3e-8"),
        hv.Control("increasing in place of decreasing", sign=-1),
    ],
    note=r"Proved on the whole domain. The objective $F(t, s)$ of (15) is convex in $t$, grows "
    r"without bound, and falls at $t = 0$, so its minimiser is positive. For $t > 0$ it strictly "
    r"falls in $s$, and therefore so does its minimum. A parameter that raises $s(\kappa)$ lowers "
    r"$g$, and with it the root of $g(\kappa) = \kappa$. The program proves the rows below; these "
    "sentences join them.",
)
def gm_threshold_monotone(run: hv.Run, drift: str = "0", sign: int = 1) -> Iterator[hv.Evidence]:
    margins, phi, Q = hv.calculus.margins, hv.calculus.phi, hv.calculus.Q
    s, t = hv.calculus.symbols.s, hv.calculus.symbols.t
    F = margins.mean_given_w(margins.SHORTFALL, hv.GaussianMixture).result
    u = t * s / sp.sqrt(1 + t**2)
    in_s = -2 * sign * t * sp.sqrt(1 + t**2) * (phi(u) - u * Q(u))
    yield _step(
        "The slope in $t$ at zero", hv.identical(F.diff(t).subs(t, 0), -2 * s * phi(sp.S.Zero))
    )
    yield _step("The slope in $s$", hv.identical(F.diff(s), in_s))
    yield _step(r"$\varphi(u) > u Q(u)$", hv.decide("phi(u) > u*Q(u)", where={"u": HALF_LINE}))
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
    label = f"$r = 5.875$ and $r = 6$, with certified thresholds {a[0]:.6g} and {b[0]:.6g}, obey it"
    yield _below(label, f"{sign} * (b - a) + {drift} / 8", "0", a=a, b=b)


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

_EXCESS = "pi * (E[pos(1 - c*r*abs(G) - c_perp*r*H)] - E[pos(1 - r*abs(G))])"
_R_RANGE = ["1e-3", "1e3"]


@hv.claim(
    "new/thm-ii.2",
    r"Both lower bounds of Theorem II.2 on $\pi\, \mathbb{E}(f_a(w) - f_a(a))$ hold for every real "
    r"$c$, every $c' > 0$, and $10^{-3} \le r \le 10^3$.",
    paper=NEW,
    source="On Kolleck and Vybíral, Theorem II.2",
    kind="extension",
    expect="proved",
    cases=[{"case": "c <= 0"}, {"case": "c > 0"}],
    controls=[
        hv.Control("the term in c' 0.01% larger", at={"case": "c <= 0"}, factor="1.0001"),
        hv.Control("the term in c' 80% larger", at={"case": "c > 0"}, factor="1.8"),
    ],
    note=r"Proved on the whole stated domain, from the expectations of Lemma III.11. With "
    r"$y = -c' r H$, a minorant of the hinge is proved pointwise, its Gaussian mean is taken in "
    r"closed form, and interval arithmetic compares that with the bound, in $B = c'r$ and "
    r"$z = 1/(cr)$. If a step fails, the theorem itself is searched for a counterexample.",
)
def theorem_ii_2(run: hv.Run, case: str, factor: str = "1") -> Iterator[hv.Evidence]:
    if case == "c <= 0":  # the hinge is pos(1 + x + y), with x = -c r |G|
        hinge, minorant = "pos(1 + x + y)", "(1 + sign(y))/2 + pos(y)"
        xs, cs, let, positive = HALF_LINE, ["-10", "0"], {"y": "-B*H"}, ["B"]
        bound = f"pi/2 + {factor} * B * sqrt(pi/2)"
    else:  # the hinge is pos(x + y), and the paper's integral is sqrt(pi/2) E pos(x)
        hinge, minorant = "pos(x + y)", "pos(x)*(1 + sign(y))/2 + pos(y)*(1 + sign(x))/2"
        xs, cs, let, positive = LINE, ["0.01", "10"], {"x": "1 - abs(G)/z", "y": "-B*H"}, ["B", "z"]
        bound = f"pi/2 * E[pos(1 - abs(G)/z)] + {factor} * B * z * exp(-z^2/2)"
    steps = {
        "The loss at the signal, (III.15)": hv.decide(
            "pi * E[pos(1 - r*abs(G))] <= sqrt(2*pi)/r", where={"r": _R_RANGE}, normal=["G"]
        ),
        "The minorant": hv.decide(f"{hinge} >= {minorant}", where={"x": xs, "y": LINE}),
        "Its mean": hv.decide(
            f"pi * E[{minorant}] >= {bound}",
            where=dict.fromkeys(positive, HALF_LINE),
            assume=[f"{name} > 0" for name in positive],
            normal=["G", "H"],
            let=let,
        ),
    }
    yield from (_step(label, evidence) for label, evidence in steps.items())
    if not all(map(_proved, steps.values())):
        yield hv.decide(
            f"{_EXCESS} >= {bound} - sqrt(2*pi)/r",
            where={"c": cs, "c_perp": [0.001, 10], "r": _R_RANGE},
            normal=["G", "H"],
            let={"B": "c_perp*r"} | ({"z": "1/(c*r)"} if "z" in positive else {}),
        )
