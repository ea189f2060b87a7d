"""A report as Markdown files that GitHub can render.

GitHub counts the opening braces in mathematics, and refuses a formula with about 100, and all that
follow about 2,000 on one page. So a long page goes on in a second file, and a formula that still
does not fit is shown as its source.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from hdverify.reporting import markdown as md

FORMULA_LIMIT, PAGE_LIMIT = 100, 2000
CONTINUED = "--"  # between a page's name and the number of its part

_SCRIPT = re.compile(r"(?<=[_^])\{([A-Za-z0-9+-])\}(?!\d)")
_ANCHOR = re.compile(md.anchor("(.*)"))
_LINK = re.compile(r"\]\(#([\w.-]+)\)")


def files(pages: Sequence[md.Page], images: Mapping[str, bytes]) -> dict[str, bytes]:
    parts = {name: blocks for page in pages for name, blocks in _parts(page)}
    places = {md.top(name): f"{name}.md" for name in parts}
    for name, blocks in parts.items():
        anchors = filter(None, map(_ANCHOR.fullmatch, blocks))
        places |= {found[1]: f"{name}.md#{found[1]}" for found in anchors}
    texts = {f"{name}.md": "\n\n".join(_finished(b, places)) + "\n" for name, b in parts.items()}
    return {**images, **{name: text.encode() for name, text in texts.items()}}


def _parts(page: md.Page) -> Iterator[tuple[str, list[str]]]:
    parts, used = [list[str]()], 0
    for section in page.sections:
        costs = (_cost(tex) for block in section for tex in _formulas(block))
        cost = sum(cost for cost in costs if cost <= FORMULA_LIMIT)
        if used and used + cost > PAGE_LIMIT - FORMULA_LIMIT:  # which leaves room for the title
            parts, used = [*parts, []], 0
        parts[-1] += section
        used += cost
    names = [page.name + f"{CONTINUED}{k + 1}" * (k > 0) for k in range(len(parts))]
    for k, (name, blocks) in enumerate(zip(names, parts, strict=True)):
        title = f"# {page.title}" + f", part {k + 1}" * (k > 0)
        back = [md.link("Index", md.top("README"))] * (name != "README")
        back += [md.link("First part", md.top(page.name))] * (k > 0)
        onward = [md.link("Continued", md.top(later)) + "." for later in names[k + 1 : k + 2]]
        yield name, [title, *filter(None, [" · ".join(back)]), *blocks, *onward]


def _finished(blocks: Sequence[str], places: Mapping[str, str]) -> Iterator[str]:
    room = PAGE_LIMIT

    def formula(found: re.Match[str]) -> str:
        nonlocal room
        if (cost := _cost(found[1])) > min(room, FORMULA_LIMIT):
            return f"`{found[1]}`"
        room -= cost
        return f"$`{_lean(found[1])}`$"

    def link(found: re.Match[str]) -> str:
        return f"]({places[found[1]]})" if found[1] in places else found[0]

    for block in blocks:
        yield block if block.startswith("```") else md.MATH.sub(formula, _LINK.sub(link, block))


def _formulas(block: str) -> list[str]:
    return [] if block.startswith("```") else md.MATH.findall(block)


def _lean(tex: str) -> str:
    return _SCRIPT.sub(r"\1", tex)


def _cost(tex: str) -> int:
    return _lean(tex).count("{") + 1
