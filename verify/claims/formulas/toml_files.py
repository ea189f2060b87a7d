"""Formula claims from a TOML file."""

import tomllib
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from hdverify.claims.claim import Claim
from hdverify.claims.definitions import deferrable
from hdverify.claims.formulas.definition import formula
from hdverify.errors import unknown
from hdverify.prover.posing import about

MAX_BYTES = 1_000_000
_TEXTS = ("id", "statement", "expect", "control", "source", "note")
_KEYS = (*_TEXTS, "where", "normal", "random", "assume", "integer", "let")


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
        claims: dict[str, Claim] = {}
        for number, table in enumerate(tables, 1):
            claim = _claim(table.get("id", f"number {number}"), table, number)
            if claims.setdefault(claim.id, claim) is not claim:
                raise ValueError(f"two claims have the id {claim.id!r}")
        return list(claims.values())


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES} bytes")
        return tomllib.loads(data.decode("utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise ValueError(error.strerror) from None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text, which TOML must be") from None
    except InvalidOperation:
        raise ValueError("a number in it is too large") from None
    except RecursionError:
        raise ValueError("its values are nested too deeply") from None


@deferrable
def _claim(id: object, table: dict[str, Any], number: int) -> Claim:
    with about(f"claim {id!r:.80}" if "id" in table else f"claim number {number}"):
        for key, value in table.items():
            if key not in _KEYS:
                raise unknown("key", key, _KEYS)
            if key in _TEXTS and not isinstance(value, str):
                raise ValueError(f"`{key}` must be a string")
        for key in ("id", "statement"):
            if key not in table:
                raise ValueError(f"it has no `{key}`")
    return formula(**table)
