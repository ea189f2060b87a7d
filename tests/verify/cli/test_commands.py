import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import hdverify as hv

MINE = """
import hdverify as hv

@hv.claim("square", "", over={"x": hv.reals(0, 2), "k": hv.integers(1, 3)}, assume=lambda x: x != 1)
def square(run, x, k):
    return hv.at_most(x * x, k * x)

@hv.claim("broken", "")
def broken(run):
    return 1 / 0

fine = hv.formula("fine", "x <= 1", where={"x": [0, 1]}, control="x <= 0.9")
"""


@pytest.fixture
def mine(cli):
    Path("mine.py").write_text(MINE)
    return lambda *more: cli("check", "mine.py", "--device", "cpu", *more)


def verdicts(done):
    return {claim["id"]: claim["verdict"] for claim in json.loads(done.out)["claims"]}


def test_an_error_does_not_stop_the_other_claims(mine):
    done = mine("--json")
    assert done.code == 1
    assert verdicts(done) == {"square": "refuted", "broken": "error", "fine": "proved"}


def test_controls(mine):
    done = mine("--controls", "--json")
    assert (done.code, json.loads(done.out)["mode"]) == (0, "controls")
    assert verdicts(done) == {"fine": "refuted"}


def test_replay(mine):
    assert verdicts(mine("square", "--at", "x=3/2", "k=1", "--json")) == {"square": "refuted"}
    assert mine("square", "--at", "x=1.5", "--at", "k=2").code == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("square --at x=5 k=1", "outside its domain"),
        ("square --at x=1 k=1", "hypotheses"),
        ("square --at x=0.5", "needs a value for k"),
        ("square --at y=1", "no variable 'y'"),
        ("--at x=1", "one claim"),
        ("sqare", "did you mean 'square'"),
        ("missing.py", "no such file"),
        ("--profile fast", "profile"),
        ("--seed -1", "seed"),
        ("square --controls", "no controls"),
    ],
)
def test_bad_checks(mine, arguments, cause):
    done = mine(*arguments.split())
    assert done.code == 2 and cause in done.err and "Traceback" not in done.err


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import hdverify as hv\nhv.reals(1, 0)", "mine.py, line 2"),
        ("x = (", "SyntaxError"),
        ("", "holds no claims"),
        (MINE + "\nagain = hv.formula('fine', '1 < 2')", "two claims"),
    ],
)
def test_bad_files(mine, source, cause):
    Path("mine.py").write_text(source)
    done = mine()
    assert done.code == 2 and cause in done.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict --r -1", "r must be"),
        ("predict --r nan", "r must be"),
        ("predict --r 1 --zeta 2 --kappa 3", "above zeta"),
        ("predict --r 1 --kappa 0.1:2", "LOW:HIGH:COUNT"),
        ("predict --r 1 --features linear", "--zeta"),
        ("predict --r 1 --model gm --flip 0.1", "--flip"),
        ("predict --r 1 --model logistc", "did you mean 'logistic'"),
        ("simulate --r 1 --trials 0", "trials"),
        ("derive --loss sigmoid(t)", "not convex"),
        ("check --where x=0:1", "--formula"),
    ],
)
def test_bad_options(cli, arguments, cause):
    done = cli(*arguments.split())
    assert done.code == 2 and cause in done.err


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu(cli):
    done = cli("check", "dd/eq-16", "--device", "cuda")
    assert done.code == 2 and "no GPU" in done.err


def test_predict_prints_what_the_library_returns(cli):
    options = ["predict", "--model", "gm", "--r", 2, "--zeta", 3, "--kappa", "0.1,1:2:2"]
    expected = hv.predict(hv.GaussianMixture(2, features=hv.Linear(3)), [0.1, 1, 2]).risk.tolist()
    points = json.loads(cli(*options, "--json", "--plot", "risk.png").out)["points"]
    assert [point["risk"] for point in points] == expected and points[1]["lam"] is None
    rows = csv.DictReader(cli(*options, "--csv").out.splitlines())
    assert [float(row["risk"]) for row in rows] == expected
    assert Path("risk.png").read_bytes().startswith(b"\x89PNG")


def test_a_rule_with_no_threshold_still_has_predictions(cli):
    done = cli("predict", "--r", 1, "--features", "exp(-kappa)", "--kappa", 1, "--json")
    assert done.code == 0 and json.loads(done.out)["threshold"] is None


def test_certify(cli):
    found = json.loads(cli("predict", "--r", 2, "--kappa", 1, "--certify", "--json").out)
    low, high = found["certified_threshold"]
    assert low < found["threshold"] < high < low * (1 + 1e-10)


def test_simulate_sets_theory_beside_simulation(cli):
    arguments = "simulate --r 2 --link probit --flip 0.1 --loss hinge --ridge 0.1 --kappa 0.5"
    (point,) = json.loads(cli(*arguments.split(), "--json", "--plot", "risk.svg").out)["points"]
    assert point["risk"] == pytest.approx(point["risk_theory"], rel=0.04)


def test_one_line_formulas(cli):
    assert "proved" in cli("check", "--formula", "Q(x) <= phi(x)/x", "--where", "x=0.1:30").out
    false = cli("check", "--formula", "x < y", "--where", "x=0:1", "y=1:2")
    assert false.code == 1 and "refuted" in false.out
    derived = cli("derive", "--formula", "E[exp(a*G)]", "--normal", "G")
    assert derived.out.rstrip().endswith("exp(a**2/2)")
    assert "2*lambda/(2*lambda + 1)" in cli("derive", "--loss", "(1 - t)^2").out


@pytest.mark.parametrize("arguments", ["--help", "list", "predict --r 1 --kappa 1"])
def test_light_commands_import_no_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hdverify", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert " typer\n" in done.stderr and " torch" not in done.stderr


def test_pytest_runs_a_users_file(mine):
    command = [sys.executable, "-m", "pytest", "mine.py", "-k", "not broken", "--junitxml=j.xml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "1 failed, 1 passed, 1 deselected" in done.stdout and "--at x=" in done.stdout
    assert 'name="square"' in Path("j.xml").read_text()
