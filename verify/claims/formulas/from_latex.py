"""A statement that may come as LaTeX, on its way to the ordinary reader."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

from hdverify.language.syntax import NAME, shorten, signature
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
    if statement is not None:
        raise ValueError("give `statement` or `latex`, not both")
    from hdverify.language.latex.documents import Display, display_of
    from hdverify.language.latex.plain import Names
    from hdverify.language.latex.translation import translate

    display = latex if isinstance(latex, Display) else display_of(latex)
    place = display.tokens[0].place if display.tokens else ""
    with about(place) if place else nullcontext():
        ranges, let = read_ranges(**domain), domain["let"] or {}
    values = {name: str(text) for name, text in let.items() if NAME.fullmatch(name)}
    random = [*domain["normal"], *(domain["random"] or ())]
    translation = translate(display, Names(ranges, random, values, _functions(let)))
    statement = "; ".join(translation.statements)
    domain = domain | {"assume": [*domain["assume"], *translation.conditions]}
    with about(f"{translation.places[0]}, read as {shorten(str(translation))}".lstrip(", ")):
        problem = pose(statement, **domain)
    links = tuple(
        replace(link, text=f"{link.text} ({place})") if place else link
        for link, place in zip(problem.claims, translation.places, strict=True)
    )
    return Stated(statement, domain, replace(problem, claims=links), str(translation))


def _functions(let: Mapping[str, str]) -> dict[str, str]:
    """The names that each function uses, besides its parameters."""
    heads = {head: signature(head) for head in let if not NAME.fullmatch(head)}
    return {
        name: " ".join(word for word in NAME.findall(str(let[head])) if word not in parameters)
        for head, (name, *parameters) in heads.items()
    }
