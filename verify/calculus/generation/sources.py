"""The modules of `hdverify.generated`."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp

from hdverify.calculus.derivation import hinge, laws, margins, saddle
from hdverify.calculus.derivation.envelopes import force, weight
from hdverify.calculus.derivation.weights import centre, derive_penalty
from hdverify.calculus.gaussian import expectation, tidy
from hdverify.calculus.generation import python
from hdverify.calculus.generation.definitions import feature_rule, link, loss
from hdverify.models.data import FAMILIES, Model
from hdverify.models.features import RULES
from hdverify.models.links import LINKS
from hdverify.models.losses import LOSSES, REGRESSION_LOSSES
from hdverify.models.penalties import PENALTIES
from hdverify.models.sparse import c, c_perp
from hdverify.models.symbols import (
    A,
    G,
    H,
    M,
    N,
    T,
    W,
    Y,
    Z,
    alpha,
    b,
    h,
    kappa,
    lasso,
    mu,
    noise,
    offset,
    q,
    r,
    rho,
    ridge,
    s,
    sigma,
    t,
    theta,
    v,
)
from hdverify.symbolic.special_functions import neg

g, g2, dg = sp.symbols("g g2 dg", real=True)


def family(name: str, model: type[Model]) -> str:
    law, given = laws.law(model), [s, r, offset, noise]
    terms = saddle.samples_half(model)
    named = {force(0, t) ** 2: g2, force(0, t): g, force(1, t): dg}
    # M is mostly mu A, and the rest would be lost in its rounding.
    terms[mu] = sp.collect(sp.expand(terms[mu] - mu * terms[alpha]), list(named)[1:], sp.factor)
    half = sp.Tuple(*terms.values()).xreplace(named)
    functions = [
        python.function("index", [G, Z, s, r], model.index, "What the label depends on."),
        python.function("feature", [Y, G, s, r], model.feature, "The feature along the signal."),
        python.function("target", [G, Z, N, *given], model.target, "The response, if any."),
        python.function(
            "law", [s, r], sp.Tuple(law.shift, law.slope, law.spread, law.gain),
            "(shift, slope, spread, gain): V = shift + slope W + spread R.",
        ),
        python.function(
            "argument", [Y, b, mu, alpha, *given], sp.Tuple(*laws.argument(model)),
            "The loss's argument t: its constant, and its coefficients of W, H, R, Z and N.",
        ),
        python.function(
            "samples", [g, g2, dg, Y, W, mu, kappa, s, r], half,
            "The integrands of A, sigma^2, M - mu A and E[Y g], from g, g^2 and g'.",
        ),
    ]  # fmt: skip
    if not model.regression:
        functions += _classification(model)
    return python.namespace(name, f"V = {law.derivation.result}", {}, functions)


def _classification(model: type[Model]) -> list[str]:
    shortfall = margins.SHORTFALL.subs(H, H + b)
    mistake = sp.Heaviside(-laws.ARGUMENT.subs({T: 0, Y: 1}))

    def closed(name: str, arguments: list[sp.Symbol], integrand: sp.Expr, doc: str = "") -> str:
        result = tidy(sp.signsimp(margins.mean_given_w(integrand, model).result))
        return python.function(name, [*arguments, W, s, r], result, doc)

    return [
        closed("shortfall", [t, b], shortfall, "E (H + t V + b)_-^2 of (15), given W."),
        closed("shortfall_dt", [t, b], margins.slope(shortfall, t, model)),
        closed("shortfall_db", [t, b], margins.slope(shortfall, b, model)),
        closed("eta", [q, rho, kappa], margins.ETA, "(19), given W."),
        closed("eta_drho", [q, rho, kappa], margins.slope(margins.ETA, rho, model)),
        closed("mistake", [mu, alpha, b], mistake, "P(b + mu V + alpha H < 0), given W."),
    ]


def penalty(name: str, definition: sp.Expr) -> str:
    derived, half = derive_penalty(definition), saddle.weights_half()

    def mean(integrand: sp.Expr) -> sp.Expr:
        return derived.mean(lambda form: integrand.replace(weight, lambda k, _: form.diff(h, k)))

    given = [centre, sigma, A, v, ridge, lasso]
    nonzero = derived.mean(lambda form: sp.S(int(form != 0)))
    drag = derived.mean(lambda form: theta * sp.factor(h - A * form))
    means = sp.Tuple(mean(half[M]), mean(half[sigma]), nonzero, drag)
    functions = [
        python.function(
            "means", [theta, kappa, *given], means,
            "One kind's terms of mu, lam, the share of weights that are not zero, and M - mu A.",
        ),
        python.function("scatter", [mu, theta, *given], mean(half[A]), "Its term of alpha^2."),
    ]  # fmt: skip
    return python.namespace(name, str(definition), {}, functions)


def modules() -> dict[str, str]:
    """The source of every generated module, by file name."""

    def rule(name: str, cls: Any) -> str:
        return feature_rule(name, cls.share, tuple(f.name for f in dataclasses.fields(cls)))

    hinges = [
        python.function("expected_hinge", [c, c_perp, r], hinge.off_signal().result, "Part 2."),
        python.function("expected_hinge_at_signal", [r], hinge.at_signal().result, "Part 1."),
    ]
    x = mu + sigma * G
    below = (expectation(f, [G]).result for f in (sp.Heaviside(-x), neg(x), neg(x) ** 2))
    shortfalls = python.function(
        "shortfalls", [mu, sigma], sp.Tuple(*below), "P(x < 0), E x_- and E x_-^2."
    )
    return {
        "__init__.py": '"""Numeric code written by `hdverify derive`. Do not edit."""\n',
        "losses.py": _catalogue("Losses and their derivatives.", LOSSES, loss),
        "regression_losses.py": _catalogue("Losses of the residual.", REGRESSION_LOSSES, loss),
        "links.py": _catalogue("The probability of the label +1.", LINKS, link),
        "features.py": _catalogue("Feature rules.", {cls.__name__: cls for cls in RULES}, rule),
        "families.py": _catalogue(
            "Data models, the samples' half, and the means of Deng et al., (15) and (19).",
            {model.family: model for model in FAMILIES},
            family,
        ),
        "penalties.py": _catalogue(
            "The weights' half: means over a field h ~ N(centre, sigma^2), at the variance v.",
            PENALTIES,
            penalty,
        ),
        "constraints.py": python.module("How far x ~ N(mu, sigma^2) is below 0.", [shortfalls]),
        "hinge.py": python.module("Kolleck and Vybíral, Lemma III.11, in closed form.", hinges),
    }


def _catalogue(doc: str, definitions: Mapping[str, Any], write: Callable[[str, Any], str]) -> str:
    names = {key: "".join(w[0].upper() + w[1:] for w in key.split("-")) for key in definitions}
    classes = [write(names[key], definition) for key, definition in definitions.items()]
    entries = "".join(f'    "{key}": {name},\n' for key, name in names.items())
    return python.module(doc, [*classes, f"BY_NAME: dict[str, type] = {{\n{entries}}}"])
