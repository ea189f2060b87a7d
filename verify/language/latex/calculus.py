"""Integrals, derivatives and proxes."""

from dataclasses import replace

from hdverify.language.latex.binders import LINE
from hdverify.language.latex.expressions import SIGNS, Expressions, Run, take
from hdverify.language.latex.parsing import Factor, Items
from hdverify.language.latex.plain import Plain, called
from hdverify.language.latex.symbols import Symbol, named
from hdverify.language.latex.tokens import located


def integral(reader: Expressions, factor: Factor, rest: Run) -> Plain:
    place, scripts = factor.head.place, factor.scripts
    if scripts.keys() == {"_", "^"}:
        ends = reader.single(scripts["_"]), reader.single(scripts["^"])
    elif scripts.keys() == {"_"} and reader.variable(scripts["_"].run) == "R_bb":
        ends = LINE
    else:
        raise located(place, "an integral needs both its ends")
    factors, depth, one = list(rest), 1, Factor(Symbol("NUMBER", "1", place))
    for index, part in enumerate(factors):
        top = part.inside[0].run if part.has("PAIR", "/") and not part.scripts else []
        above = len(top) > 1 and not any(f.before in SIGNS for f in top[1:])
        above = above and part.before != "/" and not _is_derivative(reader, part)
        name = _differential(reader, top, len(top) - 2) if above else ""
        name, inside = name or _differential(reader, factors, index), bool(name)
        if depth := depth + part.has("WORD", "integral") - bool(name):
            continue
        body, after = factors[:index], factors[index + 2 - inside :]
        if inside:
            body.append(replace(part, inside=(Items.of(top[:-2] or [one]), part.inside[1])))
        beside = after and not after[0].before
        runs_on = beside and (inside or not body or after[0].head.kind in ("NAME", "OPEN"))
        if runs_on or (after and after[0].before == "/" and reader.mentions(after[:1], name)):
            raise located(place, f"put d{name} at the end of the integrand")
        while len(rest) > len(after):
            rest.popleft()
        return called("integral", reader.binding(name, body or [one], place), Plain(name), *ends)
    raise located(place, r"an integral needs its differential, as in \,dt")


def _differential(reader: Expressions, factors: list[Factor], index: int) -> str:
    """The variable, if its differential starts at this index."""
    d, *after = factors[index : index + 2]
    upright = d.head.look == r"\mathrm d"
    if not (d.has("NAME", "d") and d.simple and after and d.before in ("", "*")):
        return ""
    apart = upright or d.head.spaced or not reader.is_value("d") or index + 2 == len(factors)
    return reader.variable(after) if apart else ""


def derivative(reader: Expressions, fraction: Factor, rest: Run) -> Plain | None:
    if not _is_derivative(reader, fraction):
        return None
    place, ((d, *body), (under, along)) = fraction.head.place, (i.run for i in fraction.inside)
    both = d.head.look == "d" and reader.is_value("d")
    if both and reader.doubts.other_way(place, "a fraction with the variable d above and below"):
        return None
    orders = [[reader.single(s) for s in f.scripts.values() if s] for f in (d, along)]
    name = reader.name(along.head)
    if orders[0] != orders[1] or under.scripts or fraction.scripts:
        raise located(place, r"a derivative reads \frac{d^2}{dx^2}")
    if not body:
        body = take(rest, lambda f: f.before in SIGNS)
        cuts = [i for i, f in enumerate(body) if i and (f.before == "*" or _starts_anew(f))]
        cut = 1 if body[1:] and body[0].bracket and body[1].before != "/" else min(cuts or [0])
        if cut and not reader.doubts.other_way(place, "the reach of the derivative"):
            rest.extendleft(reversed(body[cut:]))
            body = body[:cut]
    if (other := reader.variable(body)) != name and other in reader.names.ranges:
        raise located(place, f"{other} is a variable of its own, and not a function of {name}")
    return called("diff", reader.binding(name, body, place), Plain(name), *orders[0])


def _is_derivative(reader: Expressions, fraction: Factor) -> bool:
    top, bottom = (items.run for items in fraction.inside)
    firsts = {run[0].head.value if run and not run[0].before else "" for run in (top, bottom)}
    plain = not any(f.before for f in top[1:2]) and not any(f.before in SIGNS for f in top)
    shaped = plain and len(bottom) == 2 and bottom[1].has("NAME") and not bottom[1].before
    return shaped and firsts in ({"d"}, {"partial"})


def _starts_anew(factor: Factor) -> bool:
    return factor.has("PAIR", "/") and any(
        f.has("NAME", "d", "partial") for f in factor.inside[0].run
    )


def prox(reader: Expressions, factor: Factor, rest: Run) -> Plain:
    place, below = factor.head.place, factor.scripts.get("_")
    if not (below and len(factor.scripts) == 1 and rest and rest[0].bracket) or below.commas:
        raise located(place, r"a prox reads \operatorname{prox}_{\lambda f}(x)")
    (sides, signs), bracket = below.relations[0], rest.popleft()
    point, *step = reader.arguments(bracket)
    if [sign.value for sign in signs] == ["mapsto"] and (name := reader.variable(sides[0])):
        body = reader.binding(name, sides[1], place)
    else:
        name, run = "dot", below.run
        if not reader.mentions(run, name):
            dot = Items.of([Factor(named(name, place))])
            run = [*run, Factor(Symbol("OPEN", "(", place), (dot,), "(")]
        body = reader.binding(name, run, place)
    value = called("prox", body, Plain(name), point, *step or [Plain("1")])
    return reader.scripted(value, bracket)
