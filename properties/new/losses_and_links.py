"""The fixed point for each named loss and link, and with a ridge, against simulation."""

from collections.abc import Sequence

import hdverify as hv
from hdverify.calculus import LINKS, LOSSES
from hdverify.properties.new.agreement import Findings, agreement
from hdverify.properties.new.paper import NEW

TOLERANCE = {"risk": 0.04, "mu": 0.09, "alpha": 0.09}
CASES = [{"kappa": 0.15, "ridge": 0}, {"kappa": 1, "ridge": 0.1}]


def named(
    id: str, subject: str, model: hv.Model, loss: str, cases: Sequence[dict[str, float]]
) -> hv.Claim:
    def check(run: hv.Run, kappa: float, ridge: float) -> Findings:
        n = round(run.pick(quick=150, paper=250) / kappa**0.5)
        return agreement(run, hv.Problem(model, loss=loss, ridge=ridge), kappa, n, **TOLERANCE)

    return hv.Claim(
        id=id,
        statement=rf"For {subject}, the risk, $\mu$ and $\alpha$ tend to their predictions, "
        r"without a ridge at $\kappa = 0.15$, and at $\kappa = 1$ with the ridge 0.1"
        + (" and with none." if len(cases) > len(CASES) else "."),
        check=check,
        paper=NEW,
        kind="extension",
        cases=cases,
        note="The prediction solves the stationarity conditions of Deng et al. (133), with this "
        "loss and link in place of theirs.",
    )


CLAIMS = [
    named(
        f"new/loss-{loss}",
        f"the {loss} loss and the logistic model with $r = 2$",
        hv.Logistic(2),
        loss,
        CASES,
    )
    for loss in LOSSES
] + [
    named(
        f"new/link-{link}",
        f"the logistic loss and the {link} link, with $r = 2$ and a tenth of the labels flipped",
        hv.SingleIndex(2, link=link, flip=0.1),
        "logistic",
        [*CASES, {"kappa": 1, "ridge": 0}],
    )
    for link in LINKS
]
