"""Losses, as functions of t: the margin, or in regression the residual. A line is a named loss."""

from hdverify.models.formulas import Formulas

LOSSES = Formulas(
    {
        "logistic": "log(1 + exp(-t))",
        "exponential": "exp(-t)",
        "square": "(1 - t)^2",
        "hinge": "pos(1 - t)",
        "squared-hinge": "pos(1 - t)^2",
    }
)

REGRESSION_LOSSES = Formulas(
    {"square": "t^2", "absolute": "abs(t)", "huber": "(t^2 - pos(abs(t) - 1)^2) / 2"}
)

# A constraint holds t where the loss of this name is least. The penalty is then minimised.
CONSTRAINTS = {"hard-margin": "hinge", "interpolate": "square"}


def named_losses(*, regression: bool) -> Formulas:
    return REGRESSION_LOSSES if regression else LOSSES


def require_suited(loss: str, *, regression: bool) -> None:
    """Refuse the name of a loss for labels in a regression, and the reverse."""
    name, own = CONSTRAINTS.get(loss, loss), named_losses(regression=regression)
    if name not in own and name in named_losses(regression=not regression):
        kind, use = ("classification", "regression")[:: 1 if regression else -1]
        raise ValueError(
            f"{loss!r} is a {kind} loss; for {use}, use {', '.join(own)} or a formula in the "
            f"{'residual' if regression else 'margin'} t"
        )
