"""Choosing a card and sharing its memory, with torch's answers about the card mocked."""

import numpy as np
import pytest
import torch

import hdverify as hv
from hdverify.cli import session
from hdverify.solvers.core import memory
from hdverify.solvers.core.batching import solve_in_groups
from hdverify.trials import runner
from hdverify.trials.chunks import Chunk

GIB = 2**30
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture
def card(monkeypatch, tmp_path):
    """Plug in a card with this many GiB free, whose kernels run or fail."""
    ones = torch.ones

    def plug(free=80, working=True):
        def kernel(*shape, device=None, **options):
            if device == "cuda" and not working:
                raise torch.AcceleratorError(f"{NO_KERNEL}\nFor debugging consider ...")
            return ones(*shape, **options)

        monkeypatch.setattr(runner, "_DRIVERS", [tmp_path])
        monkeypatch.setattr(torch, "ones", kernel)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (int(free * GIB), 80 * GIB))
        for name in "memory_reserved", "memory_allocated":
            monkeypatch.setattr(torch.cuda, name, lambda *_: 0)

    return plug


def test_a_card_is_trusted_only_once_a_kernel_has_run(card, cli):
    card()
    assert hv.Runner(device="auto").device == "cuda"
    card(working=False)
    assert hv.Runner(device="auto").device == "cpu"
    with pytest.raises(ValueError, match=f"cannot run on this GPU: {NO_KERNEL}$"):
        hv.Runner(device="cuda")
    assert cli("simulate", "-r", 1, "--device", "cuda").status == 2


@pytest.mark.parametrize(
    ("free", "asked", "jobs", "share"),
    [(80, None, 8, 5), (3.4, None, 2, 0.85), (1, None, 1, 1), (4, 4, 4, 0.5), (80, 1, 1, 80)],
)
def test_processes_divide_the_card(card, monkeypatch, free, asked, jobs, share):
    card(free)
    monkeypatch.setattr(session, "default_jobs", lambda: 8)
    with session.Session(session.Plan(jobs=asked)) as first:
        pool = first.run.runner.pool
        assert 1 + (pool._max_workers if pool else 0) == jobs
        assert memory.spare_memory("cuda") == pytest.approx(share * GIB)
        memory.require_memory(0.99 * free * GIB, "cuda", "one trial")
    assert memory.spare_memory("cuda") == pytest.approx(free * GIB)
    if pool:
        theirs = pool._prepare.args[0]
        with session.Session(theirs) as worker:
            assert not worker.run.runner.pool
            assert memory.spare_memory("cuda") == pytest.approx(share * GIB)
        card(working=False)  # such a worker must not put the CPU's numbers among the GPU's
        with pytest.raises(ValueError, match="cannot run"), session.Session(theirs):
            pass


def test_groups_shrink_to_the_free_memory(monkeypatch):
    """A GiB of data on a card with 3.4 GiB free, scaled down by 1,024."""
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    X, y = torch.ones(128, 32, 32, dtype=torch.float64), torch.ones(128, 32)

    def sizes(free):
        monkeypatch.setattr(memory, "free_memory", lambda _: free)
        seen = []

        def solve(group):
            seen.append(len(group.Z))
            return hv.solvers.Fit(group.Z[:, 0], *[group.scale[:, 0]] * 4)

        assert len(solve_in_groups(X, y, solve).weights) == 128
        return seen

    assert sizes(GIB) == [128]
    assert 8 <= max(sizes(3.4 * 2**20)) < 128
    with pytest.raises(ValueError, match="needs about"):
        sizes(50_000)


@pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=needs_gpu)])
def test_a_chunk_that_does_not_fit_gives_the_same_numbers_in_pieces(monkeypatch, device):
    @hv.batched(floats=lambda: 100)
    def experiment(draws):
        return {"x": draws.normal(100), "together": np.full(len(draws), len(draws))}

    chunk = Chunk(experiment, {}, 0, range(5, 16), device)
    whole = chunk.compute()
    monkeypatch.setattr(memory, "free_memory", lambda _: 10_000)
    pieces = chunk.compute()
    assert (whole["together"].min(), pieces["together"].max()) == (11, 3)
    assert np.array_equal(whole["x"], pieces["x"])


@needs_gpu
def test_two_processes_on_a_real_card_agree_with_one():
    found = []
    for jobs in 1, 2:
        with session.Session(session.Plan(jobs=jobs)) as own:
            assert own.run.runner.device == "cuda"
            found.append(own.run.simulate(hv.Logistic(r=1), [0.1, 1, 2], n=100, trials=5000).mu)
    np.testing.assert_allclose(*found, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_a_lazy_fit_on_the_device_is_that_of_its_matrix(device, loss):
    population = hv.Population(hv.GaussianMixture(1), n=200, p=300)
    X, y = population.draw(hv.Draws(0, range(3), device), lazy=True)
    fit = hv.solvers.minimize_loss(X, y, loss, ridge=0.5, intercept=True)
    exact = hv.solvers.minimize_loss(X.dense(), y, loss, ridge=0.5, intercept=True)
    assert fit.solved.all() and fit.weights.device == y.device
    torch.testing.assert_close(fit.weights, exact.weights, rtol=1e-5, atol=1e-7)
