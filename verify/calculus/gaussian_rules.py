"""The rules of Gaussian calculus. Each rewrites one expectation, or returns None.

A rule appends to `needs` the conditions under which its rewriting is valid. G is a standard
normal throughout.
"""

from collections.abc import Callable

import sympy as sp

from hdverify.calculus.integrands import (
    KINKS,
    affine,
    branches,
    depends,
    is_tame,
    known_sign,
    terms,
)
from hdverify.symbolic.operators import E, Indicator
from hdverify.symbolic.special_functions import Q, owens_t, phi

Needs = list[sp.Basic]
Rule = Callable[[E, Needs], sp.Expr | None]


def merge(mean: E, needs: Needs) -> sp.Expr | None:
    """a G + b H has the law of sqrt(a^2 + b^2) G, and a G that of |a| G."""
    kinked = any(depends(kink, mean.normals) for kink in mean.atoms(*KINKS))
    if len(mean.normals) == 1 and not kinked:
        return None
    for form in sp.preorder_traversal(mean.integrand):
        if not depends(form, mean.normals):
            continue
        line = affine(_affine_part(form, mean.normals), mean.normals)
        if line is None:
            continue
        slopes = {g: a for g, a in zip(mean.normals, line[1], strict=True) if a != 0}
        if len(slopes) == 1 and (known_sign(*slopes.values()) or not kinked):
            continue
        if slopes and (merged := _along(mean.integrand, slopes, mean.normals, needs)) is not None:
            return E(merged, *mean.normals)
    return None


def _affine_part(form: sp.Expr, normals: tuple[sp.Symbol, ...]) -> sp.Expr:
    return sp.Add(*(term for term in sp.Add.make_args(form) if affine(term, normals)))


def _along(
    integrand: sp.Expr,
    slopes: dict[sp.Symbol, sp.Expr],
    normals: tuple[sp.Symbol, ...],
    needs: Needs,
) -> sp.Expr | None:
    """The integrand in one normal, if it sees these normals only through one combination."""
    group, direction = list(slopes), list(slopes.values())
    ratios: dict[sp.Expr, sp.Expr] = {}  # of each affine part to the combination

    def aligned(node: sp.Expr) -> bool:
        if not depends(node, group):
            return True
        part = _affine_part(node, normals)
        if not depends(part, group):
            return all(map(aligned, node.args))
        first, *others = (part.diff(normal) for normal in group)
        ratio = ratios[node] = sp.cancel(first / direction[0]) if others else first / direction[0]
        pairs = zip(direction[1:], others, strict=True)
        return (
            (bool(others) or ratio.is_number)
            and all(sp.expand(b - ratio * a) == 0 for a, b in pairs)
            and all(aligned(term) for term in sp.Add.make_args(node) if not affine(term, normals))
        )

    def rewrite(node: sp.Expr) -> sp.Expr:
        if node not in ratios:
            return node.func(*map(rewrite, node.args)) if depends(node, group) else node
        offset = _affine_part(node, normals).xreplace(dict.fromkeys(group, sp.S.Zero))
        rest = [rewrite(term) for term in sp.Add.make_args(node) if not affine(term, normals)]
        return sp.Add(offset, ratios[node] * scale * group[0], *rest)

    if not aligned(integrand):
        return None
    scale = sp.sqrt(_shortest(sp.Add(*(a**2 for a in direction))))
    needs.extend(sp.Ne(sp.denom(ratio), 0) for ratio in ratios.values())
    return rewrite(integrand)


def _shortest(expression: sp.Expr) -> sp.Expr:
    return min(expression, sp.expand(expression), sp.factor_terms(expression), key=sp.count_ops)


def independence(mean: E, needs: Needs) -> sp.Expr | None:
    """E[c f(G) g(H)] = c E[f(G)] E[g(H)]."""
    factors = sp.Mul.make_args(mean.integrand)
    for normal in mean.normals if len(mean.normals) > 1 else ():
        own = sp.Mul(*(factor for factor in factors if depends(factor, [normal])))
        if not depends(own, [other for other in mean.normals if other != normal]):
            rest = sp.Mul(*(factor for factor in factors if not depends(factor, [normal])))
            return E(own, normal) * E(rest, *mean.normals)
    return None


def split_kink(mean: E, needs: Needs) -> sp.Expr | None:
    """f(|G|) = f(G) 1{G > 0} + f(-G) 1{G < 0} almost surely, and so for every kink."""
    for kink in sp.postorder_traversal(mean.integrand):
        if len(mean.normals) > 1 or not (isinstance(kink, KINKS) and depends(kink, mean.normals)):
            continue
        switch, above, below = branches(kink, mean.normals)
        if line := affine(switch, mean.normals):
            needs.append(sp.Ne(line[1][0], 0))
            upper, lower = (mean.integrand.xreplace({kink: value}) for value in (above, below))
            (normal,) = mean.normals
            if line[0] == 0 and upper.xreplace({normal: -normal}) == lower:
                return 2 * E(upper * Indicator(switch), normal)
            return E(upper * Indicator(switch), normal) + E(lower * Indicator(-switch), normal)
    return None


