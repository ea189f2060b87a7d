import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import expit

from hdverify.solvers import Status, gradient_descent, hard_margin_svm, logistic_ml


@pytest.mark.parametrize("step", ["fixed", "normalised"])
@pytest.mark.parametrize("step_size", [None, 0.01])
def test_the_path_follows_the_definition(draw, step, step_size):
    X, y = draw(12, 5)
    Z = 7 * X * y[:, None]
    default = {"fixed": 48 / np.linalg.norm(Z, 2) ** 2, "normalised": 1 / (Z**2).sum(1).max()}
    path = [np.zeros(5)]
    for _ in range(6):
        t = Z @ path[-1]
        divisor = np.logaddexp(0, -t).mean() if step == "normalised" else 1
        path.append(path[-1] + (step_size or default[step]) / divisor * expit(-t) @ Z / 12)
    fit = gradient_descent(7 * X, y, steps=6, step=step, step_size=step_size, record=[3, 0, 6, 3])
    assert_allclose(fit.path, np.array(path)[[3, 0, 6, 3]], rtol=1e-12)
    assert_allclose(fit.weights, path[-1], rtol=1e-12)
    assert not fit.solved


def test_it_is_solved_once_it_reaches_the_ml_estimate(draw):
    X, y = draw(2, 2, 80, 5)
    fit = gradient_descent(X, y, steps=400)
    assert fit.solved.all() and fit.path.shape == (2, 2, 0, 5)
    assert_allclose(fit.weights, logistic_ml(X, y).weights, atol=1e-6)


def test_normalised_steps_near_the_max_margin_direction_sooner(draw):
    X, y = draw(3, 20, 40)
    target = hard_margin_svm(X, y).weights
    distances = {}
    for step in "fixed", "normalised":
        fit = gradient_descent(X, y, steps=3000, step=step)
        assert (fit.status == Status.SEPARABLE).all()
        cosine = torch.cosine_similarity(fit.weights, target)
        assert (1 - cosine**2 <= fit.gap).all()
        distances[step] = (2 - 2 * cosine).sqrt()
    assert (distances["normalised"] < distances["fixed"] / 2).all()


@pytest.mark.parametrize("p", [2, 30])
def test_the_default_normalised_step_lowers_the_loss(draw, p):
    X, y = draw(20, p)
    path = gradient_descent(X, y, steps=30, step="normalised", record=range(31)).path.numpy()
    assert (np.diff(np.logaddexp(0, -y * (path @ X.T)).mean(1)) < 0).all()


def test_normalised_steps_go_on_after_the_loss_underflows():
    fit = gradient_descent([[1.0]], [1], steps=1000, step="normalised", record=[999, 1000])
    assert fit.path.diff(dim=0).item() == pytest.approx(1) and fit.weights.item() > 900


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"steps": -1}, "steps"),
        ({"steps": 2.5}, "steps"),
        ({"steps": 1, "step": "adam"}, "'fixed' or 'normalised'"),
        ({"steps": 1, "step_size": 0}, "step_size"),
        ({"steps": 1, "record": [2]}, "iterate 2"),
        ({"steps": 1, "record": [-1]}, "record"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        gradient_descent([[1]], [1], **options)
