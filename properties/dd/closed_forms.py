"""Section 3: the printed formulas against those derived from the definitions."""

from collections.abc import Sequence

import sympy as sp

import hdverify as hv
from hdverify.calculus import E, Q, expectation, neg, phi
from hdverify.calculus import symbols as sym
from hdverify.properties.dd.paper import PAPER, Findings

G, H, V, t, s, q, rho = sym.G, sym.H, sym.V, sym.t, sym.s, sym.q, sym.rho
kappa, mu, alpha, lam = sym.kappa, sym.mu, sym.alpha, sym.lam


def for_mixture(integrand: sp.Expr) -> sp.Expr:
    return hv.calculus.margins.mean_given_w(integrand, hv.GaussianMixture).result


def same_equations(derived: Sequence[sp.Eq], printed: Sequence[sp.Expr], how: str) -> Findings:
    """Each derived equation, at no ridge, against a printed one, as polynomials in the means."""
    for number, (equation, target) in enumerate(zip(derived, printed, strict=True), 1):
        sides = sp.Tuple(equation.lhs.subs(sym.ridge, 0), target)
        means = {m: sp.Symbol(f"M_{i}") for i, m in enumerate(sp.ordered(sides.atoms(E)), 1)}
        named = ", ".join(f"${name} = {sp.latex(mean)}$" for mean, name in means.items())
        left, right = sides.xreplace(means)
        yield hv.identical(left, right, f"Equation {number}, {how} and printed, with {named}")


@hv.claim(
    "dd/eq-16",
    r"For the Gaussian mixture, $\mathbb{E}(H + tV)_-^2 = \mathbb{E}(G\sqrt{1+t^2} + ts)_-^2 = "
    r"(1 + t^2 + t^2s^2) Q(z) - ts\sqrt{1+t^2} \psi(-z)$, where $z = ts/\sqrt{1+t^2}$.",
    paper=PAPER,
    source="(16)",
)
def eq_16(run: hv.Run) -> Findings:
    derived, root = for_mixture(hv.calculus.margins.SHORTFALL), sp.sqrt(1 + t**2)
    z = t * s / root
    yield hv.identical(derived, expectation(neg(G * root + t * s) ** 2, [G]).result, "First line")
    printed = (1 + t**2 + t**2 * s**2) * Q(z) - t * s * root * phi(-z)
    yield hv.identical(derived, printed, "Second line")


@hv.claim(
    "dd/eq-17-stationarity",
    "The three equations (17) say that the objective of (133) is stationary.",
    paper=PAPER,
    source="(17) and (133)",
    note=r"The $\lambda$ of (17) is $\alpha/\lambda$ in the notation of (133).",
)
def eq_17(run: hv.Run) -> Findings:
    stationarity = hv.calculus.stationarity
    ell, v = stationarity.ell, stationarity.prox(alpha * H + mu * V, lam)
    printed = [
        E(V * ell(1, v), H, V),
        alpha**2 * kappa - lam**2 * E(ell(1, v) ** 2, H, V),
        lam * E(ell(2, v) / (1 + lam * ell(2, v)), H, V) - kappa,
    ]
    *_, stationary, special_case = stationarity.general_system()
    yield from same_equations(stationary.lines, printed, "derived")
    yield from same_equations(special_case.lines, printed, "from the general fixed point")


@hv.claim(
    "dd/eq-18",
    "For the Gaussian mixture and any smooth convex loss, integration by parts turns (17) into "
    r"(18), whose means are over one variable $G_{\mu,\alpha} \sim N(\mu s, \alpha^2 + \mu^2)$.",
    paper=PAPER,
    source="(18)",
    note="The first equation of (18) uses the third of (17) as well as the first.",
)
def eq_18(run: hv.Run) -> Findings:
    stationarity = hv.calculus.stationarity
    ell, v = stationarity.ell, stationarity.prox(mu * s + sp.sqrt(alpha**2 + mu**2) * G, lam)
    printed = [
        mu * kappa + s * lam * E(ell(1, v), G),
        alpha**2 * kappa - lam**2 * E(ell(1, v) ** 2, G),
        lam * E(ell(2, v) / (1 + lam * ell(2, v)), G) - kappa,
    ]
    return same_equations(stationarity.mixture_system()[-1].lines, printed, "derived")


@hv.claim(
    "dd/eq-20",
    r"For the Gaussian mixture, $\eta(q, \rho) = \mathbb{E}(G + \rho s - 1/q)_-^2 - "
    r"(1 - \rho^2)\kappa$, and the risk is $Q(\rho s)$.",
    paper=PAPER,
    source="(20)",
)
def eq_20(run: hv.Run) -> Findings:
    printed = expectation(neg(G + rho * s - 1 / q) ** 2, [G]).result - (1 - rho**2) * kappa
    yield hv.identical(for_mixture(hv.calculus.margins.ETA), printed, "eta")
    yield hv.identical(for_mixture(hv.calculus.margins.MISTAKE), Q(rho * s), "The risk")


LOSS_DERIVATIVE = [
    hv.formula(
        "dd/loss-derivative",
        "diff(log(1 + exp(-t)), t) == -sigmoid(t)",
        where={"t": ["-inf", "inf"]},
        paper=PAPER,
        source="Section 2.4.2",
        expect="refuted",
        note=r"The text says $\ell'(t) = -f(t)$, where $-f(-t)$ is meant. The lines before (90) "
        r"likewise have $\ell'$ for $f$. No result depends on either.",
    ),
    hv.formula(
        "dd/loss-derivative-corrected",
        "diff(log(1 + exp(-t)), t) == -sigmoid(-t)",
        where={"t": ["-inf", "inf"]},
        control="diff(log(1 + exp(-t)), t) == -sigmoid(-1.000000001*t)",
        paper=PAPER,
        source="Section 2.4.2",
    ),
]
