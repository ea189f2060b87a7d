import json
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from scipy import special

import hdverify as hv
from hdverify.calculus.derivation.envelopes import force
from hdverify.calculus.derivation.problems import equations, z
from hdverify.models import symbols
from hdverify.symbolic.operators import E
from hdverify.symbolic.special_functions import sigmoid

KINDS = hv.Coordinates([0.25, 2], [0, 1], [0.9, 0.1])
LISTS = "--variances 0.25,2 --signal 0,1 --shares 0.9,0.1"


def points(cli, arguments):
    done = cli(*arguments.split(), "--json")
    assert done.code == 0, done.err
    return json.loads(done.out)["points"]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (
            f"--offset -1 {LISTS} --loss hinge --ridge 0.05 --lasso 0.2 --intercept "
            "--class-weights 3,1",
            hv.Problem(
                hv.Logistic(2, offset=-1, coordinates=KINDS),
                loss="hinge", ridge=0.05, lasso=0.2, intercept=True, class_weights=(3, 1),
            ),
        ),
        ("--model gm --prior 0.1", hv.Problem(hv.GaussianMixture(2, prior=0.1))),
        ("--model regression --noise 0", hv.Problem(hv.LinearRegression(2, noise=0))),
    ],
)  # fmt: skip
def test_the_options_state_the_problem(cli, arguments, problem):
    (point,) = points(cli, f"predict --r 2 --kappa 1.5 {arguments}")
    expected = vars(hv.predict(problem, 1.5))
    assert all(point[name] == expected[name] for name in ("risk", "intercept", "nonzero"))


@pytest.mark.parametrize(
    "text",
    [
        "2,1\n1,3\n",
        "2 1\n1\t3",
        "2;1;\n;;\n1;3;",
        '\ufeff# a, b\r\n"2", 1\r\n\r\n1.0,3e0\r\n \r\n',
        None,
    ],
)
def test_a_covariance_is_read_as_it_is_saved(cli, text):
    name = "sigma.csv" if text else "sigma.npy"
    Path(name).write_bytes(text.encode()) if text else np.save(name, [[2, 1], [1, 3]])
    Path("signal.txt").write_text("1\n-2\n")
    (point,) = points(cli, f"predict --r 2 --kappa 1 --covariance {name} --signal signal.txt")
    kinds = hv.Coordinates.from_covariance([[2, 1], [1, 3]], [1, -2])
    assert point["risk"] == hv.predict(hv.Logistic(2, coordinates=kinds), 1).risk


@pytest.mark.parametrize(
    "text", ["a,b\n2,1\n1,3", "2,5;1\n1;3", "2,1\n1", "#N/A\n2", "", "2,,1\n1,,3"]
)
def test_a_file_that_is_not_rows_of_numbers_is_named(cli, text):
    Path("sigma.csv").write_text(text)
    done = cli("predict", "--r", 2, "--covariance", "sigma.csv")
    assert done.code == 2 and "sigma.csv must hold" in done.err


def test_the_default_grid_passes_over_the_peak_and_a_typed_one_fails_there(cli):
    done = cli("predict", "--r", 2, "--loss", "square", "--plot", "f.svg")
    assert done.code == 0 and "kappa = 1 is at" in done.err
    assert "interpolation threshold" in Path("f.svg").read_text()
    typed = cli("predict", "--r", 2, "--loss", "square", "--kappa", "1,2")
    assert typed.code == 2 and "interpolate" in typed.out


def test_the_drawn_curve_finds_the_minimum_between_two_kappas():
    model = hv.Logistic(5, features=hv.Polynomial(2))
    curve = hv.plots.curve(model, 0.2, 3, loss="square", ridge=1e-8)
    assert curve.kappa[curve.risk.argmin()] == pytest.approx(0.42, abs=0.02)
    assert curve.kappa[curve.risk.argmax()] == pytest.approx(1, abs=0.002)


def test_optimal_tunes_the_ridge_at_each_kappa_and_names_what_it_skips(cli):
    tuned = points(cli, "predict --model regression --r 1 --optimal --over ridge --kappa 0.5,2")
    assert [point["ridge"] for point in tuned] == pytest.approx([1, 4], rel=1e-4)
    assert "leaves out kappa from" in cli("predict", "--r", 2, "--loss", "hinge", "--optimal").err


def test_simulate_compares_what_the_options_add(cli):
    arguments = f"simulate --model regression --r 2 {LISTS} --offset 3 --intercept --lasso 0.5"
    (point,) = points(cli, f"{arguments} --kappa 1 --trials 16 -j 1")
    for name in ("risk", "intercept", "nonzero"):
        assert point[name] == pytest.approx(point[f"{name}_theory"], rel=0.1)


def test_the_printed_equations_hold_at_the_prediction():
    model = hv.GaussianMixture(1.2, prior=0.3)
    problem = hv.Problem(model, ridge=0.1, intercept=True, class_weights=(2, 1))
    p = hv.predict(problem, 0.7)
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    Y, c = np.array([[1], [-1]]), np.array([[2], [1]])
    t = Y * p.intercept + 1.2 * p.mu + p.q * nodes
    prox = np.array([hv.prox(row, weight * p.lam) for row, weight in zip(t, (2, 1), strict=True)])
    s = symbols
    values = {s.mu: p.mu, s.alpha: p.alpha, s.lam: p.lam, s.kappa: 0.7, s.ridge: 0.1, s.r: 1.2}
    variables = z, s.Y, sp.Symbol("c_Y", positive=True)

    def mean(integrand, *_):
        f = sp.lambdify(variables, integrand.subs(values), {sigmoid.__name__: special.expit})
        return sp.Float([0.3, 0.7] @ f(prox, Y, c) @ weights / weights.sum())

    lines = equations(problem)[-1].lines
    assert len(lines) == 4 and not sp.Tuple(*lines).has(force)
    for line in lines:
        assert abs((line.lhs - line.rhs).replace(E, mean).subs(values)) < 1e-9


def test_derive_prints_only_what_the_problem_has(cli):
    plain = cli("derive", "--model", "regression").out
    assert "tau" not in plain and "delta" not in plain and "epsilon" in plain
    full = cli(
        "derive", "--model", "gm", "--loss", "hinge", "--lasso", 1, "--intercept", "--latex"
    ).out
    assert r"\tau" in full and r"0 = \mathbb{E}\left[Y g" in full and r"\lt" not in full
    assert full.count(r"\begin{gather*}") == full.count(r"\end{gather*}") > 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict", "--r is missing"),
        ("predict --r 1 --noise 1", "--noise does not apply"),
        ("predict --r 1 --model gm --offset 1", "--offset does not apply"),
        ("predict --r 1 --variances 1,-1", "negative"),
        ("predict --r 1 --variances 1,x", "--variances takes"),
        ("predict --r 1 --class-weights 3", "pair"),
        ("predict --r 1 --covariance f --shares 1", "in place of"),
        ("predict --r 1 --over ridge", "--optimal"),
        ("predict --r 1 --optimal --over ridge --ridge 1", "no value"),
        ("predict --r 1 --optimal --over lasso --between 1", "LOW:HIGH"),
        ("simulate --r 1 --model regression --loss logistic", "classification loss"),
        ("derive --intercept --check", "do not go together"),
        ("derive --latex", "--latex goes with"),
    ],
)
def test_bad_input_exits_2_and_names_its_cause(cli, arguments, cause):
    done = cli(*arguments.split())
    assert done.code == 2 and cause in done.err
