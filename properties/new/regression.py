"""Linear regression with each named loss, and the interpolant of least norm."""

import hdverify as hv
from hdverify.properties.new.agreement import Findings, agreement
from hdverify.properties.new.paper import extension


def regression(loss: str) -> hv.Claim:
    @extension(
        f"new/regression-{loss}",
        rf"For linear regression with the {loss} loss and an intercept, with or without a ridge, "
        r"the risk, $\mu$, $\alpha$ and the intercept tend to their predictions.",
        over={"noise": hv.reals(1, 2), "kappa": hv.reals(0.25, 0.5), "ridge": hv.reals(0, 0.5)},
        examples=3,
        note="With r = 3 and an offset of 2. At this noise, many residuals fall on each piece of "
        r"Huber's loss. Without a ridge, the error diverges at $\kappa = 1$.",
    )
    def check(run: hv.Run, noise: float, kappa: float, ridge: float) -> Findings:
        model = hv.LinearRegression(3, noise=noise, offset=2)
        problem = hv.Problem(model, loss=loss, ridge=ridge, intercept=True)
        return agreement(run, problem, kappa, 128, risk=0.07, mu=0.05, alpha=0.08, intercept=0.07)

    return check


CLAIMS = [regression(loss) for loss in ("square", "absolute", "huber")]


@extension(
    "new/least-norm",
    r"Past $\kappa = 1$, least squares gives the interpolant of least norm. Its predicted excess "
    r"risk is $r^2 (1 - 1/\kappa) + \sigma^2 / (\kappa - 1)$ for noise $\sigma$, and its excess "
    r"risk, $\mu$ and norm tend to their predictions.",
    over={"noise": hv.reals(0, 1), "kappa": hv.reals(1.5, 4)},
    examples=3,
    note=r"With r = 2. The domain keeps away from the pole at $\kappa = 1$.",
)
def least_norm(run: hv.Run, noise: float, kappa: float) -> Findings:
    problem = hv.Problem(hv.LinearRegression(2, noise=noise))
    formula = 2**2 * (1 - 1 / kappa) + noise**2 / (kappa - 1)
    yield hv.equal(hv.predict(problem, kappa).excess_risk, formula, "formula", error=1e-8 * formula)
    yield from agreement(run, problem, kappa, 96, excess_risk=0.07, mu=0.07, q=0.06)
