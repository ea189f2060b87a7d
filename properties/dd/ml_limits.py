"""Section 3.3.1: the limits of the ML estimate, below the threshold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

import hdverify as hv
from hdverify.calculus import E
from hdverify.calculus import symbols as sym
from hdverify.properties.dd.limits import METHOD, distance_shrinks, limits_hold
from hdverify.properties.dd.paper import BELOW, CAPTIONS, PAPER, Findings, build
from hdverify.properties.dd.printed import MASSES, NODES, Setting, f, prox

G, H, V, s, kappa, mu, alpha, lam = (
    sym.G,
    sym.H,
    sym.V,
    sym.s,
    sym.kappa,
    sym.mu,
    sym.alpha,
    sym.lam,
)
CASES = [{**CAPTIONS[figure][2], "kappa": 0.1} for figure in (3, 5)]


@hv.claim(
    "dd/prop-3.2",
    r"For $\kappa \lt \kappa_\star$, let $(\mu, \alpha, \lambda)$ solve (17). The ML estimate's "
    r"risk tends to $P(\mu V + \alpha H \lt 0)$, and its cosine to $s\mu/(r\sqrt{\mu^2 + "
    r"\alpha^2})$. Its norm tends to $\sqrt{\mu^2 + \alpha^2}$, as the proof adds.",
    paper=PAPER,
    source="Proposition 3.2",
    kind="result",
    cases=CASES,
    note=METHOD,
)
def prop_3_2(run: hv.Run, **setting: Any) -> Findings:
    n, trials = run.pick(quick=(4000, 384), paper=(16000, 1024))
    return limits_hold(run, run.size(n), trials, **setting)


@hv.claim(
    "dd/prop-3.2-finite-size",
    r"The median distance of the ML estimate's $(\mu, \alpha)$ from its limit shrinks as $n$ goes "
    "from 40 to 160 and 640.",
    paper=PAPER,
    source="Proposition 3.2",
    cases=CASES,
)
def finite_size(run: hv.Run, **setting: Any) -> Findings:
    return distance_shrinks(run, (40, 160, 640), **setting)


@hv.claim(
    "dd/eq-17",
    r"The library's prox is the paper's, and its $(\mu, \alpha, \lambda)$ solves (17). With "
    r"$\ell'$ and $\ell''$ at $\mathrm{prox}(\alpha H + \mu V; \lambda)$, that is "
    r"$\mathbb{E}[V\ell'] = 0$, $\lambda^2\mathbb{E}[\ell'^2] = \alpha^2\kappa$ and "
    r"$\lambda\mathbb{E}[\ell''/(1 + \lambda\ell'')] = \kappa$.",
    paper=PAPER,
    source="(17)",
    cases=BELOW,
)
def eq_17(run: hv.Run, kappa: float, **setting: Any) -> Findings:
    fit, (V, masses) = hv.predict(build(**setting), kappa), Setting(kappa=kappa, **setting).V
    mu, alpha, lam = float(fit.mu), float(fit.alpha), float(fit.lam)
    label = "The library's prox, and the paper's"
    yield hv.equal(hv.prox(NODES[::40], lam), prox(NODES[::40], lam), label, error=1e-9)
    v = prox(np.add.outer(mu * V, alpha * NODES), lam)
    slope, curvature = -f(-v), f(v) * f(-v)
    sides = {
        "first": (masses * V @ slope @ MASSES, 0),
        "second": (lam**2 * masses @ slope**2 @ MASSES, alpha**2 * kappa),
        "third": (lam * masses @ (curvature / (1 + lam * curvature)) @ MASSES, kappa),
    }
    for name, (left, right) in sides.items():
        yield hv.equal(left, right, f"The sides of the {name} equation", error=1e-8)


def same_equations(derived: Sequence[sp.Eq], printed: Sequence[sp.Expr], how: str) -> Findings:
    """Each derived equation, at no ridge, against a printed one, as polynomials in the means."""
    for number, (equation, target) in enumerate(zip(derived, printed, strict=True), 1):
        sides = sp.Tuple(equation.lhs.subs(sym.ridge, 0), target)
        means = {m: sp.Symbol(f"M_{i}") for i, m in enumerate(sp.ordered(sides.atoms(E)), 1)}
        named = ", ".join(f"${name} = {sp.latex(mean)}$" for mean, name in means.items())
        left, right = sides.xreplace(means)
        yield hv.identical(left, right, f"Equation {number}, {how} and printed, with {named}")


@hv.claim(
    "dd/eq-17-stationarity",
    "The three equations (17) say that the objective of (133) is stationary.",
    paper=PAPER,
    source="(17) and (133)",
    note=r"The $\lambda$ of (17) is $\alpha/\lambda$ in the notation of (133).",
)
def eq_17_stationarity(run: hv.Run) -> Findings:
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
    "dd/eq-18-iteration",
    r"A fixed-point iteration on (18) converges. From $\mu = \alpha = \lambda = 1$, 300 steps "
    "reach the library's solution of (17), in the settings of Figures 4 and 5.",
    paper=PAPER,
    source="After (18)",
    cases=[{**setting, "kappa": 0.2} for setting in CAPTIONS[4] + CAPTIONS[5]],
    note=r"The paper does not spell out its iteration. Ours takes $\mu$, $\alpha$ and $\lambda$ "
    "from the first, second and third equation. We do not test the remark that (17) would not do.",
)
def eq_18_iteration(run: hv.Run, kappa: float, **setting: Any) -> hv.Evidence:
    s, mu, alpha, lam = Setting(kappa=kappa, **setting).s, 1.0, 1.0, 1.0
    for _ in range(300):
        v = prox(mu * s + np.hypot(alpha, mu) * NODES, lam)
        slope, curvature = -f(-v), f(v) * f(-v)
        mu = -s * MASSES @ (lam * slope) / kappa
        alpha = np.sqrt(MASSES @ (lam * slope) ** 2 / kappa)
        lam = kappa / (MASSES @ (curvature / (1 + lam * curvature)))
    fit = hv.predict(build(**setting), kappa)
    label = r"The last $(\mu, \alpha, \lambda)$, and the library's"
    return hv.equal([mu, alpha, lam], [fit.mu, fit.alpha, fit.lam], label, error=1e-6)


@hv.claim(
    "dd/gm-prior",
    "For the Gaussian mixture, the risk does not depend on the prior of the classes: it tends to "
    "the limit for equal classes. Checked at $s = r = 1$, on both sides of the threshold.",
    paper=PAPER,
    source="After (18)",
    cases=[{"prior": prior, "kappa": kappa} for prior in (0.02, 0.9) for kappa in (0.1, 1)],
)
def gm_prior(run: hv.Run, prior: float, kappa: float) -> hv.Evidence:
    n, limit = run.size(200), hv.predict(hv.GaussianMixture(1), kappa).risk
    risk = hv.median(run.simulate(hv.GaussianMixture(1, prior=prior), kappa, n=n, trials=64).risk)
    return hv.tends_to(risk, limit, "The risk", n=n, tolerance=0.06, allowance=0.02, rate=1)
