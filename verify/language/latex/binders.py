"""Sums, limits and extrema: where the variable runs, and which factors each covers."""

import re
from dataclasses import replace
from typing import NamedTuple

from hdverify.language.latex.expressions import SIGNS, Expressions, Run
from hdverify.language.latex.parsing import Factor, Relation
from hdverify.language.latex.plain import ATOM, SUM, Plain, called
from hdverify.language.latex.tokens import located
from hdverify.language.syntax import NAME

EXTREMA = {"min": "minimum", "inf": "minimum", "max": "maximum", "sup": "maximum"}
_JUMPS = {"sign", "floor", "ceil", "P", "cases", "integral", "sum", "limit"}
LINE = Plain("-inf", SUM), Plain("inf")


class Span(NamedTuple):
    """Where a variable runs."""

    name: str
    low: Plain = LINE[0]
    high: Plain = LINE[1]
    open_low: bool = False
    open_high: bool = False


def span_of(reader: Expressions, relation: Relation) -> Span:
    """From t, t >= a, a < t <= b or t in [a, b)."""
    sides, signs = relation.sides, [sign.value for sign in relation.signs]
    place, name = sides[0][0].head.place, reader.variable(sides[len(sides) == 3])
    if signs == ["in"] and name and len(sides[1]) == 1 and not (of := sides[1][0]).before:
        if of.has("NAME", "R_bb") and not of.scripts:
            return Span(name)
        if of.has("OPEN", "(", "[") and of.inside[0].commas == [","] and not of.scripts:
            low, high = map(reader.single, of.inside[0].parts)
            return Span(name, low, high, of.head.value == "(", of.closer == "(")
    elif name and len(sides) < 4 and {sign[0] for sign in signs} in ({"<"}, {">"}, set()):
        strict = [len(sign) == 1 for sign in signs]
        if len(sides) == 3:
            ends = [reader.sum(side) for side in sides[::2]]
            step = 1 if signs[0][0] == "<" else -1
            (low, high), (open_low, open_high) = ends[::step], strict[::step]
            return Span(name, low, high, open_low, open_high)
        if not signs:
            return Span(name)
        if signs[0][0] == ">":
            return Span(name, low=reader.sum(sides[1]), open_low=strict[0])
        return Span(name, high=reader.sum(sides[1]), open_high=strict[0])
    raise located(place, r"a range reads t \ge a, a \le t \le b, t \in [a, b] or t \in \mathbb{R}")


def binder(reader: Expressions, word: str, factor: Factor, rest: Run, leading: bool) -> Plain:
    place, below, above = factor.head.place, factor.scripts.get("_"), factor.scripts.get("^")
    if not below or below.commas or len(factor.scripts) > 1 + (word == "sum" and bool(above)):
        raise located(place, f"this {word} needs one variable, and its range below it")
    (relation,), change = below.relations, None
    signs, name = [sign.value for sign in relation.signs], reader.variable(relation.sides[0])
    if word == "limit":
        if not name or signs not in (["to"], ["down"], ["up"]):
            raise located(place, r"a limit reads \lim_{x \to a}")
        *front, last = relation.sides[1]
        side = "+" if signs == ["down"] else "-" if signs == ["up"] else ""
        if last.scripts.keys() & set(SIGNS) and len(last.scripts) == 1:
            side, last = next(iter(last.scripts)), replace(last, scripts={})
        ends = [reader.sum([*front, last])]
        if side and ends[0] not in LINE:
            change, ends = f"{ends[0].text} {side} 1/{name}", [LINE[1]]
    elif word == "sum" and above:
        if not name or signs != ["=="]:
            raise located(place, r"a sum reads \sum_{k = a}^{b}")
        ends = [reader.sum(relation.sides[1]), reader.single(above)]
    else:
        span = span_of(reader, relation)
        name, ends = span.name, [span.low, span.high]
    body = reader.binding(name, _reach(reader, word, name, rest, leading), place)
    if word == "sum" and not above:
        if span.low == LINE[0]:
            raise located(place, "this sum needs its lower end")
        ends[0] = Plain(ends[0].text + " + 1" * span.open_low)
        ends[1] = Plain(ends[1].text + " - 1" * (span.open_high and ends[1] != LINE[1]))
    elif word in EXTREMA:
        change = _closed(reader, span, body, place)
        ends = list(LINE) if change else ends
    if change:
        words = set(NAME.findall(body.text)) - {name}
        if name in reader.names.behind(words - set(reader.names.functions)) or (
            NAME.findall(change).count(name) > 1
        ):
            raise located(place, f"here {name} may stand only in the formula itself")
        level = ATOM if change == f"0 + exp({name})" else SUM
        body = body.replacing(name, Plain(change.removeprefix("0 + "), level))
    return called(EXTREMA.get(word, word), body, Plain(name), *ends)


def _closed(reader: Expressions, span: Span, body: Plain, place: str) -> str | None:
    """An open end may be added where nothing jumps. Else a change of variable is needed."""
    name, declared = span.name, reader.names.ranges.get(span.name)
    if name in tuple("ijklmn") or (declared and declared.whole):
        raise located(place, f"{name} may be whole or real: an extremum is over a real t")
    everywhere = (span.low, span.high) == LINE
    if everywhere and declared and (declared.low, declared.high) != (None, None):
        raise located(place, f"{name} has a range in `where`: say where it runs here")
    jumps = not _JUMPS.isdisjoint(reader.names.behind(NAME.findall(body.text)))
    jumps = jumps or bool(re.search("[<>=]|\\^[(a-zA-Z]", body.text))
    low, high = span.open_low and span.low != LINE[0], span.open_high and span.high != LINE[1]
    if jumps and low and span.high == LINE[1]:
        return f"{span.low.text} + exp({name})"
    if jumps and (low or high):
        raise located(place, "an extremum of what may jump needs a closed range")
    return None


def _reach(reader: Expressions, word: str, name: str, rest: Run, leading: bool) -> list[Factor]:
    """The factors that a sum, limit or extremum covers."""
    factors = list(rest)
    if not factors:
        return []
    place, what = factors[0].head.place, f"the reach of the {EXTREMA.get(word, word)}"
    binders = [i for i, f in enumerate(factors) if i and binds(f)]
    starts = [i for i, f in enumerate(factors) if i and f.before in SIGNS] + [len(factors)]
    count = starts[0]
    # What follows up to the next operator that binds the same name, or else to the end.
    again = (i for i in binders if reader.mentions(below_of(factors[i]), name))
    stop = next(again, len(factors))
    last = max((i for i in range(stop) if reader.mentions([factors[i]], name)), default=0)
    if last >= count:
        longer = next(start for start in starts if start > last)
        if (word != "sum" and not reader.is_value(name)) or reader.doubts.other_way(place, what):
            count = longer
    inner = next((i for i in binders if last < i < count), None)
    if inner is not None:
        count = inner
    elif word in EXTREMA and factors[0].bracket and last == 0 and count > 1:
        count = 1 if reader.doubts.other_way(place, what) else count
    elif count < len(factors) and not (count == 1 and factors[0].bracket):
        later = next(start for start in starts if start > count)
        apart = any(count <= i < later for i in binders) or (word != "sum" and leading)
        count = later if not apart and reader.doubts.other_way(place, what) else count
    return [rest.popleft() for _ in range(count)]


def binds(factor: Factor) -> bool:
    return factor.has("WORD", "sum", "limit", *EXTREMA) and "_" in factor.scripts


def below_of(binder: Factor) -> list[Factor]:
    """The side of a binder's subscript that holds its variable."""
    sides = binder.scripts["_"].relations[0].sides
    return sides[len(sides) == 3]