def truncated_moment(mean: E, needs: Needs) -> sp.Expr | None:
    """M(k) = E[X^k 1{X > 0}] for X = m + s G obeys M(k) = m M(k-1) + (k-1) s^2 M(k-2)."""
    cuts, rest = _cuts(mean)
    if len(cuts) != 1 or len(mean.normals) > 1:
        return None
    x, (normal,) = cuts[0], mean.normals
    m, slope = _line(x, normal)
    if (side := known_sign(slope)) is None:
        return None
    s = side * slope
    base, power = (x, 0) if rest == 1 else rest.as_base_exp()
    if base not in (x, -x) or power not in range(41):
        return None
    moments = [Q(-m / s), m * Q(-m / s) + s * phi(m / s)]
    for k in range(2, power + 1):
        moments.append(m * moments[k - 1] + (k - 1) * s**2 * moments[k - 2])
    return (1 if base == x else -1) ** power * moments[power]


def linearity(mean: E, needs: Needs) -> sp.Expr | None:
    """E[a f + b g] = a E[f] + b E[g]."""
    parts = terms(mean.integrand, mean.normals)
    if parts == {mean.integrand: 1}:
        return None
    return sp.Add(*(factor * E(part, *mean.normals) for part, factor in parts.items()))


def condition(mean: E, needs: Needs) -> sp.Expr | None:
    """E[f(G, H)] = E[E[f(G, H) | G]], by Fubini's theorem."""
    if len(mean.normals) == 1 or not is_tame(mean.integrand, mean.normals):
        return None
    calls = mean.integrand.atoms(sp.Function, *KINKS)
    arguments = [argument for call in calls for argument in call.args]

    def difficulty(normal: sp.Symbol) -> tuple[int, int]:
        own = [argument for argument in arguments if depends(argument, [normal])]
        return sum(affine(argument, [normal]) is None for argument in own), len(own)

    inner = min(reversed(mean.normals), key=difficulty)
    return E(E(mean.integrand, inner), *(normal for normal in mean.normals if normal != inner))


def half_line(mean: E, needs: Needs) -> sp.Expr | None:
    """Reduce indicators to the one form 1{G > c}, with 1{G < c} reflected or subtracted."""
    (normal,), (cuts, rest) = mean.normals, _cuts(mean)
    lows: list[sp.Expr] = []
    highs: list[sp.Expr] = []
    for cut in cuts:
        m, slope = _line(cut, normal)
        if (side := known_sign(slope)) is None:
            others = rest * sp.Mul(*(Indicator(other) for other in cuts if other != cut))
            return sum(
                (1 + k * sp.sign(slope))
                / 2
                * E(others * Indicator(k * (normal + m / slope)), normal)
                for k in (1, -1)
            )
        (lows if side > 0 else highs).append(-m / slope)
    if not cuts or (len(cuts) == 1 and _line(cuts[0], normal)[1] == 1):
        return None
    if not lows:
        return E(rest.xreplace({normal: -normal}) * Indicator(normal + sp.Min(*highs)), normal)
    low = sp.Max(*lows)
    beyond = E(rest * Indicator(normal - sp.Max(low, sp.Min(*highs))), normal) if highs else 0
    return E(rest * Indicator(normal - low), normal) - beyond


def tilt(mean: E, needs: Needs) -> sp.Expr | None:
    """E[exp(b G - a G^2 / 2) f(G)] = exp(b^2 / 2p) E[f(b/p + G/sqrt p)] / sqrt p, p = 1 + a."""
    (normal,) = mean.normals
    factors = sp.Mul.make_args(mean.integrand)
    weights = [factor for factor in factors if isinstance(factor, sp.exp)]
    exponent = sp.Add(*(weight.args[0] for weight in weights))
    if not weights or not (line := affine(exponent.diff(normal), [normal])):
        return None
    b, p = line[0], 1 - line[1][0]
    needs.append(sp.Gt(p, 0))
    rest = sp.Mul(*(factor for factor in factors if factor not in weights))
    scale = sp.exp(exponent.xreplace({normal: sp.S.Zero}) + b**2 / (2 * p)) / sp.sqrt(p)
    return scale * E(rest.xreplace({normal: b / p + normal / sp.sqrt(p)}), normal)


def density(mean: E, needs: Needs) -> sp.Expr | None:
    """E[phi(a + b G) f(G)] = phi(a/s) E[f(G/s - a b/s^2)] / s, with s^2 = 1 + b^2."""
    (normal,) = mean.normals
    for factor in sp.Mul.make_args(mean.integrand):
        base, power = factor.as_base_exp()
        if isinstance(base, phi) and power.is_Integer and power > 0:
            if not (line := affine(base.args[0], [normal])):
                return None
            a, (b,) = line
            s = sp.sqrt(sp.factor(1 + b**2))
            rest = (mean.integrand / base).xreplace({normal: normal / s - a * b / s**2})
            return phi(a / s) / s * E(rest, normal)
    return None


