"""A trial's numbers are its own, whichever other trials draw."""

import torch

import hdverify as hv


def test_only_the_chosen_trials_draw():
    alone = [hv.Draws(5, range(trial, trial + 1), "cpu").normal(2, 3)[0] for trial in (4, 5, 6)]
    draws = hv.Draws(5, range(4, 7), "cpu")
    assert draws.normal(3, among=[]).shape == (0, 3)
    assert torch.equal(draws.normal(3, among=[2, 0]), torch.stack([alone[2][0], alone[0][0]]))
    assert torch.equal(draws.normal(3), torch.stack([alone[0][1], alone[1][0], alone[2][1]]))
