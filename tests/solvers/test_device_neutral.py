"""The code paths of a GPU, run on the CPU.

The kernels take their torch branches, and a tensor made without naming the input's device lands
on the meta device, where using it fails.
"""

import pytest
import torch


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
