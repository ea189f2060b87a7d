"""Linear regression with each named loss, and the interpolant of least norm."""

import hdverify as hv
from hdverify.properties.new.agreement import Findings, agreement, tied
from hdverify.properties.new.paper import extension


def regression(loss: str) -> hv.Claim:
    @extension(
        f"new/regression-{loss}",
        f"For linear regression with $r = 3$ and the offset 2, the fit with the {loss} loss and an "
        r"intercept, with or without a ridge, has a risk, $\mu$, $\alpha$ and intercept that tend "
        "to their predictions.",
        over={"noise": hv.reals(1, 2), "kappa": hv.reals(0.25, 0.5), "ridge": hv.reals(0, 0.5)},
        examples=3,
        note="At this noise, many residuals fall on each piece of Huber's loss. Without a ridge, "
        r"the error diverges at $\kappa = 1$.",
    )
    def check(run: hv.Run, noise: float, kappa: float, ridge: float) -> Findings:
        model = hv.LinearRegression(3, noise=noise, offset=2)
        problem = hv.Problem(model, loss=loss, ridge=ridge, intercept=True)
        return agreement(run, problem, kappa, 128, risk=0.07, mu=0.05, alpha=0.08, intercept=0.07)

    return check


CLAIMS = [regression(loss) for loss in ("square", "absolute", "huber")]


@extension(
    "new/least-norm",
    r"For linear regression with $r = 2$ and noise $\sigma$, past $\kappa = 1$, the interpolant of "
    r"least norm has the predicted excess risk $r^2 (1 - 1/\kappa) + \sigma^2 / (\kappa - 1)$. Its "
    r"excess risk, $\mu$ and norm tend to their predictions.",
    over={"noise": hv.reals(0, 1), "kappa": hv.reals(1.5, 4)},
    examples=3,
    note=r"The domain keeps away from the pole at $\kappa = 1$.",
)
def least_norm(run: hv.Run, noise: float, kappa: float) -> Findings:
    problem = hv.Problem(hv.LinearRegression(2, noise=noise))
    formula = 2**2 * (1 - 1 / kappa) + noise**2 / (kappa - 1)
    yield tied(hv.predict(problem, kappa).excess_risk, formula, "Predicted excess risk and formula")
    yield from agreement(run, problem, kappa, 96, excess_risk=0.07, mu=0.07, q=0.06)


@extension(
    "new/simulated-fits",
    r"In noiseless linear regression with $r = 2$, $\kappa = 1/2$ and the ridge $1/2$, each "
    r"simulated fit has the training error $(r \mu - \|w\|_2^2) / 4$. This is for 8 fits at "
    r"$n = 400$, to $10^{-8}$ with the matrix drawn, and to $10^{-3}$ without it.",
    cases=[{"method": "dense"}, {"method": "lazy"}],
    note="That is the objective's slope from $w$ towards the signal, set to zero. So it fails for "
    "a fit that stops early.",
)
def simulated_fits(run: hv.Run, method: str) -> hv.Evidence:
    model = hv.LinearRegression(2, noise=0)
    fits = run.simulate(model, 0.5, n=400, trials=8, ridge=0.5, method=method)
    formula, accuracy = (2 * fits.mu - fits.q**2) / 4, 1e-3 if method == "lazy" else 1e-8
    return tied(
        fits.training_error, formula, f"Training error of {method} fits, and formula", accuracy
    )
