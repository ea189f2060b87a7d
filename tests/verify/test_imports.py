"""What each way in leaves unloaded, since imports are most of a short command's time."""

import subprocess
import sys

import pytest

SYMBOLIC = {"sympy", "flint", "hypothesis"}
LARGE = {"torch", "matplotlib", "pandas", "scipy.stats", "scipy.optimize"}


def loaded_by(code):
    script = f"import atexit, sys; atexit.register(lambda: print('\\n', *sys.modules))\n{code}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize(
    ("command", "needed", "absent"),
    [
        ("--help", {"typer"}, SYMBOLIC | LARGE | {"numpy"}),
        ("predict --r 5 --kappa 0.2,1 --json", {"numpy"}, SYMBOLIC | LARGE | {"rich"}),
        ("predict --r 2 --link probit --zeta 3 --loss hard-margin --intercept --kappa 1",
         {"numpy"}, SYMBOLIC | LARGE),
        ("predict --model gm --r 1 --gamma 2 --optimal", {"scipy.optimize"}, SYMBOLIC | {"torch"}),
        ("predict --r 2 --loss pos(2-t) --ridge 1 --kappa 1", {"sympy"}, LARGE),
        ("simulate --r 2 --kappa 0.2,1 -n 20 --trials 2 --no-cache -j 1",
         {"torch"}, SYMBOLIC | {"scipy.stats"}),
        ("list", {"sympy"}, LARGE),
        ("check --formula exp(x)>x --where x=0:1 --no-cache --device cpu",
         {"flint"}, LARGE | {"lark"}),
    ],
)  # fmt: skip
def test_a_command_imports_only_what_it_needs(command, needed, absent):
    modules = loaded_by(
        f"from hdverify.cli.app import main; sys.argv[1:] = {command.split()}; main()"
    )
    assert needed <= modules and not absent & modules


def test_named_definitions_need_no_sympy():
    modules = loaded_by(
        "import hdverify as hv\n"
        "str(hv.predict(hv.LinearRegression(2), 0.5, loss='huber', lasso=0.1))\n"
        "hv.threshold(hv.Logistic(2, features=hv.Polynomial(2)))\n"
        "hv.prox(1, 1), hv.predict_sparse([1, 2]), hv.median([1, 2]), hv.Population"
    )
    assert not (SYMBOLIC | LARGE) & modules
