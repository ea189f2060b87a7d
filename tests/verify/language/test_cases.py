"""Functions by cases, against Python's own conditionals."""

import random

import pytest

import hdverify as hv

HUBER = {"huber(t)": "cases(abs(t) <= 1, t^2/2, abs(t) - 1/2)"}


def finding(statement, **options):
    evidence = hv.decide(statement, **{"where": {"x": [-3, 3]}} | options)
    return evidence.finding, evidence.basis


def test_the_first_condition_that_holds_gives_the_value():
    rng = random.Random(0)

    def event():
        a, b = (f"x {rng.choice(['<', '<=', '==', '!=', '>='])} {rng.randint(-1, 1)}" for _ in "ab")
        return rng.choice([a, f"{a} and {b}", f"{a} or {b}", f"-1 < {a}"])

    for _ in range(150):
        events, x, default = [event() for _ in range(rng.randint(1, 3))], rng.randint(-2, 2), 9
        default = rng.choice([default, None])
        value = next((k for k, e in enumerate(events) if eval(e, {"x": x})), default)
        parts = [f"{e}, {k}" for k, e in enumerate(events)] + ["9"] * bool(default)
        statement = f"cases({', '.join(parts)}) == {value or 0}"
        expected = "undecided" if value is None else "agrees"
        assert finding(statement, where={"x": [x, x]})[0] == expected, (statement, x)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("huber(x) == minimum((x - u)^2/2 + abs(u), u, -inf, inf)", "agrees"),
        ("huber(x) >= abs(x) - 0.499", "contradicts"),
        ("cases(x >= 0, x, x <= 0, -x) == abs(x)", "agrees"),
        ("cases(x > 0, x, x < 0, -x) == abs(x)", "undecided"),
        ("cases(x > 0, 1, 0) == cases(x >= 0, 1, 0)", "contradicts"),
        ("cases(x > 0, log(x), 0) <= 2", "undecided"),
        ("E[cases(G > x, G, G <= x, 0)] == phi(x)", "agrees"),
        ("E[cases(G > x, G)] == phi(x)", "undecided"),
    ],
)
def test_a_verdict(statement, expected):
    found, basis = finding(statement, let=HUBER, normal=["G"])
    assert found == expected
    assert found != "agrees" or basis == "proof"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("cases(x) > 0", "a condition and a value"),
        ("cases(x, x > 0, 0) > 0", "is not an event"),
        ("cases(x > 0, x > 1, 0) > 0", "is an event"),
        ("cases(1 < 0, x) > 0", "none of the conditions"),
        (f"cases({', '.join(['0 < x < 1, 1'] * 7)}) > 0", "too many conditions"),
    ],
)
def test_a_mistake_is_named(statement, message):
    with pytest.raises(ValueError, match=message):
        finding(statement)
