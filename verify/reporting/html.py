"""A report as one HTML file, with MathML and its pictures inside. It loads and runs nothing."""

import base64
import re
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from hdverify.reporting import markdown as md
from hdverify.reporting import mathml

_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Verification report</title>
"""
_MATH = re.compile(md.MATH.pattern + "([,.;:]?)")  # and a stop, which must not start a line


def document(pages: Sequence[md.Page], images: Mapping[str, bytes]) -> bytes:
    renderer = _renderer(images)
    style = (resources.files(__package__) / "report.css").read_text(encoding="utf-8")
    bodies = (
        f'<section id="{md.top(page.name)}">\n{renderer.render(_source(page))}</section>\n'
        for page in pages
    )
    return f"{_HEAD}<style>\n{style}</style>\n{''.join(bodies)}</html>\n".encode()


def _source(page: md.Page) -> str:
    return "\n\n".join([f"# {page.title}", *(block for part in page.sections for block in part)])


def _renderer(images: Mapping[str, bytes]) -> MarkdownIt:
    renderer = MarkdownIt("commonmark").enable("table")
    renderer.inline.ruler.before("escape", "math", _read_math)

    def inline(self: Any, tokens: Any, k: int, *rest: Any) -> str:
        *first, last = mathml.pieces(tokens[k].content)
        return "<wbr>".join([*first, f'<span class="end">{last}{tokens[k].info}</span>'])

    def fence(self: Any, tokens: Any, k: int, *rest: Any) -> str:
        if tokens[k].info == "math":
            formula = "<wbr>".join(mathml.pieces(tokens[k].content, display=True))
            return f'<p class="display">{formula}</p>\n'
        return str(self.fence(tokens, k, *rest))

    def image(self: Any, tokens: Any, k: int, *rest: Any) -> str:
        png = base64.b64encode(images[tokens[k].attrs["src"]]).decode()
        tokens[k].attrs["src"] = f"data:image/png;base64,{png}"
        return str(self.image(tokens, k, *rest))

    for name, rule in {"math": inline, "fence": fence, "image": image}.items():
        renderer.add_render_rule(name, rule)
    return renderer


def _read_math(state: StateInline, silent: bool) -> bool:
    if not (found := _MATH.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("math", "", 0)
        token.content, token.info = found.groups()
    state.pos = found.end()
    return True
