"""Values of integrals and sums, and the envelopes that bound their tails, against mpmath."""

from random import Random

import mpmath as mp
import pytest
from flint import arb, ctx, fmpq

from hdverify.arithmetic.envelopes import Envelopes
from hdverify.arithmetic.integrals import Values
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Scalars
from hdverify.language.reading import Reader
from hdverify.language.syntax import read_expression


def program(text, names=""):
    return compiled(Reader(names).read(read_expression(text)))


@pytest.mark.parametrize(("bits", "accuracy"), [(64, 33), (256, 48)])
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("integral(x^(-0.995)*exp(-x), x, 0, inf)", lambda: mp.gamma("0.005")),
        ("integral(phi(t), t, 1000, inf)", lambda: mp.ncdf(-1000)),
        ("integral(t*phi(t - 200), t, -inf, inf)", lambda: 200),
        ("integral((1 - cos(x))/x^2, x, 0, 1)", lambda: mp.si(1) + mp.cos(1) - 1),
        ("integral(x^2*exp(-x)/(1 + exp(-x))^2, x, -inf, inf)", lambda: mp.pi**2 / 3),
        ("integral(1/sqrt(1 - x^2), x, -1, 1)", lambda: mp.pi),
        ("integral(log(x)/(1 - x), x, 1, 0)", lambda: mp.zeta(2)),
        ("integral(atan(x)/x^2, x, 1, inf)", lambda: mp.pi / 4 + mp.log(2) / 2),
        ("integral(sign(x - 1/3) + floor(3*x), x, 0, 1)", lambda: mp.mpf(4) / 3),
        ("integral(1/x, x, 1e-30, 1e30)", lambda: 60 * mp.log(10)),
        ("integral(integral(exp(-y^2), y, 0, x), x, 0, 1)",
         lambda: mp.sqrt(mp.pi) * mp.erf(1) / 2 + (1 / mp.e - 1) / 2),
        ("sum(1/k^1.01, k, 1, inf)", lambda: mp.zeta(mp.mpf("1.01"))),
        ("sum((-1)^(k + 1)/k, k, 1, inf)", lambda: mp.log(2)),
        ("sum((-30)^k/factorial(k), k, 0, inf)", lambda: mp.exp(-30)),
        ("sum(1/k, k, 1, 10^30)", lambda: mp.harmonic(10**30)),
        ("sum(log(k), k, 1, 10^6)", lambda: mp.loggamma(10**6 + 1)),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)  # fmt: skip
def test_a_ball_holds_the_value_and_is_narrow(text, value, bits, accuracy):
    with ctx.workprec(bits):
        ball = arb(program(text).run(Values(), {})[0])
    with mp.workdps(110), ctx.workprec(400):
        assert ball.overlaps(arb(mp.nstr(mp.mpf(value()), 105)) * arb(1, 1e-100))
    assert ball.rel_accuracy_bits() >= accuracy


@pytest.mark.parametrize(
    "text",
    ["integral(1/x, x, 0, 1)", "integral(exp(x/1e9 - sqrt(x)), x, 0, inf)", "sum(1/k, k, 1, inf)"],
)
def test_what_diverges_gets_no_value(text):
    with ctx.workprec(64):
        assert not program(text).run(Values(), {})[0].is_finite()


def test_a_short_sum_is_exact():
    assert program("sum(1/k, k, 1, 4)").run(Values(), {}) == [fmpq(25, 12)]


def random_formula(rng, depth):
    if not depth:
        return rng.choice(["s", "1/s", "s^2", "1/s^2", "(-1/s)", "2", "(1/3)", "(1 - s)", "(-s)"])
    forms = [
        "(@ + #)",
        "(@ - #)",
        "@*#",
        "@/(#)",
        "max(@, #)",
        "abs(@)^(-1/2)",
        "abs(@)^(#)",
        "(@)^3",
    ]
    forms += [
        f"{f}(@)"
        for f in [
            "exp",
            "exp",
            "phi",
            "Q",
            "sigmoid",
            "softplus",
            "tanh",
            "cosh",
            "sin",
            "cos",
            "atan",
            "erf",
        ]
    ]
    text = rng.choice([*forms, "log(abs(@))", "log(1 + exp(@))"])
    return "".join(random_formula(rng, rng.randrange(depth)) if c in "@#" else c for c in text)


def test_an_envelope_holds_its_function():
    rng, bounded = Random(0), 0
    with ctx.workprec(300):
        for _ in range(1500):
            try:
                f = program(text := random_formula(rng, 4), "s")
            except ValueError:
                continue
            bounds = Envelopes(rng.choice([fmpq(1), fmpq(1, 4), fmpq(1, 64)]))
            (low, high), (slow, fast) = f.run(bounds, {"s": bounds.variable})[0].power
            bounded += arb(low).is_finite() and arb(high).is_finite()
            for r in (fmpq(999, 1000), fmpq(1, 3), fmpq(1, 50), fmpq(1, 10**4)):
                y = arb(f.run(Scalars(), {"s": r * bounds.h})[0])
                least = arb(r) ** fast if arb(fast).is_finite() else arb(0)
                most = arb(r) ** slow if arb(slow).is_finite() else arb.pos_inf()
                assert not y < low * (least if low >= 0 else most), text
                assert not y > high * (most if high >= 0 else least), text
    assert bounded > 1000
