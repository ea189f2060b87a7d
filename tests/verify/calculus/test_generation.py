import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy as sp
import torch

from hdverify.calculus.derivation.envelopes import ell, envelope, prox
from hdverify.calculus.generation import files
from hdverify.calculus.numeric import loss_code


def test_edit_regenerate_and_the_predictions_change(tmp_path):
    """In a copy of the checkout, installed as a link."""
    shutil.copytree(files.INSTALLED.parent, tmp_path / "verify")
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "hdverify").symlink_to(tmp_path / "verify")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-m", "hdverify", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def signal():
        done = run("predict", "--r", "1", "--zeta", "4", "--kappa", "1", "--json")
        return json.loads(done.stdout)["points"][0]["s"]

    rules = tmp_path / "verify" / "models" / "features.py"
    rules.write_text(rules.read_text().replace("kappa / zeta", "(kappa / zeta)^2"))
    stale = run("derive", "--check")
    assert stale.returncode == 1 and "+        return kappa**2/zeta**2" in stale.stdout
    assert signal() == 0.5
    assert run("derive").returncode == 0
    assert signal() == 0.25 and run("derive", "--check").returncode == 0


def test_derive_does_not_replace_a_users_file(cli):
    Path("losses.py").write_text("mine")
    done = cli("derive", "--out", ".")
    assert done.code == 2 and [p.read_text() for p in Path().iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("logistic", lambda t: mpmath.log1p(mpmath.exp(-t))),
        ("3*log(exp(-t) + 1) + 2^t", lambda t: 3 * mpmath.log1p(mpmath.exp(-t)) + 2**t),
        ("-log(sigmoid(t))", lambda t: mpmath.log1p(mpmath.exp(-t))),
        ("log(1 + 3*exp(-t))", lambda t: mpmath.log1p(3 * mpmath.exp(-t))),
        ("squared-hinge", lambda t: max(1 - t, 0) ** 2),
        ("abs(t - 2) + max(-t, t^2)", lambda t: abs(t - 2) + max(-t, t**2)),
    ],
)
def test_loss_code_against_mpmath(text, exact):
    points = np.array([-800, -30, -0.5, 1e-6, 0.5, 1.5, 30, 600])
    loss = loss_code(text)
    for order, function in enumerate([loss.value, loss.derivative, loss.curvature]):
        with mpmath.workdps(400):
            expected = [float(mpmath.diff(exact, mpmath.mpf(t), order)) for t in points]
        np.testing.assert_allclose(function(points), expected, rtol=1e-12, atol=1e-300)
        on_torch = function(torch.from_numpy(points))
        assert on_torch.dtype == torch.float64
        np.testing.assert_allclose(on_torch, expected, rtol=1e-12, atol=1e-300)


def test_the_probit_loss_neither_underflows_nor_cancels():
    loss, points = loss_code("-log(Phi(t))"), np.array([-800, -30, 0.5, 30])
    assert loss.tail == "light"
    for order, function in enumerate([loss.value, loss.derivative, loss.curvature]):
        with mpmath.workdps(400):
            exact = [
                float(-mpmath.diff(lambda t: mpmath.log(mpmath.ncdf(t)), x, order)) for x in points
            ]
        np.testing.assert_allclose(function(points), exact, rtol=1e-9)
        np.testing.assert_allclose(function(torch.from_numpy(points)), exact, rtol=1e-9)


def test_kinks_are_found():
    assert loss_code("abs(t - 2) + max(-t, t^2)").kinks == ((-1, -3, -2), (0, -2, -1), (2, 3, 5))
    assert loss_code("squared-hinge").kinks == ()


def test_derivatives_of_the_prox_and_envelope_on_a_quadratic():
    x, lam = sp.symbols("x lam", positive=True)

    def explicit(expression):
        with_prox = expression.replace(prox, lambda x, lam: x / (1 + lam))
        return with_prox.replace(ell, lambda k, v: [v**2 / 2, v, sp.S.One][k])

    for function, exact in [(prox, x / (1 + lam)), (envelope, x**2 / (2 + 2 * lam))]:
        for variable in (x, lam):
            assert (
                sp.simplify(explicit(function(x, lam).diff(variable)) - exact.diff(variable)) == 0
            )