def by_parts(mean: E, needs: Needs) -> sp.Expr | None:
    """E[G f(G) 1{G > c}] = f(c) phi(c) + E[f'(G) 1{G > c}], where c may be minus infinity."""
    (normal,), (cuts, rest) = mean.normals, _cuts(mean)
    power = rest.as_powers_dict().get(normal, sp.S.Zero)
    if not (sp.S(power).is_Integer and power > 0):
        return None
    if rest == normal**power and not cuts:
        return sp.factorial2(power - 1) if power % 2 == 0 else sp.S.Zero
    tails = [factor.as_base_exp() for factor in sp.Mul.make_args(rest / normal**power)]
    if rest != normal**power and not all(
        isinstance(base, Q | sp.sin | sp.cos)
        and affine(base.args[0], [normal])
        and k.is_Integer
        and k > 0
        for base, k in tails
    ):
        return None
    f = rest / normal
    if not cuts:
        return E(f.diff(normal), normal)
    c = -_line(cuts[0], normal)[0]
    return f.xreplace({normal: c}) * phi(c) + E(f.diff(normal) * Indicator(cuts[0]), normal)


def wave(mean: E, needs: Needs) -> sp.Expr | None:
    """E[cos(a + b G)] = exp(-b^2 / 2) cos(a), and so for sin. A product of waves is a sum."""
    (normal,), f = mean.normals, mean.integrand
    if isinstance(f, sp.sin | sp.cos) and (line := affine(f.args[0], [normal])):
        return sp.exp(-(line[1][0] ** 2) / 2) * f.func(line[0])
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(f))
    waves = [
        base
        for base, k in powers
        if isinstance(base, sp.sin | sp.cos) and k.is_Integer and affine(base.args[0], [normal])
        for _ in range(min(k, 2))
    ]
    if len(waves) < 2:
        return None
    x, y = (w.args[0] - (sp.pi / 2 if w.func is sp.sin else 0) for w in waves[:2])
    rest = f / (waves[0] * waves[1])
    return E(rest * (sp.cos(x - y) + sp.cos(x + y)) / 2, normal)


def hyperbolic(mean: E, needs: Needs) -> sp.Expr | None:
    """cosh and sinh are sums of exponentials."""
    for factor in sp.Mul.make_args(mean.integrand):
        base, k = factor.as_base_exp()
        if isinstance(base, sp.sinh | sp.cosh) and k.is_Integer and k > 0:
            return E(mean.integrand / factor * base.rewrite(sp.exp, deep=False) ** k, *mean.normals)
    return None


def tail(mean: E, needs: Needs) -> sp.Expr | None:
    """E[Q(a + b G)] = Q(h), with h = a / sqrt(1 + b^2)."""
    if not (found := _tail(mean.integrand, *mean.normals)):
        return None
    return Q(found[0])


def owen(mean: E, needs: Needs) -> sp.Expr | None:
    """E[Q(a + b G) 1{G > 0}] = Q(h)/2 - T(h, b) and E[Q(a + b G)^2] = Q(h) - 2 T(h, k).

    Here k = 1 / sqrt(1 + 2 b^2). Both are in Owen's table of normal integrals (1980).
    """
    (normal,), (cuts, rest) = mean.normals, _cuts(mean)
    base, power = rest.as_base_exp()
    if not (found := _tail(base, normal)):
        return None
    h, b = found
    if cuts == [normal] and power == 1:
        return Q(h) / 2 - owens_t(h, b)
    if not cuts and power == 2:
        return Q(h) - 2 * owens_t(h, 1 / sp.sqrt(1 + 2 * b**2))
    return None


def _tail(factor: sp.Expr, normal: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    if not (isinstance(factor, Q) and (line := affine(factor.args[0], [normal]))):
        return None
    a, (b,) = line
    return a / sp.sqrt(sp.factor(1 + b**2)), b


def _cuts(mean: E) -> tuple[list[sp.Expr], sp.Expr]:
    """The arguments of the indicators among the factors, and the product of the others."""
    cuts, rest = sp.sift(
        sp.Mul.make_args(mean.integrand), lambda f: isinstance(f, Indicator), binary=True
    )
    return [cut.args[0] for cut in cuts], sp.Mul(*rest)


def _line(cut: sp.Expr, normal: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    return cut.xreplace({normal: sp.S.Zero}), cut.diff(normal)


# In order of precedence. Those of the second list take expectations over a single normal.
GENERAL_RULES: list[tuple[str, Rule]] = [
    ("Merge independent Gaussians", merge),
    ("Independence", independence),
    ("Split at the kink", split_kink),
    ("Recursion for truncated moments", truncated_moment),
    ("Linearity", linearity),
    ("Integrate one Gaussian at a time", condition),
]
SCALAR_RULES: list[tuple[str, Rule]] = [
    ("Hyperbolic functions as exponentials", hyperbolic),
    ("Exponential tilting", tilt),
    ("Product of Gaussian densities", density),
    ("Reduce to a half-line", half_line),
    ("The characteristic function", wave),
    ("Gaussian integration by parts", by_parts),
    ("Mean of a Gaussian tail", tail),
    ("Owen's T function", owen),
]
