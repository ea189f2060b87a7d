"""A statement that may come as LaTeX, on its way to the ordinary reader."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

from hdverify.language.ranges import Range
from hdverify.language.syntax import NAME, shorten, signature
from hdverify.language.wholes import read_whole
from hdverify.prover.posing import about, pose, read_ranges
from hdverify.prover.problem import Problem


class Stated(NamedTuple):
    """`domain` has gained the conditions that a display states. `reading` is empty without one."""

    statement: str
    domain: dict[str, Any]
    problem: Problem
    reading: str = ""


def stated(statement: str | None, latex: Any, domain: dict[str, Any]) -> Stated:
    if latex is None:
        if statement is None:
            raise ValueError("it has no `statement`")
        return Stated(statement, domain, pose(statement, **domain))
    from hdverify.language.latex.documents import Display, display_of
    from hdverify.language.latex.plain import Names
    from hdverify.language.latex.translation import DISPLAY, translate

    display = latex if isinstance(latex, Display) else display_of(latex)
    place = display.tokens[0].place if display.tokens else ""
    with about(place) if place else nullcontext():
        ranges, let = read_ranges(**domain), domain["let"] or {}
    if statement is not None and DISPLAY not in set(NAME.findall(str(statement))) - {*ranges, *let}:
        advice = f'unless the word {DISPLAY} stands for it, as in "convex({DISPLAY}, t)"'
        raise ValueError(f"give `statement` or `latex`, not both, {advice}")
    if whole := read_whole(statement or "", [*ranges, *(signature(head)[0] for head in let)]):
        ranges.setdefault(whole.children[1].text, Range(None, None))  # a root's variable
    values = {name: str(text) for name, text in let.items() if NAME.fullmatch(name)}
    laws = {name: str(law) for name, law in (domain["random"] or {}).items()}
    names = Names(ranges, dict.fromkeys(domain["normal"], "") | laws, values, _functions(let))
    translation = translate(display, names, statement or "")
    statement = "; ".join(translation.statements)
    domain = domain | {"assume": [*domain["assume"], *translation.conditions]}
    with about(f"{translation.places[0]}, read as {shorten(str(translation))}".lstrip(", ")):
        problem = pose(statement, **domain)
    links = tuple(
        replace(link, text=f"{link.text} ({place})") if place else link
        for link, place in zip(problem.claims, cycle(translation.places))
    )
    return Stated(statement, domain, replace(problem, claims=links), str(translation))


def _functions(let: Mapping[str, str]) -> dict[str, str]:
    """The names that each function uses, besides its parameters."""
    heads = {head: signature(head) for head in let if not NAME.fullmatch(head)}
    return {
        name: " ".join(word for word in NAME.findall(str(let[head])) if word not in parameters)
        for head, (name, *parameters) in heads.items()
    }
