"""A trial's numbers are its own. The device "cpu:0" runs the code of a GPU on the CPU."""

import numpy as np
import pytest
import torch
from scipy import stats
from torch.utils._python_dispatch import TorchDispatchMode

import hdverify as hv
from hdverify.trials import splitmix

CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="GPU"))


@pytest.mark.parametrize("device", ["cpu", "cpu:0", CUDA])
def test_only_the_chosen_trials_draw(device):
    alone = [hv.Draws(5, range(trial, trial + 1), device).normal(2, 3)[0] for trial in (4, 5, 6)]
    draws = hv.Draws(5, range(4, 7), device)
    assert draws.normal(3, among=[]).shape == (0, 3)
    with torch.inference_mode():
        first = draws.normal(3, among=[2, 0])
    assert torch.equal(first, torch.stack([alone[2][0], alone[0][0]]))
    assert torch.equal(draws.normal(3), torch.stack([alone[0][1], alone[1][0], alone[2][1]]))
    assert not draws.untouched()


def test_the_cpu_draws_with_numpy():
    rng = np.random.Generator(np.random.SFC64(np.random.SeedSequence(5, spawn_key=(3,))))
    draws = hv.Draws(5, range(2, 4), "cpu")
    assert draws.normal(4)[1].tolist() == rng.standard_normal(4).tolist()
    assert draws.uniform()[1] == rng.random()


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_the_published_outputs_of_splitmix64(device):
    """From Rosetta Code's task "Pseudo-random numbers/Splitmix64"."""
    found = splitmix.outputs(np.array([1234567]), range(5), device)
    assert [bits % 2**64 for bits in found[0].tolist()] == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
        16408922859458223821,
    ]


def test_the_extreme_bits_give_finite_normals():
    ends = splitmix.symmetric(torch.tensor([-(2**63), -1, 0, 2**63 - 1]))
    assert ends.tolist() == [-1 + 2**-52, -(2**-52), 2**-52, 1 - 2**-52]
    assert ends.erfinv()[3] * 2**0.5 == pytest.approx(stats.norm.isf(2**-53))


@pytest.mark.parametrize("device", ["cpu:0", CUDA])
def test_the_streams_of_a_gpu_are_independent_normals(device):
    draws = hv.Draws(0, range(600), device)
    X, U = draws.normal(600).cpu().numpy(), draws.uniform(600).cpu().numpy()
    other = hv.Draws(1, range(600), device).normal(600).cpu().numpy()
    assert stats.kstest(X.ravel(), "norm").pvalue > 1e-3
    assert stats.kstest(U.ravel(), "uniform").pvalue > 1e-3
    assert stats.binomtest(int((abs(X) > 3).sum()), X.size, 2 * stats.norm.sf(3)).pvalue > 1e-3
    # Dependence within or between streams would move the spectrum off the Marchenko-Pastur law.
    values = np.linalg.svdvals(np.hstack([X, other]))
    assert values[[-1, 0]] / 600**0.5 == pytest.approx([2**0.5 - 1, 2**0.5 + 1], abs=0.04)
    assert abs(np.corrcoef(X.ravel(), U.ravel())[0, 1]) < 4 / 600


def test_a_gpu_takes_as_many_operations_for_many_trials_as_for_one():
    class Counting(TorchDispatchMode):
        count = 0

        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            self.count += 1
            return operation(*args, **(kwargs or {}))

    def operations(trials):
        with Counting() as counting:
            hv.Draws(0, range(trials), "cpu:0").normal(7)
        return counting.count

    assert operations(500) == operations(1)


@pytest.mark.parametrize("device", [CUDA])
def test_a_card_draws_what_the_emulation_does(device):
    card, emulated = (hv.Draws(0, range(2), d).normal(500_000).cpu() for d in (device, "cpu:0"))
    torch.testing.assert_close(card, emulated, rtol=1e-9, atol=0)
