"""Appendix C: the auxiliary problem of the SVM, and its limit."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.dd.paper import NONNEGATIVE, PAPER, Findings, build

if TYPE_CHECKING:
    from torch import Tensor

MODEL = hv.Logistic(2)
GRID = [(alpha, mu) for alpha in (0.1, 0.5, 1, 2) for mu in (-2, -1, 0, 1, 2)]

step_64 = hv.formula(
    "dd/step-64",
    "Gamma*pos(a - b) <= minimum(maximum(theta*(a + b*c), theta, 0, Gamma), c, -1, 1) "
    "<= Gamma*pos(a - b)",
    words=r"The use of Lemma G.1 that turns (63) into (64). Here $a$ is the norm of the negative "
    r"part, $b = \alpha \lVert h \rVert/\sqrt{n}$, and $c$ is the cosine of $\tilde\beta$ and $h$:",
    where={"a": NONNEGATIVE, "b": NONNEGATIVE, "Gamma": NONNEGATIVE},
    paper=PAPER,
    source="(63) and (64)",
    kind="step",
)


def l_n(alpha: Any, mu: Any, g: Tensor, v: Tensor, h_norm: Tensor) -> Tensor:
    """L_n of Appendix C.1, one value a trial. v holds the y_i w_i."""
    shortfall = (alpha * g + mu * v - 1).clamp(max=0).norm(dim=-1, keepdim=True)
    return (shortfall - alpha * h_norm) / math.sqrt(g.shape[-1])


def auxiliary_data(draws: hv.Draws, n: int, p: int) -> tuple[Tensor, Tensor, Tensor]:
    X, y = hv.draw_data(draws, MODEL, n=n, p=1)
    return draws.normal(n), y * X[..., 0], draws.normal(p - 1).norm(dim=1, keepdim=True)


def l_bar(V: hv.MarginLaw, kappa: float, alpha: float, mu: float) -> float:
    """(65)."""
    x, weights, _, _ = V.projected(mu, alpha, breaks=[1])
    return math.sqrt(weights @ np.minimum(x - 1, 0) ** 2) - alpha * math.sqrt(kappa)


@hv.batched(floats=lambda n, p: 5 * n + p)
def on_grid(draws: hv.Draws, n: int, p: int) -> Tensor:
    import torch

    data = auxiliary_data(draws, n, p)
    return torch.cat([l_n(alpha, mu, *data) for alpha, mu in GRID], dim=1)


@hv.claim(
    "dd/eq-66",
    r"$L_n$ approaches $\bar L$ on a grid of 20 points $(\alpha, \mu)$ in $[0.1, 2] \times "
    r"[-2, 2]$, for the logistic model with $s = r = 2$ and $\kappa = 1/2$: the median of the "
    r"largest distance is smaller at $n = 16000$ than at $n = 1000$, and below 0.05.",
    paper=PAPER,
    source="(66)",
    controls=[hv.Control("kappa 10% too large", factor=1.1)],
)
def eq_66(run: hv.Run, factor: float = 1) -> Findings:
    V, kappa = hv.MarginLaw(MODEL, 2), 0.5
    limits = np.array([l_bar(V, factor * kappa, alpha, mu) for alpha, mu in GRID])
    small, large = (
        hv.median(
            np.abs(run.sample(on_grid, trials=64, n=n, p=round(kappa * n)) - limits).max(axis=1)
        )
        for n in (run.size(1000), run.size(16000))
    )
    yield hv.less(large, small, "The largest distance at the larger $n$, and at the smaller")
    yield hv.less(large, 0.05, "The largest distance at the larger $n$, and its bound")


@hv.claim(
    "dd/lemma-c1",
    r"Above the threshold, the least $\alpha^2 + \mu^2$ with $\bar L(\alpha, \mu) \le 0$ is "
    r"$(q^\star)^2$. Checked for the logistic model with $s = r$.",
    paper=PAPER,
    source="Lemma C.1",
    over={"r": hv.reals(0.1, 20), "ratio": hv.reals(1.1, 40)},
    examples=12,
    note=r"The left side is found by a general constrained optimiser. Here ratio is "
    r"$\kappa/\kappa_\star$.",
)
def lemma_c1(run: hv.Run, r: float, ratio: float) -> hv.Evidence:
    model = build("logistic", r)
    V, kappa = hv.MarginLaw(model, r), ratio * hv.threshold(model)
    q = float(hv.predict(model, kappa).q)
    found = scipy.optimize.minimize(  # in units of q, from a point that is not the solution
        lambda x: x @ x,
        [1.5, 1.5],
        method="SLSQP",
        bounds=[(1e-3, None), (None, None)],
        constraints={"type": "ineq", "fun": lambda x: -l_bar(V, kappa, *(q * x))},
        options={"ftol": 1e-9},
    )
    if not found.success:
        return hv.undecided(f"The optimiser stopped: {found.message}")
    return hv.equal(
        q**2 * found.fun,
        q**2,
        r"The least $\alpha^2 + \mu^2$, and $(q^\star)^2$",
        error=1e-6 * q**2,
    )


SUBSTITUTION: dict[str, Any] = {
    "statement": "sqrt(1 + t^2) == 1/sqrt(1 - rho^2)",
    "words": r"The substitution of $t$ for $\rho$ gives the Gaussian variable the coefficient that "
    "it has in (16):",
    "where": {"rho": [-1, 1]},
    "assume": ["rho^2 < 1"],
    "paper": PAPER,
    "source": "End of Appendix C.4",
    "kind": "step",
}

step_c4 = hv.formula(
    "dd/step-c4",
    let={"t": "rho/(1 - rho^2)"},
    expect="refuted",
    fault="misprint",
    note="The substitution lacks a square root. The line that it leads to, and (16), are right.",
    **SUBSTITUTION,
)

corrected_c4 = hv.formula("dd/step-c4-corrected", let={"t": "rho/sqrt(1 - rho^2)"}, **SUBSTITUTION)
