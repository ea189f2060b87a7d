"""Markdown for GitHub, in which anyone's text stays text."""

import hashlib
import re
from collections.abc import Iterable, Sequence

from hdverify.symbolic.printing import for_github

_MATH = re.compile(r"(?<![\\$])\$(?=\S)([^$]+?)(?<=\S)\$(?!\d)")
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~&$@]|:(?=//|\w+:)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= |$)")


def literal(words: str) -> str:
    """Text on one line, with nothing in it read as markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(words.split()))


def text(words: str) -> str:
    """The same, but with LaTeX between dollar signs set as mathematics."""
    parts = _MATH.split(" ".join(words.split()))
    return "".join(
        math(part) if index % 2 else _MARKUP.sub(r"\\\g<0>", part)
        for index, part in enumerate(parts)
    )


def math(tex: str) -> str:
    return f"$`{for_github(tex.replace('`', ''))}`$"


def fenced(body: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body.rstrip()}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of cells that are already Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def slug(name: str) -> str:
    """A file name or anchor that belongs to `name` alone, and cannot leave its folder."""
    if re.fullmatch(r"[a-z0-9]+([-./][a-z0-9]+)*", name) and len(name) <= 80:
        return name.replace("/", "_")
    readable = re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-")
    return f"{readable or 'id'}--{hashlib.sha256(name.encode()).hexdigest()[:8]}"
