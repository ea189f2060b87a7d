"""A formula as a claim."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from hdverify.claims.claim import Claim, Control, Expectation
from hdverify.claims.definitions import deferrable, textual
from hdverify.claims.evidence import Evidence, states
from hdverify.claims.formulas.decision import Aids, link_by_link
from hdverify.claims.formulas.from_latex import stated
from hdverify.claims.formulas.uses import Formula, require_uses, with_lemmas
from hdverify.claims.formulas.wholes import decided, replayed
from hdverify.claims.run import Run
from hdverify.errors import require_kind, require_whole
from hdverify.language.ranges import Range
from hdverify.language.typesetting import typeset
from hdverify.prover.posing import about, pose

_PLANTED = "planted statement"  # no variable can have this name


@deferrable
@textual
def formula(
    id: str,
    statement: str | None = None,
    *,
    latex: str | None = None,
    where: Mapping[str, Any] | None = None,
    normal: Sequence[str] = (),
    random: Mapping[str, str] | None = None,
    assume: Sequence[str] = (),
    integer: Sequence[str] = (),
    let: Mapping[str, str] | None = None,
    uses: Sequence[str | Claim] = (),
    expect: Expectation = "holds",
    control: str | None = None,
    each_link: bool = False,
    words: str = "",
    **fields: Any,
) -> Claim:
    """The `Claim` that a formula holds for all values of its variables.

    id: the name by which commands select it.
    statement: a relation in the language of formulas, such as "Q(x) <= phi(x)/x".
    latex: the statement in LaTeX, or the function that `statement` calls `display`.
    where: each variable's closed range, as (low, high).
    normal: independent standard normals, for E[...] and P[...].
    random: other independent variables, each with its law, such as "chi2(k)".
    assume: hypotheses. One that is undefined at a point does not hold there.
    integer: the variables that are whole numbers.
    let: names for subexpressions, and functions such as {"f(t)": "t*log(t)"}.
    uses: formulas that a proof may use as lemmas: the claims, or their ids.
    expect: the verdict that is expected, as for a `Claim`.
    control: the statement with a planted error, which the same check must refute.
    each_link: whether each link of a chain gets evidence of its own.
    words: a sentence to print before the formula, which says what it stands for.
    fields: other fields of `Claim`, such as `source`, `note`, `kind`, `fault` and `affects`.
    """
    where = {} if where is None else where
    domain: dict[str, Any] = {
        "where": where, "normal": normal, "assume": assume, "integer": integer, "let": let,
        "random": random,
    }  # fmt: skip
    with about(f"claim {id!r:.80}"):
        statement, domain, problem, reading = stated(statement, latex, domain)
        problems = {False: problem}
        require_uses(uses)
        require_kind(bool, each_link=each_link)
        require_kind(str, words=words)
        if control is not None:
            with about("control"):
                problems[True] = pose(control, **domain)

    def check(run: Run, /, **at: Any) -> Evidence | Iterator[Evidence]:
        problem = problems[at.pop(_PLANTED, False)]
        decide = partial(replayed, typed=at) if at else partial(with_lemmas, claim, run.seed)
        return link_by_link(problem, decide) if each_link or reading else decide(problem)

    ranges = {name: Range.read(ends, whole=name in integer) for name, ends in where.items()}
    planted: dict[str, Any] = {_PLANTED: True}
    printed = typeset(statement, ranges, normal, domain["assume"], let or {}, random)
    claim = Formula(
        problem=problem,
        uses=tuple(uses),
        scope=sys._getframe(3).f_globals if uses else {},  # beyond the two decorators
        id=id,
        statement=f"{words} {printed}".lstrip(),
        reading=reading,
        check=check,
        expect=expect,
        replays=problem.names,
        controls=() if control is None else (Control(" ".join(control.split()), **planted),),
        **fields,
    )
    return claim


@states
def decide(
    statement: str | None = None,
    *,
    latex: str | None = None,
    where: Mapping[str, Any] | None = None,
    normal: Sequence[str] = (),
    random: Mapping[str, str] | None = None,
    assume: Sequence[str] = (),
    integer: Sequence[str] = (),
    let: Mapping[str, str] | None = None,
    seed: int = 0,
) -> Evidence:
    """The evidence on one formula, for a check to return.

    `statement`, `latex`, `where`, `normal`, `random`, `assume`, `integer` and `let` are as in
    `formula`. `seed` seeds the search, so pass `run.seed`.
    """
    where, seed = {} if where is None else where, require_whole("seed", seed, least=0)
    domain = {"where": where, "normal": normal, "assume": assume, "integer": integer}
    *_, problem, reading = stated(statement, latex, domain | {"random": random, "let": let})
    evidence = decided(problem, seed, Aids())
    summary = f"Read as {reading}. {evidence.summary}"
    return replace(evidence, summary=summary) if reading else evidence
