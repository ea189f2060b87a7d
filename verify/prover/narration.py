"""A proof as numbered sentences."""

from collections.abc import Iterable, Iterator, Sequence

from hdverify.language.ranges import Range, written
from hdverify.language.spelling import relation
from hdverify.prover.goals import Goal, Step
from hdverify.prover.monotonicity import BY_CALCULUS
from hdverify.prover.reasoning import AT_A_GLANCE, BY_INTERVALS, NO_POINT

MAX_STEPS = 60
_PLAIN = 6  # parts of a gap whose sign goes without saying


def walk(proofs: Sequence[Step | Goal]) -> Iterator[Step]:
    """Each step once, after its premises."""
    seen: set[Goal] = set()

    def visit(steps: Sequence[Step | Goal]) -> Iterator[Step]:
        for step in steps:
            if isinstance(step, Step) and step.goal not in seen:
                yield from visit(step.premises)
                if step.goal not in seen:
                    seen.add(step.goal)
                    yield step

    return visit(proofs)


def method(proofs: Sequence[Step]) -> str:
    reasons = [step.reason for step in walk(proofs) if not _is_plain(step) or step in proofs]
    if any(BY_CALCULUS in reason for reason in reasons):
        return "by calculus"
    intervals = any(reason.startswith(BY_INTERVALS) for reason in reasons)
    return "with interval arithmetic" if intervals else "by algebra"


def sentences(proofs: Sequence[Step]) -> list[str]:
    """Signs that are plain at a glance are left out."""
    numbers: dict[Goal, int] = {}
    lines = []
    steps = [step for step in walk(proofs) if not _is_plain(step) or step in proofs]
    for step in steps[-MAX_STEPS:]:
        goals = (p.goal if isinstance(p, Step) else p for p in step.premises)
        used = sorted({numbers[goal] for goal in goals if goal in numbers})
        cited = f", from {', '.join(f'({k})' for k in used)}" if used else ""
        where = f"For {_where(step.goal)}: " if _where(step.goal) else ""
        numbers[step.goal] = len(numbers) + 1
        sentence = f"{where}{relation(*step.goal.sign)}, {step.reason}{cited}"
        if (constant := step.goal.sign.gap.value) is not None and not used and _is_plain(step):
            sentence = f"With any closed forms put in, the difference comes to {written(constant)}"
        if step.reason == NO_POINT:
            sentence = f"No point has {_where(step.goal, step.goal.box)}"
        lines.append(f"({len(numbers)}) {sentence}.")
    if len(steps) > MAX_STEPS:
        lines.append(f"The {len(steps) - MAX_STEPS} steps that come before these are not shown.")
    return lines


def _is_plain(step: Step) -> bool:
    gap = step.goal.sign.gap
    return step.reason == AT_A_GLANCE and (gap.size <= _PLAIN or gap.op != "add")


def _where(goal: Goal, others: Iterable[str] = ()) -> str:
    goal, names = goal.given(), goal.sign.gap.free.union(others)
    facts = [fact for fact in goal.facts if fact.gap.free & names]
    names = names.union(*(fact.gap.free for fact in facts))
    ranges = (_range(name, span) for name, span in goal.box.items() if name in names)
    return ", ".join([*ranges, *(relation(*fact) for fact in facts)])


def _range(name: str, span: Range) -> str:
    if span.width == 0:
        return f"{name} = {written(span.low)}"
    return f"all {name}" if span == Range(None, None) else f"{name} in {span}"
