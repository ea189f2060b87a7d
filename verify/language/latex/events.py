"""Means, probabilities, indicators and cases, and the events that they hold."""

from dataclasses import replace

from hdverify.language.latex.binders import LINE, span_of
from hdverify.language.latex.expressions import SIGNS, Expressions, Run, take
from hdverify.language.latex.parsing import Factor, Items, Relation
from hdverify.language.latex.plain import Plain
from hdverify.language.latex.symbols import Symbol
from hdverify.language.latex.tokens import located


def chance(reader: Expressions, word: str, factor: Factor, rest: Run) -> Plain:
    place, scripts = factor.head.place, dict(factor.scripts)
    if word == "indicator" and (below := scripts.pop("_", None)):
        point = rest[0].inside[0].run if rest and rest[0].bracket and not rest[0].before else []
        if reader.variable(point) and not rest[0].scripts:
            if unwrapped(below).relations[0].signs:
                raise located(place, r"an indicator before (x) may be a function of x: use \cdot")
            below = Items([Relation([point, below.run], [Symbol("REL", "in", place)])], [])
            rest.popleft()
        return reader.scripted(_indicator(reader, below, place), replace(factor, scripts=scripts))
    if below := scripts.pop("_", None):
        over = {reader.variable(part.run) for part in below.parts}
        if over != set(reader.names.random):
            raise located(place, f"{word} is over all the random variables, and not just some")
    if not rest or rest[0].before or scripts.keys() - {"^"}:
        raise located(place, f"{word} lacks its argument")
    bracket, whole = rest[0], replace(factor, scripts=scripts)
    inside = bracket.bracket
    if word == "E" and inside and bracket.scripts and inside.run:
        what = "a power after the bracket of E"
        turned = "+" in bracket.scripts or "-" in bracket.scripts
        inside = None if turned or reader.doubts.other_way(place, what) else inside
    if word == "E" and not inside:
        body = take(rest, lambda f: f.before in SIGNS or f.has("WORD", "E", "P", "Pr"))
        if scripts and body[1:]:
            reader.require_end(factor, body[-1], reader.names.random)
        return reader.scripted(Plain(f"E[{reader.sum(body).text}]"), whole)
    if not inside:
        raise located(place, "an event stands in brackets")
    reader.require_closed(rest.popleft())
    if word == "indicator":
        value = _indicator(reader, inside, place)
    else:
        value = Plain(f"{word[0]}[{_event(reader, inside, place)}]")
    return reader.scripted(reader.scripted(value, bracket), whole)


def _indicator(reader: Expressions, items: Items, place: str) -> Plain:
    return Plain(f"cases({_event(reader, items, place)}, 1, 0)")


def cases(reader: Expressions, factor: Factor) -> Plain:
    """Its list has a condition before each value, but for a last one that needs none."""
    reader.require_closed(factor)
    place, cells = factor.head.place, factor.inside[0].parts
    parts = [
        reader.single(cell).text if i % 2 or cell is cells[-1] else _event(reader, cell, place)
        for i, cell in enumerate(cells)
    ]
    return reader.scripted(Plain(f"cases({', '.join(parts)})"), factor)


def chi_square(reader: Expressions, factor: Factor) -> Plain | None:
    """The square in \\chi^2_k is part of a name."""
    head, power = factor.head, factor.scripts.get("^")
    raised = factor.has("NAME") and head.value.startswith("chi_") and len(factor.scripts) == 1
    if not (raised and power and reader.single(power).text == "2"):
        return None
    if (name := reader.name(replace(head, value="chi2" + head.value[3:]))) in reader.names.values:
        return Plain(name)
    if reader.names.random.get(reader.name(head), "").lstrip().startswith("chi2"):
        raise located(head.place, rf"this would square a chi-square: declare it as {name}")
    return None


def _event(reader: Expressions, items: Items, place: str) -> str:
    items = unwrapped(items)
    commas = ["and" if comma == "," else comma for comma in items.commas]
    if ";" in commas or {"and", "or"} <= set(commas):
        raise located(place, "join events by commas, by and, or by or")
    parts = [" ".join(condition(reader, relation)) for relation in items.relations]
    return parts[0] + "".join(f" {c} {part}" for c, part in zip(commas, parts[1:], strict=True))


def condition(reader: Expressions, relation: Relation) -> list[str]:
    """As `chain`, but it may also name a range."""
    if [sign.value for sign in relation.signs] != ["in"]:
        return reader.chain(relation)
    span = span_of(reader, relation)
    low = [span.low.text, "<" if span.open_low else "<="] * (span.low != LINE[0])
    high = ["<" if span.open_high else "<=", span.high.text] * (span.high != LINE[1])
    return [*low, span.name, *high]


def unwrapped(items: Items) -> Items:
    """An event without the brackets around it."""
    first = items.run[0] if len(items.run) == 1 else None
    inside = first.bracket if first and not (first.scripts or first.before) else None
    return inside if inside and not inside.run else items
