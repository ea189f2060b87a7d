"""The code paths of a GPU, run on the CPU.

The kernels take their torch branches, and a tensor made without naming the input's device lands
on the meta device, where using it fails.
"""

import pytest
import torch

from hdverify.solvers import minimize_loss


@pytest.mark.parametrize("shape", [(3, 150, 50), (6, 120, 53), (3, 50, 120)])
def test_the_torch_branches_agree_with_the_cpu_ones(any_fit, draw, shape, monkeypatch):
    X, y = map(torch.from_numpy, draw(*shape))
    usual = any_fit(X, y)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    with torch.device("meta"):
        neutral = any_fit(X, y)
    assert neutral.status.tolist() == usual.status.tolist()
    torch.testing.assert_close(
        neutral.objective[usual.solved], usual.objective[usual.solved], rtol=2e-6, atol=1e-9
    )


@pytest.mark.parametrize("loss", ["huber", "absolute", "interpolate"])
@pytest.mark.parametrize("lasso", [0, 1e-4])
def test_so_they_do_for_a_weighted_regression(draw, loss, lasso, monkeypatch):
    X, y = map(torch.from_numpy, draw(2, 30, 50))
    options = {"lasso": lasso, "intercept": True, "sample_weights": X[..., 0].clamp(min=0)}
    usual = minimize_loss(X, 100 * y, loss, regression=True, **options)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    with torch.device("meta"):
        neutral = minimize_loss(X, 100 * y, loss, regression=True, **options)
    assert usual.solved.all() and neutral.solved.all()
    torch.testing.assert_close(neutral.weights, usual.weights, rtol=1e-6, atol=1e-6)
