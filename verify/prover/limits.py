"""Limits at infinity, from leading terms and l'Hôpital's rule.

A term is (c + o(1)) S, where the scale S is exp(sum of a_r x^r) x^p log(x)^q. A c of zero says
only that the term is smaller than S.
"""

from typing import TypeAlias

from flint import fmpq

from hdverify.arithmetic.intervals import Box, enclosure
from hdverify.arithmetic.normal_forms import vanishes
from hdverify.arithmetic.rational_functions import factored
from hdverify.arithmetic.signs import Signs
from hdverify.language.functions import FUNCTIONS
from hdverify.language.terms import ONE, ZERO, Term, add, call, derivative, mul, variable, written

POWER, LOG = fmpq(0), fmpq(-1)  # the keys of p and q in a scale. That of a_r is r.
MAX_STEPS = 2000
MAX_DEPTH = 4  # of l'Hôpital's rule

Scale: TypeAlias = dict[fmpq, Term]
Lead: TypeAlias = tuple[Term, Scale]


class _Unknown(Exception):
    pass


def limit(f: Term, name: str, box: Box) -> Term | None:
    """The finite limit of f as this variable grows, for all values of the others in the box.

    f must be defined from some point on. None means only that no limit was found.
    """
    try:
        return _Asymptotics(name, box).limit(f)
    except _Unknown:
        return None


class _Asymptotics:
    def __init__(self, name: str, box: Box) -> None:
        self.name, self.x, self.box, self.signs = name, variable(name), box, Signs(box)
        self._steps, self._depth = 0, 0

    def limit(self, f: Term) -> Term:
        c, scale = self.lead(f)
        if (trend := self._trend(scale)) > 0:
            raise _Unknown
        return ZERO if trend else c

    def _side(self, c: Term) -> int:
        """The sign of a coefficient that is nowhere zero."""
        if (signs := self.signs.of(c)) not in ({1}, {-1}):
            raise _Unknown
        return min(signs)

    def _trend(self, scale: Scale) -> int:
        return self._side(scale[max(scale)]) if scale else 0

    def lead(self, f: Term) -> Lead:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise _Unknown
        if self.name not in f.free:
            return f, {}
        c, scale = self._rough(f)
        if not scale and vanishes(c, self.signs):
            return self._by_derivative(f)
        return c, scale

    def _rough(self, f: Term) -> Lead:
        if f is self.x:
            return ONE, {POWER: ONE}
        if f.op == "add":
            best, *others = map(self.lead, f.args)
            for c, scale in others:
                trend = self._trend(_product(scale, _power(best[1], -ONE)))
                best = best if trend < 0 else (c, scale) if trend else (best[0] + c, scale)
            return best
        if f.op == "mul":
            cs, scales = zip(*map(self.lead, f.args), strict=True)
            return mul(*cs), _product(*scales)
        if f.op == "pow":
            return self._power(*f.args)
        if f.op == "exp":
            return self._exp(f.args[0])
        if f.op == "log":
            return self._log(f.args[0])
        if f.op not in FUNCTIONS or FUNCTIONS[f.op].switch or len(f.args) > 1:
            raise _Unknown
        return self._call(f)

    def _power(self, base: Term, k: Term) -> Lead:
        c, scale = self.lead(base)
        whole = k.value is not None and k.value.q == 1
        if not (whole and k.data > 0) and self._side(c) < 0 and not whole:
            raise _Unknown
        if self.name in k.free:
            return self._exp(k * call("log", base))
        return c**k, _power(scale, k)

    def _exp(self, u: Term) -> Lead:
        """Take the growing terms off u, one by one."""
        total: Scale = {}
        c, scale = self.lead(u)
        while self._trend(scale) > 0:
            self._side(c)
            if scale == {LOG: ONE}:
                total, u = _product(total, {POWER: c}), u - c * call("log", self.x)
            elif scale.keys() == {POWER} and (r := scale[POWER].value) is not None:
                total, u = _product(total, {r: c}), u - c * self.x**r
            else:
                raise _Unknown
            c, scale = self.lead(factored(u))
        return call("exp", ZERO if scale else c), total

    def _log(self, u: Term) -> Lead:
        c, scale = self.lead(u)
        if self._side(c) < 0 or scale.keys() == {LOG}:
            raise _Unknown
        if not scale:
            return call("log", c), {}
        key = max(scale)
        return scale[key], {LOG: ONE} if key == POWER else {POWER: ONE * key}

    def _call(self, f: Term) -> Lead:
        function, (c, scale) = FUNCTIONS[f.op], self.lead(f.args[0])
        if self._trend(scale) <= 0:
            value = call(f.op, ZERO if scale else c)
            if not enclosure(value, self.box)[1]:
                raise _Unknown
            return value, {}
        if function.meaning:
            return self.lead(written(function.meaning, *f.args))
        rising = (self._side(c) > 0) == (function.shape == "rises")
        if function.shape not in ("rises", "falls") or not function.span[rising]:
            raise _Unknown
        return written(function.span[rising]), {}

    def _by_derivative(self, f: Term) -> Lead:
        """For an f that tends to 0: f / S and f' / S' have the same limit, if S tends to 0 too."""
        self._depth += 1
        try:
            if self._depth <= MAX_DEPTH:
                c, scale = self.lead(factored(derivative(f, self.name)))
                if scale and (r := max(scale)) > POWER and self._trend(scale) < 0:
                    return c / (scale[r] * r), _product(scale, {POWER: ONE - r})
                if scale and r == POWER and self._side(scale[POWER] + 1) < 0:
                    return c / (scale[POWER] + 1), _product(scale, {POWER: ONE})
        except _Unknown:
            pass
        finally:
            self._depth -= 1
        return ZERO, {}


def _product(*scales: Scale) -> Scale:
    keys = {key for scale in scales for key in scale}
    total = {key: factored(add(*(scale.get(key, ZERO) for scale in scales))) for key in keys}
    return {key: a for key, a in total.items() if a is not ZERO}


def _power(scale: Scale, k: Term) -> Scale:
    return {key: a * k for key, a in scale.items()}
