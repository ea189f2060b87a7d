"""Markdown in which anyone's text stays text, and the pages that a report is made of.

A link inside a report names only its anchor. Each format then lays the pages out in its own way.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from hdverify.symbolic.printing import for_github

_TYPED_MATH = re.compile(r"(?<![\\$])\$(?=\S)([^$]+?)(?<=\S)\$(?!\d)")
_OTHER_MATH = re.compile(r"(?<!\\)(?:\$\$([^$]+)\$\$|\\\[([^$]+?)\\\]|\\\(([^$]+?)\\\))")
MATH = re.compile(r"\$`([^`]*)`\$")
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~&$@]|:(?=//|\w+:)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d+(?=[.)]( |$))|(?=[-+=]))")


@dataclass(frozen=True)
class Page:
    """`name` is the stem of its file. A section is a run of blocks that stay together."""

    name: str
    title: str
    sections: Sequence[Sequence[str]]


def literal(words: str) -> str:
    """Text on one line, with nothing in it read as markup."""
    return _LIST_MARK.sub(r"\1\\", escaped(" ".join(words.split())))


def escaped(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", words)


def text(words: str, plain: Callable[[str], str] = escaped) -> str:
    """A line with LaTeX between dollar signs set as mathematics. `plain` sets the rest."""
    words = _OTHER_MATH.sub(lambda found: f"${''.join(found.groups('')).strip()}$", words)
    parts = _TYPED_MATH.split(" ".join(words.split()))
    joined = "".join(math(part) if k % 2 else plain(part) for k, part in enumerate(parts))
    return _LIST_MARK.sub(r"\1\\", joined)


def math(tex: str) -> str:
    tex = for_github(re.sub(r"(?<!\\)%", r"\\%", tex.replace("`", "")))  # or it hides the rest
    return f"$`{tex}`$" if tex else ""


def fenced(body: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body.rstrip()}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of cells that are already Markdown. A column with nothing in it is left out."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    head, *body = zip(*columns, strict=True)
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def folded(title: str, blocks: Iterable[str]) -> Iterator[str]:
    yield f"<details><summary>{title}</summary>"
    yield from blocks
    yield "</details>"


def headed(head: Sequence[str], sections: Sequence[list[str]]) -> list[list[str]]:
    """The sections, with a heading that stays with the first. There is none without one."""
    return [[*head, *sections[0]], *sections[1:]] if sections else []


def anchor(name: str) -> str:
    return f'<a id="{name}"></a>'


def link(label: str, name: str) -> str:
    return f"[{label}](#{name})"


def top(page: str) -> str:
    """The anchor of a page, which no slug is."""
    return f"_{page}"


def slug(name: str) -> str:
    """A file name or anchor that belongs to `name` alone, and cannot leave its folder."""
    if re.fullmatch(r"[a-z0-9]+([-./][a-z0-9]+)*", name) and len(name) <= 80:
        return name.replace("/", "_")
    readable = re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-")
    return f"{readable or 'id'}--{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def series(items: Sequence[str], most: int = 8) -> str:
    """As in "a, b and c"."""
    items = [*items[: most - 1], f"{len(items) - most + 1} more"] if items[most:] else items
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
