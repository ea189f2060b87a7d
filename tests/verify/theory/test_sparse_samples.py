import json
import math

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import hdverify as hv
from hdverify.cli.samples import samples
from hdverify.theory.sparse_samples import by_prediction, samples_by_theorem

ENTRIES = [1, -1, 0.5, -0.5, 0.3]


@pytest.mark.parametrize("error", [0.3, 1.3])
@pytest.mark.parametrize("estimator", ["l1", "l1l2"])
def test_theorem_against_a_grid_search(estimator, error):
    angle = 2 * math.asin(error / 2)
    bound, allowed = {
        "l1": (hv.l1_bound, error / math.cos(angle)),
        "l1l2": (hv.l1l2_bound, math.sin(angle) ** 2),
    }[estimator]
    t = 4 * math.sqrt(math.log(8 / 0.05) / math.log(2000))
    bounds = (
        bound(d=1000, radius=2, r=r, eps=eps, t=t)
        for r in np.geomspace(4, 100, 100)
        for eps in np.geomspace(0.003, 0.2, 100)
    )
    best = min(each.samples for each in bounds if each.admissible and each.error <= allowed)
    found = samples_by_theorem(estimator, error=error, d=1000, radius=2, probability=0.95)
    assert 0.85 * best < found.m <= best


def test_predicted_size_gives_the_error_in_simulation():
    m = by_prediction("l1l2", ENTRIES, error=0.3, d=60, r=0.75).m
    errors = hv.simulate_sparse(np.pad(ENTRIES, (0, 55)), m=m, estimator="l1l2", trials=256).error
    assert errors.mean() == pytest.approx(0.3, rel=0.08)


def test_zero_loss_below_the_answer_is_mentioned():
    assert "zero loss" in by_prediction("l1", ENTRIES, error=0.5, d=20, r=5).remark


def invoke(arguments):
    app = typer.Typer()
    app.command()(samples)
    return CliRunner().invoke(app, arguments.split(), catch_exceptions=False)


def test_command():
    result = invoke("--error 0.2 -d 1000 --entries 1,-1,.5,-.5,.3 -r 0.75 --json")
    rows = {(row["estimator"], row["by"]): row for row in json.loads(result.stdout)["points"]}
    assert rows["l1", "prediction"]["m"] is None
    assert "0.325" in rows["l1", "prediction"]["remark"]
    assert 400 < rows["l1l2", "prediction"]["m"] < rows["one-bit", "prediction"]["m"] < 1000
    assert 1e9 < rows["l1l2", "theorem"]["m"] < rows["l1", "theorem"]["m"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--error 0.2 -d 10", "either"),
        ("--error 0.2 -d 10 -s 2 --entries 1", "either"),
        ("--error 0.2 -d 10 -s 11", "d must"),
        ("--error 0.2 -d 10 -s 999999999999", "at most"),
        ("--error 0.2 -d 10 --entries 1,x", "numbers"),
        ("--error 1.5 -d 10 -s 2", "random guess"),
        ("--error nan -d 10 -s 2", "error must"),
        ("--error 0.2 -d 10 -s 2 --probability 1", "probability"),
        ("--error 0.2 -d 10 -s 2 -r -1", "r must"),
    ],
)
def test_command_names_bad_input(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        invoke(arguments)
