"""Formula claims from a TOML file, or from the TOML in the markers of a LaTeX file."""

import tomllib
from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from hdverify.claims.claim import Claim
from hdverify.claims.definitions import deferrable
from hdverify.claims.formulas.definition import formula
from hdverify.errors import unknown
from hdverify.prover.posing import about

MAX_BYTES = 1_000_000
_TEXTS = (
    "id",
    "statement",
    "latex",
    "words",
    "expect",
    "control",
    "source",
    "note",
    "kind",
    "fault",
)
_KEYS = (*_TEXTS, "where", "normal", "random", "assume", "integer", "let", "uses", "affects")
Entry = tuple[dict[str, Any], str, dict[str, Any]]  # a table, its place, and what a display adds


def load_toml(path: str | Path) -> list[Claim]:
    """The claims of a file. A `ValueError` names the file, the claim and the cause."""
    with about(str(path)):
        document = _read(Path(path))
        for key in document.keys() - {"claim"}:
            if key in _KEYS:
                raise ValueError(f"{key!r} stands outside a claim: start each with [[claim]]")
            raise unknown("key", key, ["claim"])
        tables = document.get("claim")
        if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
            raise ValueError("it holds no claims: start each with [[claim]]")
        return _claims((table, f"claim number {n}", {}) for n, table in enumerate(tables, 1))


def load_tex(path: str | Path) -> list[Claim]:
    """The marked displays of a file and of its inputs."""
    from hdverify.language.latex.documents import marked_displays

    def entries() -> Iterator[Entry]:
        for place, keys, display in marked_displays(Path(path)):
            with about(f"{place}: the marker holds the inside of a TOML inline table"):
                table = _parsed(f"claim = {{{keys}}}")["claim"]
            given = {"latex": display, "source": table.get("source", f"{Path(path).name}, {place}")}
            yield table, place, given

    with about(str(path)):
        if not (claims := _claims(entries())):
            raise ValueError('it holds no claims: put `% hdverify: id = "..."` before a display')
        return claims


def _claims(entries: Iterable[Entry]) -> list[Claim]:
    claims: dict[str, Claim] = {}
    for table, place, given in entries:
        claim = _claim(table.get("id", place), table, place, given)
        if claims.setdefault(claim.id, claim) is not claim:
            raise ValueError(f"{place}: two claims have the id {claim.id!r}")
    return list(claims.values())


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES} bytes")
        return _parsed(data.decode("utf-8-sig"))
    except OSError as error:
        raise ValueError(error.strerror) from None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text, which TOML must be") from None


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except InvalidOperation:
        raise ValueError("a number in it is too large") from None
    except RecursionError:
        raise ValueError("its values are nested too deeply") from None


@deferrable
def _claim(id: object, table: dict[str, Any], place: str, given: dict[str, Any]) -> Claim:
    name = f"claim {id!r:.80}" if "id" in table else place
    with about(f"{place}: {name}" if given and name != place else name):
        for key, value in table.items():
            if key not in _KEYS:
                raise unknown("key", key, _KEYS)
            if key in _TEXTS and not isinstance(value, str):
                raise ValueError(f"`{key}` must be a string")
        if "id" not in table:
            raise ValueError("it has no `id`")
        if given and "latex" in table:
            raise ValueError("a marker takes its statement from the display that follows")
    return formula(**table | given)
