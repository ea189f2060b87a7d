"""The asymptotic series of a term, as one of its variables grows.

The term must be defined from some point on. The variable is real, so sin(pi x) is only O(1).
"""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from typing import TypeVar

from flint import arb, fmpq

from hdverify.arithmetic.expansions import UNIT, Expansions, Series, Unknown, logarithm, single
from hdverify.arithmetic.intervals import Box, enclosure
from hdverify.arithmetic.signs import Signs
from hdverify.language.functions import FUNCTIONS
from hdverify.language.ranges import Range
from hdverify.language.statements import ALLOWED, Sign, domain
from hdverify.language.terms import (
    INFINITY,
    ONE,
    ZERO,
    Term,
    add,
    call,
    derivative,
    mul,
    number,
    substituted,
    unused,
    variable,
    written,
)

LENGTHS = (2, 4, 9)  # of the series that are tried in turn

Answer = TypeVar("Answer")


def approach(
    terms: Iterable[Term], name: str, end: Term, side: int, box: Box, facts: Iterable[Sign] = ()
) -> tuple["Asymptotics", list[Term]]:
    """The terms in a new variable that grows as this one nears `end`, from above if `side` is 1."""
    x = variable(unused(name, {*box, *end.free}))
    path = end.data * x if end.op == "infinity" else end + x**-1 * side
    return Asymptotics(x.data, box, facts), [substituted(f, {variable(name): path}) for f in terms]


def tends_to(
    f: Term, name: str, end: Term, side: int, box: Box, facts: Iterable[Sign] = ()
) -> Term | None:
    """The `tendency` of f on that approach."""
    near, (moved,) = approach([f], name, end, side, box, facts)
    return near.tendency(moved)


