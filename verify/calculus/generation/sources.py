"""The numeric code of each definition, and the modules of `hdverify.generated`."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp

from hdverify.calculus.derivation import hinge, margins, shapes, stationarity
from hdverify.calculus.derivation.losses import derive_loss
from hdverify.calculus.derivation.pieces import split
from hdverify.calculus.generation import python
from hdverify.models.data import FAMILIES, Model
from hdverify.models.features import RULES
from hdverify.models.links import LINKS
from hdverify.models.losses import LOSSES, REGRESSION_LOSSES
from hdverify.models.sparse import c, c_perp
from hdverify.models.symbols import G, H, V, W, Y, Z, alpha, kappa, lam, mu, q, r, rho, ridge, s, t


def loss(name: str, definition: sp.Expr) -> str:
    derived = derive_loss(definition)
    attributes = {
        "joints": python.floats(derived.value.joints),
        "kinks": repr(tuple(tuple(map(float, kink)) for kink in derived.kinks)),
        "tail": f'"{derived.tail}"',
        "bottom": python.floats(derived.bottom) if derived.bottom else "None",
    }
    parts = ("value", "derivative", "curvature")
    functions = [python.function(part, [t], getattr(derived, part)) for part in parts]
    return python.namespace(name, str(definition), attributes, functions)


def link(name: str, definition: sp.Expr) -> str:
    pieces = split(definition, t)
    shapes.require_probability(pieces)
    attributes = {"joints": python.floats(pieces.joints)}
    return python.namespace(
        name, str(definition), attributes, [python.function("probability", [t], pieces)]
    )


def feature_rule(name: str, share: sp.Expr, parameters: tuple[str, ...] = ()) -> str:
    symbols = [sp.Symbol(parameter, positive=True) for parameter in parameters]
    function = python.function("share", [kappa, *symbols], split(share, kappa))
    return python.namespace(name, f"s^2 / r^2 = {share}", {}, [function])


def family(name: str, model: type[Model]) -> str:
    law = margins.law(model)
    shortfall, shortfall_dt, eta, eta_drho, risk = (
        margins.mean_given_w(integrand, model).result
        for integrand in (
            margins.SHORTFALL,
            margins.slope(margins.SHORTFALL, t, model),
            margins.ETA,
            margins.slope(margins.ETA, rho, model),
            margins.MISTAKE,
        )
    )
    functions = [
        python.function("index", [G, Z, s, r], model.index, "What the label depends on."),
        python.function("feature", [Y, G, s, r], model.feature, "The feature along the signal."),
        python.function(
            "law", [s, r], sp.Tuple(law.shift, law.slope, law.spread, law.gain),
            "(shift, slope, spread, gain): V = shift + slope W + spread R.",
        ),
        python.function("shortfall", [t, W, s, r], shortfall, "The objective of (15), given W."),
        python.function("shortfall_dt", [t, W, s, r], shortfall_dt),
        python.function("eta", [q, rho, kappa, W, s, r], eta, "(19), given W."),
        python.function("eta_drho", [q, rho, kappa, W, s, r], eta_drho),
        python.function("risk", [rho, W, s, r], risk, "P(rho V + sqrt(1 - rho^2) H < 0), given W."),
    ]  # fmt: skip
    return python.namespace(name, f"V = {law.derivation.result}", {}, functions)


def equations() -> list[str]:
    g = sp.Symbol("g", real=True)
    gradient = [f.replace(stationarity.ell, lambda *_: g) for f in stationarity.gradient()]
    fixed, random = zip(*(f.as_independent(g, as_Add=True) for f in gradient), strict=True)
    return [
        python.function(
            "random_terms", [g, V, H], sp.Tuple(*random),
            "With g = loss'(prox(alpha H + mu V; lam)). Linear in V and H.",
        ),
        python.function(
            "fixed_terms", [mu, alpha, lam, kappa, ridge], sp.Tuple(*fixed),
            "At the solution, each of these plus the mean of its random term is zero.",
        ),
    ]  # fmt: skip


def modules() -> dict[str, str]:
    """The source of every generated module, by file name."""

    def rule(name: str, cls: Any) -> str:
        return feature_rule(name, cls.share, tuple(f.name for f in dataclasses.fields(cls)))

    hinges = [
        python.function("expected_hinge", [c, c_perp, r], hinge.off_signal().result, "Part 2."),
        python.function("expected_hinge_at_signal", [r], hinge.at_signal().result, "Part 1."),
    ]
    return {
        "__init__.py": '"""Numeric code written by `hdverify derive`. Do not edit."""\n',
        "losses.py": _catalogue("Losses and their derivatives.", LOSSES, loss),
        "regression_losses.py": _catalogue("Losses of the residual.", REGRESSION_LOSSES, loss),
        "links.py": _catalogue("The probability of the label +1.", LINKS, link),
        "features.py": _catalogue("Feature rules.", {cls.__name__: cls for cls in RULES}, rule),
        "families.py": _catalogue(
            "Data models, and the Gaussian means of Deng et al., Propositions 3.1 and 3.3.",
            {model.family: model for model in FAMILIES},
            family,
        ),
        "equations.py": python.module("The gradient of Deng et al. (133).", equations()),
        "hinge.py": python.module("Kolleck and Vybíral, Lemma III.11, in closed form.", hinges),
    }


def _catalogue(doc: str, definitions: Mapping[str, Any], write: Callable[[str, Any], str]) -> str:
    names = {key: "".join(w[0].upper() + w[1:] for w in key.split("-")) for key in definitions}
    classes = [write(names[key], definition) for key, definition in definitions.items()]
    entries = "".join(f'    "{key}": {name},\n' for key, name in names.items())
    return python.module(doc, [*classes, f"BY_NAME: dict[str, type] = {{\n{entries}}}"])
