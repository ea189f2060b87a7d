"""The equations of one problem, with its model, loss and penalty written in.

The rules are prose for a draft too, so they hold no character that LaTeX treats specially.
"""

from collections.abc import Iterator

import sympy as sp
from sympy.printing.latex import LatexPrinter

from hdverify.calculus.derivation import saddle, stationarity
from hdverify.calculus.derivation.envelopes import Stage, ell, force, mean, weight
from hdverify.calculus.derivation.laws import ARGUMENT, NORMALS, law
from hdverify.calculus.derivation.losses import derive_loss
from hdverify.calculus.derivation.weights import derive_penalty
from hdverify.calculus.numeric import loss_code
from hdverify.models import symbols
from hdverify.models.formulas import read
from hdverify.models.links import LINKS
from hdverify.models.losses import CONSTRAINTS, named_losses
from hdverify.models.penalties import PENALTIES
from hdverify.models.problem import Problem
from hdverify.models.symbols import W, Y, alpha, b, h, kappa, lam, mu, r, s, t, theta, u, v, xi
from hdverify.symbolic.operators import E
from hdverify.symbolic.special_functions import phi

z, B = sp.symbols("z B", real=True)
c = sp.Symbol("c_Y", positive=True)
_OVER = (Y, c, W, t, z, h, v, B, theta, xi, *NORMALS)


class _Mean(E):
    """Every mean here is over all that is random, so it needs no subscript."""

    def _latex(self, printer: LatexPrinter) -> str:
        return rf"\mathbb{{E}}\left[{printer._print(self.integrand)}\right]"


def equations(problem: Problem) -> list[Stage]:
    """Parameters that are not zero stay symbols."""
    model = problem.model
    loss_code(problem.loss, regression=model.regression)  # refuses a loss that is not convex
    l2 = problem.ridge or (problem.constrained and not problem.lasso)
    present = {
        symbols.ridge: l2,
        symbols.lasso: problem.lasso,
        symbols.offset: model.offset,
        b: problem.intercept,
    }
    fixed = {symbol: sp.S.Zero for symbol, value in present.items() if not value}
    fixed |= {c: sp.S.One} if problem.class_weights == (1, 1) else {}
    fixed |= {v: sp.S.One} if set(model.coordinates.variances) == {1} else {}
    if getattr(model.features, "share", None) == 1:
        fixed[s] = r
    forces, loss_stages = _loss(problem)
    half = dict(saddle.samples_half(type(model)))
    if not problem.intercept:
        del half[b]
    half = {unknown: f.xreplace(forces).xreplace(fixed) for unknown, f in half.items()}
    stages = [_sample(problem), *loss_stages]
    if v in fixed and not problem.lasso:
        rule = "The weights' half can be solved, and leaves these equations for the limits"
        stages.append(Stage(rule, tuple(_eliminated(half))))
    else:
        stages += [Stage("The samples' half", saddle.equations(half, *_OVER)), *_weights(problem)]
    return [Stage(x.rule, tuple(_given(line, fixed) for line in x.lines)) for x in stages]


def _given(line: sp.Basic, values: dict[sp.Symbol, sp.Expr]) -> sp.Basic:
    sides = (side.xreplace(values).replace(E, _Mean) for side in line.args)
    return sp.Eq(*sides, evaluate=False)


def _sample(problem: Problem) -> Stage:
    model, family = problem.model, law(type(problem.model))
    lines = [sp.Eq(t, sp.collect(ARGUMENT.xreplace(family.meanings), NORMALS))]
    rule = "A sample's residual" if model.regression else "A sample's margin, with the label $Y$"
    rule += ". $H$, $R$, $Z$ and $N$ are independent standard normals"
    if getattr(model.features, "share", None) != 1:
        rule += ", $s$ is the strength of the signal in the features"
    if family.gain != 0:
        name, floor, scale = model.labels
        link = read("link", name, LINKS, "t").subs(t, symbols.offset + Y * r * W)
        chance = sp.nsimplify(floor, rational=True) + sp.nsimplify(scale, rational=True) * link
        density = phi(W) * sp.Piecewise((chance, Y > 0), (1 - chance, True)).expand(deep=False)
        lines.append(sp.Eq(sp.Function("p")(Y, W), density))
        rule += ", and $p$ is the joint density of $Y$ and $W$"
    elif model.whitening < 0 and set(model.coordinates.variances) != {1}:
        rule += ", and $r$ and $s$ are norms of the mean after the features are made white"
    return Stage(rule, tuple(lines))


def _loss(problem: Problem) -> tuple[dict[sp.Expr, sp.Expr], list[Stage]]:
    """What stands for the force g and its derivative, and the stages that define them."""
    named = named_losses(regression=problem.model.regression)
    loss = derive_loss(read("loss", CONSTRAINTS.get(problem.loss, problem.loss), named, "t"))
    g = sp.Eq(force(0, t), (z - t) / lam)
    if problem.constrained and loss.bottom:
        low, high = map(sp.nsimplify, loss.bottom)
        nearest = low if low == high else sp.Max(low, t)
        return {}, [Stage("The force of the constraint", (g.xreplace({z: nearest}),))]
    forms = [c * f.expression() for f in (loss.value, loss.derivative, loss.curvature)]
    short = not loss.value.joints and sp.count_ops(forms[2]) < 6  # others are clearer by name
    slope, curvature = ((forms[k] if short else ell(k, t)).subs(t, z) for k in (1, 2))
    rule = "The loss" + ("" if problem.class_weights == (1, 1) else ", times its class weight")
    stages = [Stage(rule, tuple(sp.Eq(ell(k, t), f) for k, f in enumerate(forms)))]
    if not loss.kinks:
        stages.append(Stage("Its prox $z$ at $t$ solves", (sp.Eq(z + lam * slope, t),)))
        return {force(0, t): -slope, force(1, t): -curvature / (1 + lam * curvature)}, stages
    stuck = [
        (place, sp.And(t >= place + c * lam * left, t <= place + c * lam * right))
        for place, left, right in loss.kinks
    ]
    prox = sp.Eq(z, sp.Piecewise(*stuck, (t - lam * ell(1, z), True)))
    return {}, [*stages, Stage("Its prox $z$ at $t$, and the force $g$", (prox, g))]


def _weights(problem: Problem) -> list[Stage]:
    penalty = PENALTIES["elastic-net" if problem.lasso else "ridge"]
    white = B * v ** sp.Rational(problem.model.whitening)
    lines = (
        sp.Eq(theta, white / sp.sqrt(E(white**2, B, v))),
        sp.Eq(sp.Function("J")(u), penalty),
        sp.Eq(h, saddle.FIELD),
        sp.Eq(weight(0, h), derive_penalty(penalty).weight.expression()),
    )
    rule = (
        "A coordinate has the variance $v$, the signal $B$ and the penalty $J$. Its weight $u$, "
        "in white coordinates, follows from a field $h$ with standard normal noise"
    )
    half = saddle.equations(saddle.weights_half(), *_OVER)
    return [Stage(rule, lines), Stage("The weights' half", half)]


def _eliminated(half: dict[sp.Symbol, sp.Expr]) -> Iterator[sp.Basic]:
    scales = {alpha: lam, lam: lam**2 / kappa, mu: lam, b: 1}
    for unknown, integrand in half.items():
        left = stationarity.eliminated().get(saddle.PARTNERS[unknown], sp.S.Zero)
        sides = sp.expand(scales[unknown] * left), mean(scales[unknown] * integrand, *_OVER)
        yield sp.Eq(*sides, evaluate=False)