class Asymptotics(Expansions):
    """As the variable `name` grows, for all values of the others at which the facts hold."""

    def __init__(self, name: str, box: Box, facts: Iterable[Sign] = ()) -> None:
        box = {**box, name: Range(fmpq(2**20), None)}
        super().__init__(Signs(box, (fact for fact in facts if name not in fact.gap.free)))
        self.name, self._moving = name, {name}
        self._known: dict[Term, Series] = {}

    def tendency(self, f: Term) -> Term | None:
        """Its limit, which may be one of `INFINITY`. None means only that none was found."""

        def end(u: Series) -> Term:
            grows = u.terms and self.trend(u.terms[0][0]) == 1
            return INFINITY[self._sign(u)] if grows else self.split(u)[1]

        return self._answer(f, end)

    def holds(self, gap: Term, relation: str) -> bool | None:
        """True if it holds from some point on, and False if it fails from some point on."""

        def check(u: Series) -> bool:
            if relation == "!=" and u.terms and self.signs.shows(u.terms[0][1], "!="):
                return True
            return self._sign(u) in ALLOWED[relation]

        return self.signs.shows(gap, relation) or self._answer(gap, check)

    def bounded_below(self, f: Term) -> bool:
        def check(u: Series) -> bool:
            return u.size is None or self.trend(u.size) in (0, -1) or self._sign(u) > 0

        return bool(self._answer(f, check))

    def _answer(self, f: Term, question: Callable[[Series], Answer]) -> Answer | None:
        for length in LENGTHS:
            self.length, self.cut = length, False
            self._known = {variable(self.name): Series(((single(0), ONE),))}
            try:
                return question(self.series(f))
            except Unknown:
                if not self.cut:
                    break
        return None

    def _sign(self, u: Series) -> int:
        if u.size is None:
            return 0
        if not u.terms or not (side := self.side(u.terms[0][1])):
            raise Unknown
        return side

    def _named(self, u: Series) -> Term:
        """A new variable that stands for a series."""
        name = variable(f"series {len(self._moving)}")
        self._moving.add(name.data)
        self._known[name] = u
        return name

    def _order(self, f: Term) -> Term:
        """O(f)."""
        return self._named(Series((), self.series(f).size))

    def series(self, f: Term) -> Series:
        if f not in self._known:
            try:
                self._known[f] = self._expand(f)
            except Unknown:
                span = enclosure(f, self.signs.box)[0] if f.free <= self.signs.box.keys() else ()
                if not span or not all(arb(end).is_finite() for end in span):
                    raise
                self._known[f] = Series((), UNIT)
        return self._known[f]

    def _expand(self, f: Term) -> Series:
        if self._moving.isdisjoint(f.free):
            return self.constant(f)
        match f.op:
            case "add":
                return self.add(*map(self.series, f.args))
            case "mul":
                return reduce(self.multiply, map(self.series, f.args))
            case "pow" if f.args[0].op == "pow" and (f.args[0].args[0].value or 0) > 0:
                return self.series(f.args[0].args[0] ** (f.args[0].args[1] * f.args[1]))  # 1/2^x
            case "pow" if self._moving.isdisjoint(f.args[1].free):
                return self._power(self.series(f.args[0]), f.args[1])
            case "pow":
                return self.series(self._exponential(*f.args))
            case "exp":
                return self._exp(self.series(f.args[0]))
            case "log":
                return self._log(self.series(f.args[0]))
            case "floor":
                return self._floor(f.args[0])
            case op if op in FUNCTIONS:
                return self._kink(f) if FUNCTIONS[op].branches else self._call(f)
        raise Unknown

    def _power(self, u: Series, k: Term) -> Series:
        whole = k.value is not None and k.value.q == 1
        if whole and 0 < k.data <= 4:
            return reduce(self.multiply, [u] * int(k.data.p))
        if self.side(k) == 1 and not (u.terms and self.signs.shows(u.terms[0][1], "!=")):
            if not u.terms:
                return Series((), u.error and self.product(UNIT, u.error, k))
            (scale, c), rest = u.terms[0], Series(u.terms[1:], u.error).size
            lead = self.product(UNIT, scale, k)  # and |a^k - b^k| = O(|a - b|^min(k, 1))
            if rest is not None:
                rest = self.product(lead, self.product(rest, scale, -ONE), call("min", k, ONE))
            return self.gathered([(lead, c**k)], rest)
        c, scale, d = self.factored(u)
        if not whole and self.side(c) != 1:
            raise Unknown
        choices = [mul(*((k - i) / (i + 1) for i in range(j))) for j in range(self.length + 1)]
        lead_term = Series(((self.product(UNIT, scale, k), c**k),))
        return self.multiply(lead_term, self.taylor(choices, d))

    def _exponential(self, base: Term, k: Term) -> Term:
        if not self._moving.isdisjoint(base.free) or self.side(base) == 1:
            return call("exp", k * call("log", base))
        size = call("abs", base)
        if self.side(size) != 1:
            if self._sign(self.series(k)) != 1 or self.side(ONE - size) != 1:
                raise Unknown
            size = (size + 1) / 2
        return self._order(size**k)

    def _exp(self, u: Series) -> Series:
        rough = u.error is not None and self.trend(u.error) != -1
        if rough and u.error != UNIT:  # the leading term, halved, must then bound it
            if self._sign(u) > 0 or self.trend(u.terms[0][0]) != 1:
                raise Unknown
            u = Series(((u.terms[0][0], u.terms[0][1] / 2),))
        growing, c, d = self.split(Series(u.terms) if rough else u)
        scale = UNIT
        for power, k in growing.terms:
            logs = [j - 1 for j, _ in power if isinstance(j, int) and j and power == single(j)]
            scale = self.product(scale, single(logs[0] if logs else power), k)
        if rough:
            return Series((), scale)
        rest = self.taylor([ONE / math.factorial(j) for j in range(self.length + 1)], d)
        return self.multiply(Series(((scale, call("exp", c)),)), rest)

    def _log(self, u: Series) -> Series:
        c, scale, d = self.factored(u)
        if self.side(c) != 1:
            raise Unknown
        lead = [(UNIT, call("log", c)), *((logarithm(base), k) for base, k in scale)]
        slopes = [number(fmpq(-((-1) ** j), j)) for j in range(1, self.length + 1)]
        return self.add(self.gathered(lead), self.taylor([ZERO, *slopes], d))

    def _floor(self, x: Term) -> Series:
        u = self.series(x)
        if u.size is None or self.trend(u.size) == 1:
            return self.add(u, Series((), UNIT))
        _, c, d = self.split(u)
        if self.signs.is_whole(c):
            return self.constant(c - int(self._sign(d) < 0))
        if self.side(c - call("floor", c)) != 1:
            raise Unknown
        return self.constant(call("floor", c))

    def _kink(self, f: Term) -> Series:
        function = FUNCTIONS[f.op]
        try:
            side = self._sign(self.series(written(function.switch, *f.args)))
        except Unknown:
            if function.jumps:
                raise
            parts = list(map(self.series, f.args))  # it commutes with scaling, and is Lipschitz
            top = reduce(self.envelope, (u.size for u in parts)) or UNIT
            leads = [dict(u.terms).get(top, ZERO) for u in parts]
            rests = [
                Series(u.terms[c is not ZERO :], u.error) for u, c in zip(parts, leads, strict=True)
            ]
            return self.gathered([(top, call(f.op, *leads))], *(u.size for u in rests))
        above, below = (written(text, *f.args) for text in function.branches)
        return self.series(above if side > 0 else below if side else (above + below) / 2)

    def _call(self, f: Term) -> Series:
        function, parts = FUNCTIONS[f.op], list(map(self.series, f.args))
        if all(u.size is None or self.trend(u.size) in (0, -1) for u in parts):
            _, centre, offsets = zip(*map(self.split, parts), strict=True)
            if self._is_smooth(f, centre):
                return self._taylor(f, centre, offsets)
            *others, x = f.args
            step = function.ratio or function.difference
            if step and (pole := centre[-1].value) is not None and -20 < pole <= 0:
                after, by = call(f.op, *others, x + 1), written(step, *f.args)
                return self.series(after / by if function.ratio else after - by)
        return self.series(self._far(f))

    def _is_smooth(self, f: Term, centre: tuple[Term, ...]) -> bool:
        """Whether the conditions that change with the variable hold strictly in the limit."""
        switch = FUNCTIONS[f.op].switch
        for near, there in zip(domain(f.op, *f.args), domain(f.op, *centre), strict=True):
            fixed = all(self._moving.isdisjoint(gap.free) for gap, _ in near)
            strict = ((gap, "!=" if how == "!=" else ">") for gap, how in there if how != "==")
            if not fixed and not any(self.signs.shows(*sign) for sign in strict):
                return False
        return not switch or self.signs.shows(written(switch, *centre), "!=")

    def _taylor(self, f: Term, centre: tuple[Term, ...], offsets: tuple[Series, ...]) -> Series:
        moving = [i for i, d in enumerate(offsets) if d.size is not None]
        if len(moving) != 1:
            return self.gathered([(UNIT, call(f.op, *centre))], *(d.size for d in offsets))
        (i,), y = moving, unused("y", f.free)
        g, coefficients = call(f.op, *centre[:i], variable(y), *centre[i + 1 :]), list[Term]()
        while len(coefficients) <= self.length and g.size < 500 and not g.has("diff"):
            coefficients.append(substituted(g, {variable(y): centre[i]}))
            g = derivative(g, y) / len(coefficients)
        return self.taylor(coefficients, offsets[i])

    def _far(self, f: Term) -> Term:
        """The same in simpler functions, where an argument is infinite or at an edge."""
        function, x, n = FUNCTIONS[f.op], f.args[-1], self.length
        if f.op == "binomial" and all(
            self._sign(self.series(j + 1)) > 0 for j in (x, f.args[0] - x)
        ):
            return written("gamma(x + 1)/(gamma(y + 1)*gamma(x - y + 1))", *f.args)
        if f.op == "Phiinv":
            return self._quantile(x)
        if function.meaning and f.op != "loggamma":
            return written(function.meaning, *f.args)
        u = self.series(x)
        side, self.cut = self._sign(u), True
        if not side or self.trend(u.terms[0][0]) != 1:
            if f.op == "loggamma":
                return written(function.meaning, x)
        elif f.op == "atan":
            return written("y*pi/2 - atan(1/x)", x, number(side))
        elif f.op == "Q":
            return call("phi", x) * self._mills(x) / x + int(side < 0)
        elif f.op == "gamma" and side > 0:
            return call("exp", call("loggamma", x))
        elif f.op in ("loggamma", "polygamma") and side > 0:
            order = f.args[0].value if f.op == "polygamma" else fmpq(-1)
            if order is not None and order < 20:
                y, k = self._named(u), int(order.p) + 1
                stirling = written("(x - 1/2)*log(x) - x + log(2*pi)/2", y) + add(
                    *(y ** (1 - j) * (fmpq.bernoulli(j) / (j * j - j)) for j in range(2, n + 1))
                )
                return reduce(derivative, [y.data] * k, stirling) + self._order(y ** (-n - k))
        raise Unknown

    def _mills(self, x: Term) -> Term:
        """x Q(x) / phi(x) for a large positive x. It is even in x."""
        n = self.length
        terms = (x ** (-2 * j) * math.prod(range(-1, -2 * j, -2)) for j in range(n))
        return add(*terms, self._order(x ** (-2 * n)))

    def _quantile(self, p: Term) -> Term:
        """The y with Q(y) = p is sqrt(-2 log p) at first, and that equation then improves it."""
        edge = self.split(self.series(p))[1].value
        if edge not in (0, 1):
            raise Unknown
        level = -2 * call("log", ONE - p if edge else p)
        y = call("sqrt", level + self._order(call("log", level)))
        for _ in range(min(self.length // 2, 2)):
            y = self._named(self.series(y))
            y = call("sqrt", level + written("log(y^2/(2*pi*x^2))", y, self._mills(y)))
        return y if edge else -y
