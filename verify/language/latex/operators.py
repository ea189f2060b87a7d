"""Integrals, sums, limits, extrema, derivatives, proxes and chance: what each reaches over."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from hdverify.language.latex.expressions import SIGNS, Expressions, Run
from hdverify.language.latex.parsing import Factor, Items, Relation
from hdverify.language.latex.plain import ATOM, SUM, Plain, called
from hdverify.language.latex.symbols import Symbol
from hdverify.language.latex.tokens import located
from hdverify.language.syntax import NAME

_EXTREMA = {"min": "minimum", "inf": "minimum", "max": "maximum", "sup": "maximum"}
_JUMPS = {"sign", "floor", "ceil", "P", "cases", "integral", "sum", "limit"}
_LINE = Plain("-inf", SUM), Plain("inf")


class Span(NamedTuple):
    """Where a variable runs."""

    name: str
    low: Plain = _LINE[0]
    high: Plain = _LINE[1]
    open_low: bool = False
    open_high: bool = False


class Operators(Expressions):
    def operator(self, factor: Factor, rest: Run, leading: bool) -> Plain | None:
        word = factor.head.value if factor.has("WORD") else ""
        if factor.has("NAME", "E", "P") and not self.is_value(factor.head.value):
            word = factor.head.value
        if factor.has("NAME") and factor.head.value.startswith("chi_"):
            return self._chi_square(factor)
        if factor.has("OPEN", "cases"):
            return self._cases(factor)
        if factor.has("PAIR", "/"):
            return self._derivative(factor, rest)
        if word in ("sum", "limit") or (word in _EXTREMA and "_" in factor.scripts):
            return self._binder(word, factor, rest, leading)
        if word == "integral":
            return self._integral(factor, rest)
        if word in ("E", "P", "Pr", "indicator"):
            return self._chance(word, factor, rest)
        return self._prox(factor, rest) if word == "prox" else None

    def operand(self, rest: Run) -> Plain:
        """In log E e^X / t, the last factor may be outside the mean and the logarithm."""
        factors, value = list(rest), self.factor(rest)
        first, *reached = factors[: len(factors) - len(rest)]
        if reached[1:] and (_binds(first) or first.head.value == "E"):
            names = [self.variable(_below(first))] if _binds(first) else self.names.random
            if not any(self._mentions(reached[-1:], name) for name in names):
                advice = "put brackets around it, or move its last factor to the front"
                raise located(
                    first.head.place, f"the reach of {first.head.value} is open: {advice}"
                )
        return value

    def _with(self, name: str, body: Iterable[Factor], place: str) -> Plain:
        if not (body := list(body)):
            raise located(place, "an operator lacks its operand")
        self.bound.append(name)
        value = self.sum(body)
        self.bound.pop()
        return value

    def _mentions(self, factors: Iterable[Factor], name: str) -> bool:
        return name in self.names.behind([self.name(s) for factor in factors for s in factor.names])

    def variable(self, run: list[Factor]) -> str:
        alone = len(run) == 1 and run[0].has("NAME") and run[0].simple and not run[0].before
        return self.name(run[0].head) if alone and run[0].head.value != "infty" else ""

    def span(self, relation: Relation) -> Span:
        """From t, t >= a, a < t <= b or t in [a, b)."""
        sides, signs = relation.sides, [sign.value for sign in relation.signs]
        place, name = sides[0][0].head.place, self.variable(sides[len(sides) == 3])
        if signs == ["in"] and name and len(sides[1]) == 1 and not (of := sides[1][0]).before:
            if of.has("NAME", "R_bb") and not of.scripts:
                return Span(name)
            if of.has("OPEN", "(", "[") and of.inside[0].commas == [","] and not of.scripts:
                low, high = (self.single(Items([end], [])) for end in of.inside[0].relations)
                return Span(name, low, high, of.head.value == "(", of.closer == "(")
        elif name and len(sides) < 4 and {sign[0] for sign in signs} in ({"<"}, {">"}, set()):
            strict = [len(sign) == 1 for sign in signs]
            if len(sides) == 3:
                ends = [self.sum(side) for side in sides[::2]]
                step = 1 if signs[0][0] == "<" else -1
                (low, high), (open_low, open_high) = ends[::step], strict[::step]
                return Span(name, low, high, open_low, open_high)
            if not signs:
                return Span(name)
            if signs[0][0] == ">":
                return Span(name, low=self.sum(sides[1]), open_low=strict[0])
            return Span(name, high=self.sum(sides[1]), open_high=strict[0])
        raise located(
            place, r"a range reads t \ge a, a \le t \le b, t \in [a, b] or t \in \mathbb{R}"
        )

    def _binder(self, word: str, factor: Factor, rest: Run, leading: bool) -> Plain:
        place, below, above = factor.head.place, factor.scripts.get("_"), factor.scripts.get("^")
        if not below or below.commas or len(factor.scripts) > 1 + (word == "sum" and bool(above)):
            raise located(place, f"this {word} needs one variable, and its range below it")
        (relation,), change = below.relations, None
        signs, name = [sign.value for sign in relation.signs], self.variable(relation.sides[0])
        if word == "limit":
            if not name or signs not in (["to"], ["down"], ["up"]):
                raise located(place, r"a limit reads \lim_{x \to a}")
            *front, last = relation.sides[1]
            side = "+" if signs == ["down"] else "-" if signs == ["up"] else ""
            if last.scripts.keys() & set(SIGNS) and len(last.scripts) == 1:
                side, last = next(iter(last.scripts)), replace(last, scripts={})
            ends = [self.sum([*front, last])]
            if side and ends[0] not in _LINE:
                change, ends = f"{ends[0].text} {side} 1/{name}", [_LINE[1]]
        elif word == "sum" and above:
            if not name or signs != ["=="]:
                raise located(place, r"a sum reads \sum_{k = a}^{b}")
            ends = [self.sum(relation.sides[1]), self.single(above)]
        else:
            span = self.span(relation)
            name, ends = span.name, [span.low, span.high]
        body = self._with(name, self._reach(word, name, rest, leading), place)
        if word == "sum" and not above:
            if span.low == _LINE[0]:
                raise located(place, "this sum needs its lower end")
            ends[0] = Plain(ends[0].text + " + 1" * span.open_low)
            ends[1] = Plain(ends[1].text + " - 1" * (span.open_high and ends[1] != _LINE[1]))
        elif word in _EXTREMA:
            change = self._closed(span, body, place)
            ends = list(_LINE) if change else ends
        if change:
            words = set(NAME.findall(body.text)) - {name}
            if name in self.names.behind(words - set(self.names.functions)) or (
                NAME.findall(change).count(name) > 1
            ):
                raise located(place, f"here {name} may stand only in the formula itself")
            level = ATOM if change == f"0 + exp({name})" else SUM
            body = body.replacing(name, Plain(change.removeprefix("0 + "), level))
        return called(_EXTREMA.get(word, word), body, Plain(name), *ends)

    def _closed(self, span: Span, body: Plain, place: str) -> str | None:
        """An open end may be added where nothing jumps. Else a change of variable is needed."""
        name, declared = span.name, self.names.ranges.get(span.name)
        if name in tuple("ijklmn") or (declared and declared.whole):
            raise located(place, f"{name} may be whole or real: an extremum is over a real t")
        everywhere = (span.low, span.high) == _LINE
        if everywhere and declared and (declared.low, declared.high) != (None, None):
            raise located(place, f"{name} has a range in `where`: say where it runs here")
        jumps = not _JUMPS.isdisjoint(self.names.behind(NAME.findall(body.text)))
        jumps = jumps or bool(re.search("[<>=]|\\^[(a-zA-Z]", body.text))
        low, high = span.open_low and span.low != _LINE[0], span.open_high and span.high != _LINE[1]
        if jumps and low and span.high == _LINE[1]:
            return f"{span.low.text} + exp({name})"
        if jumps and (low or high):
            raise located(place, "an extremum of what may jump needs a closed range")
        return None

    def _reach(self, word: str, name: str, rest: Run, leading: bool) -> list[Factor]:
        """The factors that a sum, limit or extremum covers."""
        factors = list(rest)
        if not factors:
            return []
        place, what = factors[0].head.place, f"the reach of the {_EXTREMA.get(word, word)}"
        binders = [i for i, f in enumerate(factors) if i and _binds(f)]
        starts = [i for i, f in enumerate(factors) if i and f.before in SIGNS] + [len(factors)]
        count = starts[0]
        # What follows up to the next operator that binds the same name, or else to the end.
        again = (i for i in binders if self._mentions(_below(factors[i]), name))
        stop = next(again, len(factors))
        last = max((i for i in range(stop) if self._mentions([factors[i]], name)), default=0)
        if last >= count:
            longer = next(start for start in starts if start > last)
            if (word != "sum" and not self.is_value(name)) or self.doubts.other_way(place, what):
                count = longer
        inner = next((i for i in binders if last < i < count), None)
        if inner is not None:
            count = inner
        elif word in _EXTREMA and factors[0].bracket and last == 0 and count > 1:
            count = 1 if self.doubts.other_way(place, what) else count
        elif count < len(factors) and not (count == 1 and factors[0].bracket):
            later = next(start for start in starts if start > count)
            apart = any(count <= i < later for i in binders) or (word != "sum" and leading)
            count = later if not apart and self.doubts.other_way(place, what) else count
        return [rest.popleft() for _ in range(count)]

    def _differential(self, factors: list[Factor], index: int) -> str:
        """The variable, if its differential starts at this index."""
        d, *after = factors[index : index + 2]
        upright = d.head.look == r"\mathrm d"
        if not (d.has("NAME", "d") and d.simple and after and d.before in ("", "*")):
            return ""
        apart = upright or d.head.spaced or not self.is_value("d") or index + 2 == len(factors)
        return self.variable(after) if apart else ""

    def _integral(self, factor: Factor, rest: Run) -> Plain:
        place, scripts = factor.head.place, factor.scripts
        if scripts.keys() == {"_", "^"}:
            ends = self.single(scripts["_"]), self.single(scripts["^"])
        elif scripts.keys() == {"_"} and self.variable(scripts["_"].run) == "R_bb":
            ends = _LINE
        else:
            raise located(place, "an integral needs both its ends")
        factors, depth, one = list(rest), 1, Factor(Symbol("NUMBER", "1", place))
        for index, part in enumerate(factors):
            top = part.inside[0].run if part.has("PAIR", "/") and not part.scripts else []
            above = len(top) > 1 and not any(f.before in SIGNS for f in top[1:])
            above = above and part.before != "/" and not self._is_derivative(part)
            name = self._differential(top, len(top) - 2) if above else ""
            name, inside = name or self._differential(factors, index), bool(name)
            if depth := depth + part.has("WORD", "integral") - bool(name):
                continue
            body, after = factors[:index], factors[index + 2 - inside :]
            if inside:
                numerator = Items([Relation([top[:-2] or [one]], [])], [])
                body.append(replace(part, inside=(numerator, part.inside[1])))
            beside = after and not after[0].before
            runs_on = beside and (inside or not body or after[0].head.kind in ("NAME", "OPEN"))
            if runs_on or (after and after[0].before == "/" and self._mentions(after[:1], name)):
                raise located(place, f"put d{name} at the end of the integrand")
            while len(rest) > len(after):
                rest.popleft()
            return called("integral", self._with(name, body or [one], place), Plain(name), *ends)
        raise located(place, r"an integral needs its differential, as in \,dt")

    def _is_derivative(self, fraction: Factor) -> bool:
        top, bottom = (items.run for items in fraction.inside)
        firsts = {run[0].head.value if run and not run[0].before else "" for run in (top, bottom)}
        plain = not any(f.before for f in top[1:2]) and not any(f.before in SIGNS for f in top)
        shaped = plain and len(bottom) == 2 and bottom[1].has("NAME") and not bottom[1].before
        return shaped and firsts in ({"d"}, {"partial"})

    def _derivative(self, fraction: Factor, rest: Run) -> Plain | None:
        if not self._is_derivative(fraction):
            return None
        place, ((d, *body), (under, along)) = fraction.head.place, (i.run for i in fraction.inside)
        both = d.head.look == "d" and self.is_value("d")
        if both and self.doubts.other_way(place, "a fraction with the variable d above and below"):
            return None
        orders = [[self.single(s) for s in f.scripts.values() if s] for f in (d, along)]
        name = self.name(along.head)
        if orders[0] != orders[1] or under.scripts or fraction.scripts:
            raise located(place, r"a derivative reads \frac{d^2}{dx^2}")
        if not body:
            body = _take(rest, lambda f: f.before in SIGNS)
            cuts = [i for i, f in enumerate(body) if i and (f.before == "*" or _starts_anew(f))]
            cut = 1 if body[1:] and body[0].bracket and body[1].before != "/" else min(cuts or [0])
            if cut and not self.doubts.other_way(place, "the reach of the derivative"):
                rest.extendleft(reversed(body[cut:]))
                body = body[:cut]
        if (other := self.variable(body)) != name and other in self.names.ranges:
            raise located(place, f"{other} is a variable of its own, and not a function of {name}")
        return called("diff", self._with(name, body, place), Plain(name), *orders[0])

    def _prox(self, factor: Factor, rest: Run) -> Plain:
        place, below = factor.head.place, factor.scripts.get("_")
        if not (below and len(factor.scripts) == 1 and rest and rest[0].bracket) or below.commas:
            raise located(place, r"a prox reads \operatorname{prox}_{\lambda f}(x)")
        (sides, signs), bracket = below.relations[0], rest.popleft()
        point, *step = self.arguments(bracket)
        if [sign.value for sign in signs] == ["mapsto"] and (name := self.variable(sides[0])):
            body = self._with(name, sides[1], place)
        else:
            name, run = "dot", below.run
            if not self._mentions(run, name):
                dot = Items([Relation([[Factor(Symbol("NAME", name, look=name))]], [])], [])
                run = [*run, Factor(Symbol("OPEN", "(", place), (dot,), "(")]
            body = self._with(name, run, place)
        value = called("prox", body, Plain(name), point, *step or [Plain("1")])
        return self.scripted(value, bracket)

    def _chance(self, word: str, factor: Factor, rest: Run) -> Plain:
        place, scripts = factor.head.place, dict(factor.scripts)
        if word == "indicator" and (below := scripts.pop("_", None)):
            return self.scripted(self._indicator(below, place), replace(factor, scripts=scripts))
        if below := scripts.pop("_", None):
            over = {self.variable(Items([relation], []).run) for relation in below.relations}
            if over != set(self.names.random):
                raise located(place, f"{word} is over all the random variables, and not just some")
        if not rest or rest[0].before or scripts.keys() - {"^"}:
            raise located(place, f"{word} lacks its argument")
        bracket, whole = rest[0], replace(factor, scripts=scripts)
        inside = bracket.bracket
        if word == "E" and inside and bracket.scripts and inside.run:
            what = "a power after the bracket of E"
            turned = "+" in bracket.scripts or "-" in bracket.scripts
            inside = None if turned or self.doubts.other_way(place, what) else inside
        if word == "E" and not inside:
            body = _take(rest, lambda f: f.before in SIGNS or f.has("WORD", "E", "P", "Pr"))
            return self.scripted(Plain(f"E[{self.sum(body).text}]"), whole)
        if not inside:
            raise located(place, "an event stands in brackets")
        self.require_closed(rest.popleft())
        if word == "indicator":
            value = self._indicator(inside, place)
        else:
            value = Plain(f"{word[0]}[{self._event(inside, place)}]")
        return self.scripted(self.scripted(value, bracket), whole)

    def _event(self, items: Items, place: str) -> str:
        items = unwrapped(items)
        commas = ["and" if comma == "," else comma for comma in items.commas]
        if ";" in commas or {"and", "or"} <= set(commas):
            raise located(place, "join events by commas, by and, or by or")
        parts = [" ".join(self.condition(relation)) for relation in items.relations]
        return parts[0] + "".join(f" {c} {part}" for c, part in zip(commas, parts[1:], strict=True))

    def condition(self, relation: Relation) -> list[str]:
        """As `chain`, but it may also name a range."""
        if [sign.value for sign in relation.signs] != ["in"]:
            return self.chain(relation)
        span = self.span(relation)
        low = [span.low.text, "<" if span.open_low else "<="] * (span.low != _LINE[0])
        high = ["<" if span.open_high else "<=", span.high.text] * (span.high != _LINE[1])
        return [*low, span.name, *high]

    def _indicator(self, items: Items, place: str) -> Plain:
        return Plain(f"cases({self._event(items, place)}, 1, 0)")

    def _cases(self, factor: Factor) -> Plain:
        """Its list has a condition before each value, but for a last one that needs none."""
        self.require_closed(factor)
        place = factor.head.place
        cells = [Items([relation], []) for relation in factor.inside[0].relations]
        parts = [
            self.single(cell).text if i % 2 or cell is cells[-1] else self._event(cell, place)
            for i, cell in enumerate(cells)
        ]
        return self.scripted(Plain(f"cases({', '.join(parts)})"), factor)

    def _chi_square(self, factor: Factor) -> Plain | None:
        """The square in \\chi^2_k is part of a name."""
        head, power = factor.head, factor.scripts.get("^")
        if len(factor.scripts) != 1 or not power or self.single(power).text != "2":
            return None
        if (name := self.name(replace(head, value="chi2" + head.value[3:]))) in self.names.values:
            return Plain(name)
        if self.names.random.get(self.name(head), "").lstrip().startswith("chi2"):
            raise located(head.place, rf"this would square a chi-square: declare it as {name}")
        return None


def unwrapped(items: Items) -> Items:
    """An event without the brackets around it."""
    first = items.run[0] if len(items.run) == 1 else None
    inside = first.bracket if first and not (first.scripts or first.before) else None
    return inside if inside and not inside.run else items


def _binds(factor: Factor) -> bool:
    return factor.has("WORD", "sum", "limit", *_EXTREMA) and "_" in factor.scripts


def _starts_anew(factor: Factor) -> bool:
    return factor.has("PAIR", "/") and any(
        f.has("NAME", "d", "partial") for f in factor.inside[0].run
    )


def _below(binder: Factor) -> list[Factor]:
    """The side of a binder's subscript that holds its variable."""
    sides = binder.scripts["_"].relations[0].sides
    return sides[len(sides) == 3]


def _take(rest: Run, stops: Callable[[Factor], bool]) -> list[Factor]:
    """The first factor, and those after it up to one that `stops`."""
    taken: list[Factor] = []
    while rest and not (taken and stops(rest[0])):
        taken.append(rest.popleft())
    return taken
