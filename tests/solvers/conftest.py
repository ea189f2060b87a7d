from functools import partial

import numpy as np
import pytest

from hdverify import solvers
from hdverify.solvers.max_margin import separability, svm

FITS = {
    "logistic_ml": solvers.logistic_ml,
    "ridge_logistic": partial(solvers.minimize_loss, loss=solvers.LogisticLoss(), ridge=0.1),
    "ridge_hinge": partial(solvers.minimize_loss, loss=solvers.HingeLoss(), ridge=0.1),
    "l1_logistic": partial(solvers.minimize_loss, loss="logistic", lasso=0.1, intercept=True),
    "weighted_net_hinge": partial(
        solvers.minimize_loss, loss="hinge", ridge=0.1, lasso=0.1, class_weights=(2.1, 1)
    ),
    "l1_margin": partial(solvers.minimize_loss, loss="hard-margin", lasso=1),
    "interpolant": partial(solvers.minimize_loss, loss="interpolate", intercept=True),
    "offset_margin": partial(solvers.hard_margin_svm, intercept=True),
    "gradient_descent": partial(solvers.gradient_descent, steps=20),
    "hard_margin_svm": solvers.hard_margin_svm,
    "l1_svm": partial(solvers.l1_svm, radius=1.5),
    "l1l2_svm": partial(solvers.l1l2_svm, radius=1.5),
    "l2_svm": partial(solvers.l2_svm, radius=1.5),
    "one_bit_cs": partial(solvers.one_bit_cs, radius=1.5),
}


@pytest.fixture(params=FITS, scope="session")
def any_fit(request):
    """Each solver that returns a Fit, as a function of X and y."""
    return FITS[request.param]


@pytest.fixture(scope="session")
def draw():
    """Gaussian features with logistic labels. At r = 1 the threshold is near p = 0.44 n."""

    def draw(*shape, r=1.0, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal(shape)
        return X, np.sign(r * X[..., 0] + rng.logistic(size=shape[:-1]))

    return draw


@pytest.fixture(params=["least distance", "batched"], scope="module")
def either_method(request):
    """Small instances as they are usually solved, and by the methods for large ones."""
    with pytest.MonkeyPatch.context() as patch:
        for module in (separability, svm) if request.param == "batched" else ():
            patch.setattr(module, "is_small", lambda *_, **__: False)
        yield
