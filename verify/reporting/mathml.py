"""LaTeX as MathML, spaced and broken into lines as a browser needs it."""

import html
import itertools
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

_LAYOUT = re.compile(  # the attributes that are kept: LaTeX could also ask for links and styles
    "accent.*|column.*|depth|display.*|fence|form|height|largeop|linethickness|[lr]space"
    "|m..size|mathvariant|movablelimits|notation|row.*|scriptlevel|separator|stretchy|width"
)
_RESPELLED = {  # what the converter would show as source, number, or set in another font
    r"\{aligned\}": "{split}",
    r"\{align\}": "{align*}",
    r"\\math(ds|bbm)\b": r"\\mathbb",
    r"\\not\s*=": r"\\ne ",
    r"\\not\s*\\([lg])eq?\b": r"\\n\1eq ",
    r"\\sim\b": "\N{TILDE OPERATOR}",
}
_SIGNS = {"+", "\N{MINUS SIGN}"}
_BREAK_AFTER = {*"=<>≤≥≠,", *_SIGNS}
_UNSPACED = set("/|‖∞")
_RELATIONS = set("\N{TILDE OPERATOR}≺≻⪯⪰≰≱")  # which the converter takes for letters
_PRIMES = set("\N{PRIME}″‴")
_TALL = {"mfrac", "mtable", "munder", "munderover", "msubsup"}
_LONG = 12  # parts of a formula that is set in pieces


def pieces(tex: str, *, display: bool = False) -> list[str]:
    """The formula, cut where a line may break. Or its source, if it cannot be set."""
    source = tex
    for typed, known in _RESPELLED.items():
        source = re.sub(typed, known, source)
    try:
        [row] = convert_to_element(source)
    except Exception:  # the library's errors share no base class
        return [f"<code>{html.escape(tex)}</code>"]
    for element in row.iter():
        element.text = element.text and html.unescape(element.text)
        element.attrib = {k: v for k, v in element.attrib.items() if _LAYOUT.fullmatch(k)}
        element.text = element.text and _characters(element.text, element)
    for element in row.iter():
        _space(element)
    found = []
    for parts in _lines(row):
        (piece := Element("math", {"displaystyle": "true"} if display else {})).extend(parts)
        found.append(tostring(piece, encoding="unicode"))
    return found


def _characters(text: str, element: Element) -> str:
    """Chromium ignores `mathvariant`, so a letter in another font must be another character."""
    if element.tag == "mtext":
        return text.replace("\\lt\xa0", "<").replace("\\gt\xa0", ">")
    if text.startswith("\\") and (sign := convert_symbol(text)):  # as after \big
        return chr(int(sign, 16))
    font = element.get("mathvariant", "normal").replace("-italic", " italic")
    if len(text) == 1 and font != "normal":
        letter = re.sub("LATIN |GREEK |LETTER |LUNATE ", "", unicodedata.name(text, ""))
        for name in (f"MATHEMATICAL {font}", font.replace("fraktur", "black-letter")):
            with suppress(KeyError):
                text = unicodedata.lookup(f"{name} {letter}")
                del element.attrib["mathvariant"]
                break
    return text


def _space(element: Element) -> None:
    """Where the rules of MathML would leave other gaps than those of TeX."""
    if element.tag == "mo" and element.text in _UNSPACED and "fence" not in element.attrib:
        element.tag = "mi"
    elif element.text in _RELATIONS:
        element.tag = "mo"
    elif element.tag == "msup" and element[-1].text in _PRIMES:  # the glyph is raised already
        element.tag = "mrow"
    fences = [part for part in element if part.get("fence") == "true"]
    if fences and not any(part.tag in _TALL for part in element.iter()):
        for fence in fences:
            fence.set("stretchy", "false")
    for before, part in itertools.pairwise(element if element.tag in ("mrow", "mtd") else ()):
        if part.text in _SIGNS and before.tag == "mo" and before.text not in set(")]|‖⟩!"):
            part.set("form", "prefix")
        if before.tag == "mi" and re.fullmatch("[a-z]{2,}", before.text or ""):  # such as log
            before.tag = "mo"
            before.attrib |= {"lspace": "0.1em", "rspace": "0.17em" if part.tag != "mrow" else "0"}


def _lines(row: Element) -> Iterator[list[Element]]:
    """Browsers break no line inside a formula, so a long one is cut after its outer signs."""
    start, parts, long = 0, list(row), len(list(row.iter())) > _LONG
    for end, part in enumerate(parts[1:-1], 2):
        if long and part.text in _BREAK_AFTER and "form" not in part.attrib:
            part.set("form", "infix")
            yield parts[start:end]
            start = end
    yield parts[start:]
