import pytest
import sympy as sp

from hdverify.symbolic.conversion import parse_expression
from hdverify.symbolic.special_functions import Q, sigmoid, softplus

t = sp.Symbol("t", real=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-t^2", -(t**2)),
        ("2^-t", 2**-t),
        ("2**3^2", 512),
        ("1/2/t*3", 3 / (2 * t)),
        ("1 - t - 2", -1 - t),
        ("0.1 + .2 + 1e-3", sp.Rational(301, 1000)),
        ("Phi(t)*pi", Q(-t) * sp.pi),
        ("neg(t) + pos(t)", sp.Min(t, 0) + sp.Max(t, 0)),
        ("max(t, 1,\n 2)", sp.Max(t, 2)),
        ("softplus(-t)", softplus(-t)),
        ("diff(softplus(t), t, 2)", sigmoid(t) * sigmoid(-t)),
        ("diff(diff(exp(t), t), t)", sp.exp(t)),
        ("diff(pos(t), t)", (1 + sp.sign(t)) / 2),
    ],
)
def test_reads_mathematics(text, expected):
    assert parse_expression(text, {"t": t}) == expected


def test_names_of_python_and_sympy_are_plain_variables():
    names = {name: sp.Symbol(name) for name in ["lambda", "gamma", "beta", "N", "S", "E", "κ"]}
    assert parse_expression("*".join(names), names) == sp.Mul(*names.values())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('__import__("math").factorial(4)', "unexpected"),
        ("t.real", "unexpected '.'"),
        ("2t", r"write \* for a product"),
        ("t(1 + t)", r"write t\*\("),
        ("|t|", r"write abs\(x\)"),
        ("(t", r"ends where an operator or \) should follow"),
        ("", "ends where a number"),
        ("sqr(t)", "did you mean 'sqrt'"),
        ("ln(t)", "write log"),
        ("T", "undeclared name 'T'; did you mean 't'"),
        ("exp(t, 1)", "exp takes one argument"),
        ("diff(t, 2*t)", "must be a real variable"),
        ("E[t]", "declared as normal"),
        ("t/(1 - 1)", "divides by zero"),
        ("sqrt(-1)", "not a real number"),
        ("9^9^9^9", "too large"),
        ("((2*t)^999)^999", "too large"),
        ("sqrt((t^9999)^10 + t^3 - 3*t + 1)", "too large"),
        ("t^9999*(1 + t)^9999", "too large"),
        ("1/(t^9000 + 1) + 1/(t^9000 + 2)", "too large"),
        ("exp(exp(exp(9)))", "too large"),
        ("exp(t + 10^9*log(9))", "too large"),
        ("1e999999999", "too large"),
        ("1e900*1e900", "too large"),
        ("(" * 500 + "t" + ")" * 500, "nested"),
        ("-" * 500 + "t", "nested"),
        ("t+" * 5000 + "t", "the limit is 5000"),
    ],
    ids=lambda value: value[:30],
)
def test_refuses_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_expression(text, {"t": t})
