"""Evidence that two sympy expressions are equal, from the prover and the search of formulas."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Number

import sympy as sp
from flint import arb, ctx, fmpq

from hdverify.arithmetic.floats import is_typed
from hdverify.arithmetic.integrals import Values
from hdverify.arithmetic.programs import compiled
from hdverify.claims.evidence import Basis, Evidence, Finding, states, undecided
from hdverify.claims.formulas.decision import doubt_of_domain, settle
from hdverify.errors import require_kind
from hdverify.language.ranges import Range, read_number
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import Term, variable
from hdverify.prover.problem import ABOUT, Problem
from hdverify.symbolic.conversion import Converter, Unsupported, decimal
from hdverify.symbolic.operators import E
from hdverify.symbolic.printing import latex

FLOAT_ERROR = 1e-10  # relative, that a float in an expression is taken to have at most

_OPERATORS = (sp.Integral, sp.Limit, sp.Sum, sp.Product, sp.Subs)
_ADVICE = "The sides must be defined at the same points: give `assume=[...]`, or narrower symbols."


@states
def identical(
    left: sp.Expr, right: sp.Expr, label: str = "", *, assume: Sequence[sp.Rel] = ()
) -> Evidence:
    """The evidence on whether the sympy expressions `left` and `right` are equal.

    They are compared for all real values that the symbols' assumptions and the relations in
    `assume` allow. Where neither side is defined, nothing is claimed. `label` names the identity in
    the report.
    """
    require_kind(str, label=label)
    require_kind(list | tuple | set, assume=assume)
    require_kind(sp.Basic | sp.MatrixBase | Number, left=left, right=right)
    sides = [sp.sympify(side, strict=True) for side in (left, right)]
    if not all(isinstance(side, sp.Expr) and not side.is_Matrix for side in sides):
        raise TypeError("hv.identical compares two scalar expressions: yield one for each entry")
    statement = f"{label}{': ' if label else ''}${latex(sides[0])} = {latex(sides[1])}$"
    worked_out = [side.doit() if side.has(*_OPERATORS) else side for side in sides]
    try:
        evidence = _Identity(worked_out, [c for c in assume if c != sp.true]).evidence()
    except Unsupported as error:
        evidence = undecided(f"Not decided: {error}.")
    if worked_out != sides:
        evidence = _unsure(evidence, "This rests on sympy's value of an integral, sum or limit.")
    at = ", ".join(f"{name} = {value}" for name, value in evidence.point.items())
    at = f" At {at}:" if at and evidence.finding == Finding.CONTRADICTS else ""
    plain = evidence.basis == Basis.PROOF and evidence.finding == Finding.AGREES
    summary = statement if plain else f"{statement}.{at} {evidence.summary}"
    return replace(evidence, summary=summary, point={})


def _unsure(evidence: Evidence, reason: str) -> Evidence:
    """What is left of the evidence when the statement may not be the one that was meant."""
    finding = Finding.AGREES if evidence.finding == Finding.AGREES else Finding.UNDECIDED
    summary = reason if evidence.basis == Basis.PROOF else f"{evidence.summary} {reason}"
    sensitivity = 0.0 if evidence.basis == Basis.PROOF else evidence.sensitivity
    return replace(
        evidence, finding=finding, basis=Basis.BOUNDED, summary=summary, sensitivity=sensitivity
    )


class _Identity:
    """The symbols' assumptions, as ranges and hypotheses."""

    def __init__(self, sides: Sequence[sp.Expr], assume: Sequence[sp.Rel]) -> None:
        self.sides, self.assume = sides, assume
        everything = sp.Tuple(*sides, *assume)
        self.normals = {g: f"{g} " for mean in everything.atoms(E) for g in mean.normals}
        if not everything.free_symbols.isdisjoint(self.normals):
            raise Unsupported("a normal stands outside its expectation")
        self.meanings: dict[sp.Expr, Term] = {g: variable(n) for g, n in self.normals.items()}
        self.ranges: dict[str, Range] = {}
        self.solved: dict[str, Term] = {}
        self.hypotheses: list[Clause] = []
        self.names = {s: self._declare(s) for s in sp.ordered(everything.free_symbols)}

    def _declare(self, symbol: sp.Symbol) -> str:
        if not symbol.is_Symbol or symbol.is_real is False:
            raise Unsupported(f"{symbol} is not a real variable")
        name = symbol.name
        while name in self.ranges or name in self.solved:
            name += "'"  # sympy tells apart two symbols of one name by their assumptions
        span, x = Range(None, None, bool(symbol.is_integer)), variable(name)
        if symbol.is_nonnegative:
            span = span.above(fmpq(0), strict=bool(symbol.is_positive))
        if symbol.is_nonpositive:
            span = span.below(fmpq(0), strict=bool(symbol.is_negative))
        if symbol.is_odd or symbol.is_even:
            half = f"floor({name}/2)"
            x = self.solved[name] = 2 * variable(half) + int(symbol.is_odd)
            ends = ((span.low, 1), (span.high, -1))
            self.hypotheses += [
                Clause((Sign(k * (x - e), ">="),)) for e, k in ends if e is not None
            ]
            self.ranges[half] = Range(None, None, whole=True)
        else:
            self.ranges[name] = span
        if symbol.is_zero is False and fmpq(0) in span:
            self.hypotheses.append(Clause((Sign(x, "!="),)))
        self.meanings[symbol] = x
        return name

    def _problems(self) -> list[Problem]:
        """The identity where its left side is defined, and where its right side is."""
        space = Problem(
            ranges=self.ranges,
            normals=tuple(self.normals.values()),
            solved=self.solved,
            advice=_ADVICE,
        )
        integers = [name for name, span in self.ranges.items() if span.whole]
        given, *readers = (Converter(self.meanings, integers) for _ in range(3))
        assumed = [Clause((given.sign(relation),)) for relation in self.assume]
        hypotheses = (*self.hypotheses, *space.unsettled(*given.requirements), *assumed)
        a, b = (reader.term(side) for reader, side in zip(readers, self.sides, strict=True))
        needs = [space.unsettled(*reader.requirements) for reader in readers]
        inner = tuple(n for n in needs[0] + needs[1] if not n.free <= self.ranges.keys())
        claim = Clause((Sign(a - b, "=="),), "it", (a, b))
        return [
            replace(
                space,
                hypotheses=hypotheses + tuple(need for need in own if need not in inner),
                requirements=tuple(dict.fromkeys(other + inner)),
                claims=(claim,),
                operators=(a, b),
            ).narrowed()
            for own, other in (needs, needs[::-1])
        ]

    def evidence(self) -> Evidence:
        forward, backward = self._problems()
        evidence = settle(forward, 0)
        if evidence.finding == Finding.AGREES and backward.requirements:
            doubt = doubt_of_domain(backward, 0)
            evidence = evidence if doubt is None else doubt
        if evidence.finding == Finding.EMPTY:
            return undecided("The left side is defined nowhere that the assumptions allow.")
        floats = sp.Tuple(*self.sides).atoms(sp.Float)
        rounded = {x for x in floats if not is_typed(float(x))}
        if evidence.finding == Finding.CONTRADICTS:
            point = {s: read_number(x) for s, x in evidence.point.items() if ABOUT not in str(x)}
            if not all(_allows(symbol, point.get(name)) for symbol, name in self.names.items()):
                return _unsure(evidence, "But the symbols' assumptions exclude that point.")
            exact = point.keys() == evidence.point.keys()
            if rounded and not (exact and self._differ_anyway(floats, point)):
                return _unsure(evidence, "Rounded floats may be the cause: use sp.Rational.")
        elif rounded and evidence.finding == Finding.AGREES:
            return _unsure(evidence, "Each float was read as its decimal.")
        return evidence

    def _differ_anyway(self, floats: set[sp.Float], point: dict[str, fmpq]) -> bool:
        """Whether the sides differ at this point, whatever errors the floats have."""
        names = {x: f"float {number}" for number, x in enumerate(floats)}
        reader = Converter(self.meanings | {x: variable(name) for x, name in names.items()})
        gap = reader.term(self.sides[0]) - reader.term(self.sides[1])
        with ctx.workprec(256):
            balls = {name: decimal(x) * arb(1, FLOAT_ERROR) for x, name in names.items()}
            return bool(abs(compiled(gap).run(Values(), point | balls)[0]) > 0)


def _allows(symbol: sp.Symbol, value: fmpq | None) -> bool:
    """Some assumptions, such as being prime, are not ranges. None stands for no fraction."""
    if value is None:
        return symbol.is_rational is symbol.is_algebraic is symbol.is_integer is None
    number = sp.Rational(int(value.p), int(value.q))
    return all(
        getattr(number, f"is_{fact}") == truth for fact, truth in symbol.assumptions0.items()
    )
