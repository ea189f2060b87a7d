"""Notes taken as claims are defined: which could not be, and which are nothing but text."""

import functools
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Broken:
    """A claim whose definition has an error, which matters only if it is selected."""

    id: str
    error: str


_BROKEN = ContextVar[list[Broken] | None]("broken", default=None)
_TEXTS = WeakKeyDictionary[Any, str]()


@contextmanager
def putting_off_errors(wanted: bool) -> Iterator[list[Broken]]:
    """If `wanted`, a `deferrable` definition that fails is listed instead of raising."""
    broken: list[Broken] = []
    token = _BROKEN.set(broken if wanted else None)
    try:
        yield broken
    finally:
        _BROKEN.reset(token)


def deferrable(define: Callable[P, T]) -> Callable[P, T]:
    """For a function that makes a claim, and whose first argument is its id."""

    @functools.wraps(define, updated=())
    def defined(*arguments: P.args, **fields: P.kwargs) -> T:
        try:
            return define(*arguments, **fields)
        except (ValueError, TypeError) as error:
            if (broken := _BROKEN.get()) is None:
                raise
            id = str(arguments[0] if arguments else fields.get("id"))
            broken.append(Broken(id, str(error) if id in str(error) else f"claim {id!r}: {error}"))
            return cast(T, broken[-1])

    return defined


def textual(define: Callable[P, T]) -> Callable[P, T]:
    """For a function whose claim depends on nothing but its arguments and hdverify's source."""

    @functools.wraps(define)
    def defined(*arguments: P.args, **fields: P.kwargs) -> T:
        claim = define(*arguments, **fields)
        with suppress(TypeError, ValueError):
            _TEXTS[claim] = json.dumps([arguments, fields], default=_plain)
        return claim

    return defined


def rest_on(claim: object, lemmas: Sequence[object]) -> None:
    """Let the text of a claim change with that of each lemma that it uses."""
    texts = [_TEXTS.get(lemma) for lemma in lemmas]
    if (own := _TEXTS.pop(claim, None)) and all(texts):
        _TEXTS[claim] = own + hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def text_of(claim: object) -> str | None:
    """The whole definition of a claim that runs none of a user's code. A changed copy has none."""
    return _TEXTS.get(claim)


def _plain(value: object) -> Any:
    if type(value) in (Decimal, Fraction):
        return {type(value).__name__: str(value)}
    if is_dataclass(value) and type(value).__module__.startswith("hdverify."):
        fields = vars(value)  # a lemma is known by its id here, and by its text in `rest_on`
        return {type(value).__name__: fields["id"] if "lemmas" in fields else fields}
    raise TypeError
