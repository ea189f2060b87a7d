"""Polynomial inequalities under polynomial facts, decided by z3 (Jovanović and de Moura, 2012).

Each root and function call is one more unknown, of which only its relation and its bounds are kept.
"""

from collections.abc import Iterator
from functools import lru_cache

from flint import arb, ctx, fmpq, fmpq_mpoly

from hdverify.arithmetic.intervals import enclosure
from hdverify.arithmetic.rational_functions import Field, TooLarge
from hdverify.language.functions import FUNCTIONS, fraction
from hdverify.language.ranges import Point
from hdverify.language.statements import Sign
from hdverify.language.terms import Term, rewritten, variable, written
from hdverify.prover.goals import Goal, Reduction
from hdverify.prover.regions import within

RESOURCES = 400_000  # z3's own count of its work
MAX_UNKNOWNS = 6  # or twice as many, up to degree 2
MAX_DEGREES = 450  # the product of the degrees in each unknown, as a measure of the work
MAX_TERMS = 400
_SECONDS = 10  # a last resort, should z3's count miss some long computation
_WORDS = {">": "(> {} 0)", ">=": "(>= {} 0)", "==": "(= {} 0)", "!=": "(distinct {} 0)"}
_AT_A_GLANCE = {(-1,): ">", (-1, 0): ">=", (1,): ">", (0, 1): ">=", (-1, 1): "!=", (0,): "=="}


def polynomials(goal: Goal) -> Iterator[Reduction]:
    if counterexample(goal) is None:
        yield Reduction("as a fact about polynomials, which z3-solver has decided")


def counterexample(goal: Goal) -> Point | None:
    """None if z3 shows that there is none. Otherwise a point that is worth a look, or no values."""
    try:
        script, field = _script(goal)
    except TooLarge:
        return {}
    # z3 counts too little for its work on algebraic numbers, so each root cuts its resources.
    if (values := _solution(script, RESOURCES // (1 + len(field.relations)) ** 2)) is None:
        return None
    powers = {f"u{index}": unknown.powered() for index, unknown in enumerate(field.unknowns)}
    return {
        base.data: values[name] ** int(k.q)
        for name, (base, k) in powers.items()
        if name in values and base.op == "variable" and k.p == 1
    }


def _script(goal: Goal) -> tuple[str, Field]:
    """SMT-LIB that holds at every counterexample, and the field of its unknowns."""
    names = goal.sign.gap.free
    for _ in goal.facts:
        names = names.union(*(gap.free for gap, _ in goal.facts if gap.free & names))
    stated = [goal.sign.negated(), *(fact for fact in goal.facts if fact.gap.free <= names)]
    for name in sorted(names & goal.box.keys()):
        stated += within(variable(name), goal.box[name])
    stated = [Sign(rewritten(gap, _by_abs, into_binders=False), kind) for gap, kind in stated]
    field = Field(*(gap for gap, _ in stated))
    conditions = [(relation, "==") for relation in field.relations]
    for gap, kind in stated:
        top, bottom = field.quotient(gap)
        sides = goal.signs.of(field.term(bottom)) - {0}
        conditions += [(top * (min(sides) if len(sides) == 1 else bottom), kind), (bottom, "!=")]
    work = 1
    for degrees in zip(*(p.degrees() for p, _ in conditions), strict=True):
        work *= max(1, *map(int, degrees))
    quadratic = all(p.total_degree() <= 2 for p, _ in conditions)
    if (
        len(field.unknowns) > MAX_UNKNOWNS * (1 + quadratic)
        or work > MAX_DEGREES
        or any(len(p) > MAX_TERMS for p, _ in conditions)
    ):
        raise TooLarge
    lines = [_WORDS[kind].format(_polynomial(p)) for p, kind in conditions]
    for index, unknown in enumerate(field.unknowns):
        lines += _bounds(goal, unknown, f"u{index}") if unknown.op != "variable" else []
    declared = [f"(declare-const u{index} Real)" for index in range(len(field.unknowns))]
    return "\n".join([*declared, *(f"(assert {line})" for line in lines)]), field


def _by_abs(part: Term) -> Term:
    return written(FUNCTIONS[part.op].meaning, *part.args) if part.op in ("max", "min") else part


def _bounds(goal: Goal, unknown: Term, name: str) -> list[str]:
    signs, lines = tuple(sorted(goal.signs.of(unknown))), []
    if signs in _AT_A_GLANCE:
        lines.append(_WORDS[_AT_A_GLANCE[signs]].format(name if 1 in signs else f"(- {name})"))
    if unknown.powered()[1] == 1 and unknown.free <= goal.box.keys():
        with ctx.workprec(30):
            low, high = map(arb, enclosure(unknown, goal.box)[0])
            for word, end in ((">=", low.lower()), ("<=", high.upper())):
                if end.is_finite() and (end == 0 or 1e-12 < abs(end) < 1e12):
                    lines.append(f"({word} {name} {_number(end.fmpq())})")
    return lines


def _number(x: fmpq) -> str:
    return f"(- {_number(-x)})" if x < 0 else f"(/ {x.p}.0 {x.q}.0)"


def _polynomial(p: fmpq_mpoly) -> str:
    products = (
        f"(* 1.0 {_number(c)}{''.join(f' u{i}' * int(k) for i, k in enumerate(degrees))})"
        for degrees, c in p.terms()
    )
    return f"(+ 0.0 0.0 {' '.join(products)})"


@lru_cache(maxsize=512)
def _solution(script: str, resources: int) -> Point | None:
    """None if there is none. A context of its own keeps z3 from recalling earlier questions."""
    import z3

    solver = z3.Tactic("qfnra-nlsat", z3.Context()).solver()
    solver.set(rlimit=resources, timeout=1000 * _SECONDS)
    solver.from_string(script)
    if (answer := solver.check()) != z3.sat:
        return None if answer == z3.unsat else {}
    model = solver.model()
    values = {str(unknown): model[unknown] for unknown in model if unknown.arity() == 0}
    near = {name: x.approx(60) if z3.is_algebraic_value(x) else x for name, x in values.items()}
    return {name: fraction(x.as_fraction()) for name, x in near.items()}
