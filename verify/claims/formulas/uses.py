"""Claims that use others: which they are, what each has earned, and what follows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from hdverify.calculus.means import OutOfReach
from hdverify.claims.claim import Claim
from hdverify.claims.definitions import Broken, deferrable, rest_on
from hdverify.claims.discovery import built_in, items_in
from hdverify.claims.evidence import Basis, Evidence, Finding
from hdverify.claims.formulas.decision import SECONDS, Aids
from hdverify.claims.formulas.existence import without_scopes
from hdverify.claims.formulas.wholes import decided
from hdverify.claims.planting import planting
from hdverify.claims.verdicts import Verdict, verdict
from hdverify.errors import unknown
from hdverify.prover.closed_binders import with_closed_binders
from hdverify.prover.lemmas import Lemmas
from hdverify.prover.posing import MAX_ITEMS, about
from hdverify.prover.problem import Problem
from hdverify.prover.unfolding import differentiate, integrate
from hdverify.prover.wholes import meaning
from hdverify.timeouts import time_limit


@dataclass(frozen=True, kw_only=True, eq=False)
class Formula(Claim):
    """A claim that can use others, and be used. `scope` is that of the module that made it."""

    problem: Problem = field(repr=False)
    uses: Sequence[str | Claim] = ()
    scope: Mapping[str, Any] = field(default_factory=dict, repr=False)
    lemmas: list["Formula"] = field(default_factory=list, repr=False)  # once they are resolved
    earned: dict[int, Evidence] = field(default_factory=dict, repr=False)  # by seed

    @property
    def is_resolved(self) -> bool:
        return bool(self.lemmas) or not self.uses


def require_uses(uses: Any) -> None:
    for item in uses if isinstance(uses, list | tuple) else [None]:
        if isinstance(item, Broken):
            raise ValueError(f"its lemma has an error: {item.error}")
        if not isinstance(item, str | Claim):
            raise ValueError(f"`uses` must be a list of ids or claims, not {uses!r:.80}")
    if len(uses) > MAX_ITEMS:
        raise ValueError(f"`uses` has {len(uses)} entries; the limit is {MAX_ITEMS}")


def resolved(items: Sequence[Any], broken: Iterable[Broken] = ()) -> list[Any]:
    """The items of a file, with the lemmas of each looked up. One that has an error is `Broken`."""
    known = {item.id: item for item in (*broken, *items)}
    scopes: dict[int, dict[str, Any]] = {}

    def find(claim: Formula, use: str | Claim) -> Formula:
        if id(claim.scope) not in scopes:
            own = (item for value in list(claim.scope.values()) for item in items_in(value))
            scopes[id(claim.scope)] = known | {item.id: item for item in own}
        names = scopes[id(claim.scope)]
        found = use if isinstance(use, Claim) else names.get(use)
        if found is None and "/" in str(use):
            found = next((item for item in built_in() if item.id == use), None)
        if found is None:
            raise unknown("lemma", str(use), [name for name in names if name != claim.id])
        require_uses([found] if isinstance(found, Broken) else [])
        if not isinstance(found, Formula):
            raise ValueError(f"{found.id!r} is not a formula, so it cannot be used as a lemma")
        return found

    @deferrable
    def resolve(_: str, claim: Formula) -> Formula:
        path = {claim: None}
        while path:
            last = next(reversed(path))
            with about(f"claim {last.id!r:.80}"):
                lemmas = [find(last, use) for use in last.uses]
            if (pending := next((x for x in lemmas if not x.is_resolved), None)) is None:
                last.lemmas.extend(dict.fromkeys(lemmas))
                rest_on(last, lemmas)
                path.popitem()
            elif pending in path:
                ids = [x.id for x in (*list(path)[list(path).index(pending) :], pending)]
                raise ValueError(f"claim {pending.id!r} uses itself: {' uses '.join(ids):.300}")
            else:
                path[pending] = None
        return claim

    return [resolve(x.id, x) if isinstance(x, Formula) and not x.is_resolved else x for x in items]


def with_lemmas(claim: Formula, seed: int, problem: Problem) -> Evidence:
    """The evidence on a problem, with the lemmas of this claim at hand."""
    resolved([claim])
    pending = list(claim.lemmas)
    with planting(Fraction(0)):
        while pending:
            if unknown := [x for x in pending[-1].lemmas if seed not in x.earned]:
                pending += unknown
            elif seed not in (lemma := pending.pop()).earned:
                lemma.earned[seed] = _given(lemma.lemmas, seed, lemma.problem)
    return _given(claim.lemmas, seed, problem)


def _given(lemmas: Sequence[Formula], seed: int, problem: Problem) -> Evidence:
    """Those that are only supported are tried last, and never give a proof."""
    verdicts = {x: verdict([x.earned[seed]], sampled=False) for x in lemmas}

    def using(*wanted: Verdict) -> Evidence:
        usable = [(x.id, p) for x in lemmas if verdicts[x] in wanted for p in _known(x.problem)]
        return decided(problem, seed, Aids(rules=(Lemmas(usable),) if usable else ()))

    evidence, notes = using(Verdict.PROVED), []
    weak = [x.id for x in lemmas if verdicts[x] == Verdict.SUPPORTED]
    if weak and evidence.has(Basis.BOUNDED, Finding.AGREES):
        granted = using(Verdict.PROVED, Verdict.SUPPORTED)
        if granted.finding == Finding.CONTRADICTS:
            evidence = granted
        elif granted.basis == Basis.PROOF:
            used = [name for name in granted.values.get("uses", weak) if name in weak] or weak
            notes.append(f"It follows from what is only supported: {', '.join(used)}.")
            values = {**evidence.values, **granted.values}
            evidence = replace(evidence, values=values, steps=granted.steps)
    for lemma, earned in verdicts.items():
        if earned not in (Verdict.PROVED, Verdict.SUPPORTED):
            notes.append(f"The lemma {lemma.id} is {earned}, so it was not used.")
    return replace(evidence, summary=" ".join([evidence.summary, *notes]))


def _known(problem: Problem) -> list[Problem]:
    """What a lemma offers: a relation, which a statement about a root is not."""
    if problem.whole and not problem.whole.points:
        return []
    try:
        with time_limit(SECONDS):
            problem = differentiate(without_scopes(with_closed_binders(problem)))
            typed = meaning(problem, problem.whole) if problem.whole else problem
            closed, _ = integrate(typed)
    except (OutOfReach, TimeoutError):
        return []
    # A hypothesis does not hold where its mean diverges, and only its closed form shows that.
    as_typed = closed.hypotheses == typed.hypotheses and closed.claims != typed.claims
    return [closed, typed] if as_typed else [closed]
