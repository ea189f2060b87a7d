"""Section 4.3: on which side of the threshold the risk is least."""

from functools import cache
from typing import Any

import hdverify as hv
from hdverify.properties.dd.paper import CAPTIONS, ERROR, PAPER, Findings, build
from hdverify.properties.dd.risk_curves import END, GRID, branch

SEARCH = r"Checked on the predicted curve, by a search of each side for $\kappa$ in $[0.01, 3]$."


def lower_above(model: hv.Model) -> hv.Evidence:
    above, below = branch(model, "svm").min(), branch(model, "ml").min()
    return hv.less(above, below, "The least risk above the threshold, and below it", error=ERROR)


@cache
def optima(model: hv.Model) -> dict[str, hv.Optimum]:
    star = hv.threshold(model)
    return {
        "below": hv.optimum(model, 0.01, 0.99 * star),
        "above": hv.optimum(model, 1.01 * star, END),
    }


def best_lies(side: str, model: hv.Model) -> hv.Evidence:
    best, other = optima(model)[side], optima(model)["above" if side == "below" else "below"]
    label = (
        rf"The least risk {side} the threshold, at $\kappa = {best.kappa:.3f}$, and on the other "
        f"side, at {other.kappa:.3f}"
    )
    return hv.less(best.risk, other.risk, label, error=ERROR)


@hv.claim(
    "dd/optimum-fig-1",
    rf"In the setting of Figure 1, the best $\kappa$ lies above the threshold. {GRID}",
    paper=PAPER,
    source="Figure 1",
    cases=[{"model": "logistic", "r": r, "gamma": 2} for r in (5, 10, 25)],
    note="The text does not give the figure's three values of $r$, so these are ours. The "
    "statement needs a strong signal: near $r = 2$ the two minima are about level.",
)
def optimum_fig_1(run: hv.Run, **setting: Any) -> hv.Evidence:
    return lower_above(build(**setting))


@hv.claim(
    "dd/optimum-linear",
    rf"In the settings of Figures 2 and 4, the best $\kappa$ lies above the threshold. {GRID}",
    paper=PAPER,
    source="Section 4.3",
    cases=CAPTIONS[2] + CAPTIONS[4],
)
def optimum_linear(run: hv.Run, **setting: Any) -> hv.Evidence:
    return lower_above(build(**setting))


@hv.claim(
    "dd/optimum-fig-3",
    r"With the parameters in the caption of Figure 3, $r = 10$ and $\gamma = 5$, the best $\kappa$ "
    f"lies below the threshold. {SEARCH}",
    paper=PAPER,
    source="Section 4.3",
    cases=CAPTIONS[3][-1:],
    expect="refuted",
    fault="misprint",
    note="The text cites Figures 3 and 5 as examples, and only Figure 5 is one by our curves. We "
    "compute them from the captions' parameters and Propositions 3.2 and 3.3, and did not have "
    "the plots. So we cannot tell whether the slip is in the reference or in the caption: with "
    r"$r = 2$ in place of 10 the remark holds. Its point, that the best $\kappa$ can lie below the "
    "threshold, stands.",
)
def optimum_fig_3(run: hv.Run, **setting: Any) -> hv.Evidence:
    return best_lies("below", build(**setting))


@hv.claim(
    "dd/optimum-fig-3-corrected",
    r"For the logistic model with $\gamma = 5$, the best $\kappa$ lies above the threshold if "
    f"$r = 10$, and below it if $r = 2$. {SEARCH} A simulation confirms the order at $r = 10$.",
    paper=PAPER,
    source="Section 4.3",
)
def corrected_fig_3(run: hv.Run) -> Findings:
    strong, weak = build("logistic", 10, gamma=5), build("logistic", 2, gamma=5)
    yield best_lies("above", strong)
    yield best_lies("below", weak)
    below, above = map(hv.mean, run.simulate(strong, [0.245, 0.54], n=400, trials=64).risk)
    yield hv.less(
        above, below, r"Simulated at $n = 400$: the risk at $\kappa = 0.54$, and at 0.245"
    )


@hv.claim(
    "dd/optimum-fig-5",
    r"With the parameters in the caption of Figure 5, $r = 1$ and $\gamma = 5$, the best $\kappa$ "
    f"lies below the threshold. {SEARCH}",
    paper=PAPER,
    source="Section 4.3",
    cases=CAPTIONS[5][-1:],
)
def optimum_fig_5(run: hv.Run, **setting: Any) -> hv.Evidence:
    return best_lies("below", build(**setting))


optimum_fig_5_svm = hv.formula(
    "dd/optimum-fig-5-svm",
    "Q(rho*s) > 0.285",
    where={"kappa": [0.3, 3], "rho": [-1, 1], "c": ["-inf", 1]},
    let={"s": "sqrt(1 - (1 + kappa)^(-5))"},
    normal=["G"],
    assume=["E[neg(G + c)^2] <= (1 - rho^2)*kappa", "s*E[neg(G + c)] + rho*kappa == 0"],
    words=r"In Figure 5 with $\gamma = 5$, the SVM's risk exceeds 0.285 wherever (20) is at most 0 "
    r"and stationary in $\rho$. With $c = \rho s - 1/q$:",
    paper=PAPER,
    source="Section 4.3",
    kind="extension",
    expect="proved",
    note=r"Both conditions hold at $(q^\star, \rho^\star)$, and the threshold is 0.315. So this "
    "bounds the second descent from below. The least risk on the other side, 0.280, rests on a "
    "numerical solution of (18).",
)
