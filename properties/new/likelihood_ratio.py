"""Sur and Candès (2019): in high dimensions, the likelihood ratio is a rescaled chi-square."""

from typing import TYPE_CHECKING

import hdverify as hv
from hdverify.properties.new.agreement import ALLOWANCE, predicted
from hdverify.properties.new.paper import extension

if TYPE_CHECKING:
    from torch import Tensor

GAMMA, KAPPA, TESTED = 5**0.5, 0.1, 4


@hv.batched(floats=lambda n, p: n * p)
def twice_the_log_ratio(draws: hv.Draws, n: int, p: int) -> "Tensor":
    """For the hypothesis that the last coordinates are null, as they are."""
    X, y = hv.draw_data(draws, hv.Logistic(GAMMA), n=n, p=p)
    full, null = (hv.solvers.logistic_ml(X[..., :kept], y) for kept in (p, p - TESTED))
    return 2 * n * (least_loss(null) - least_loss(full))


def least_loss(fit: "hv.solvers.Fit") -> "Tensor":
    """On separable data, the likelihood has the supremum 1."""
    loss = fit.objective.where(fit.solved, float("nan"))
    return loss.where(fit.status != hv.solvers.Status.SEPARABLE, 0)


@extension(
    "new/likelihood-ratio",
    r"In logistic regression with $p/n \to \kappa$, twice the log-likelihood ratio for $k$ null "
    r"coordinates tends in law to $(\kappa \sigma_*^2 / \lambda_*) \chi^2_k$, as Sur and Candès "
    r"(2019) prove. This is checked at $\kappa = 0.1$, $\gamma^2 = 5$ and $k = 4$.",
    controls=[hv.Control("the factor 1, which Wilks's theorem gives for a fixed $p$", wilks=True)],
    note=r"The factor is 1.166 there. Their $\kappa \sigma_*^2$ is the prediction's $\alpha^2$. "
    "Wilks's theorem is about a fixed $p$, and this does not contradict it.",
)
def likelihood_ratio(run: hv.Run, wilks: bool = False) -> hv.Evidence:
    from scipy import stats

    limits = predicted(hv.Logistic(GAMMA), KAPPA)
    law = stats.chi2(TESTED, scale=1 if wilks else limits.alpha**2 / limits.lam)
    n, trials, tolerance = run.pick(quick=(200, 2000, 0.06), paper=(280, 8000, 0.03))
    n, allowance = run.size(n), ALLOWANCE * tolerance
    ratios = run.sample(twice_the_log_ratio, trials=trials, n=n, p=round(KAPPA * n))
    label = "Twice the log-likelihood ratio, and the rescaled chi-square"
    return hv.tends_in_law(
        ratios, law, label, n=n, tolerance=tolerance, allowance=allowance, rate=1
    )
