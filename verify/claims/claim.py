"""Claims, figures and the papers that they belong to: immutable values, found by discovery."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

from hdverify.claims.definitions import deferrable
from hdverify.claims.evidence import Evidence, truth
from hdverify.errors import (
    require_array,
    require_between,
    require_choice,
    require_kind,
    require_whole,
    shown,
)

Check = Callable[..., Evidence | Iterable[Evidence]]
Point = Mapping[str, Any]
Expectation = Literal["holds", "proved", "supported", "refuted", "vacuous"]
Kind = Literal["result", "statement", "step", "extension"]
# The gravest first. The first two are gaps, which a true statement can have.
Fault = Literal[
    "does not follow", "unjustified step", "faulty step", "missing hypothesis", "misprint"
]
FAULTS: tuple[Fault, ...] = get_args(Fault)

MAX_ID_LENGTH = 200


class BadPoint(ValueError):
    """Values given for a replay lie outside the claim's domain or hypotheses."""


@dataclass(frozen=True, kw_only=True)
class Paper:
    """A source of claims, which gets a page of the report.

    key: a short name, used for that page and in `results.json`.
    title, authors, summary: the text that heads the page.
    not_checked: maps each statement that no program can check to the reason.
    """

    key: str
    title: str
    authors: str
    summary: str = ""
    not_checked: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_kind(
            str, key=self.key, title=self.title, authors=self.authors, summary=self.summary
        )
        require_kind(Mapping, not_checked=self.not_checked)


@dataclass(frozen=True, init=False)
class Control:
    """A planted error: the claim's own check with one argument changed. It must be refuted.

    description: the error in words, for the report.
    at: values that narrow it to the cases that have them.
    profile: `quick` or `paper`, to run it on that profile only.
    change: one keyword argument of the check, as in `Control("x/3 for x/2", divisor=3)`.
    """

    description: str
    change: Point
    at: Point
    profile: str | None

    def __init__(
        self, description: str, /, *, at: Point | None = None, profile: str | None = None,
        **change: Any,
    ) -> None:  # fmt: skip
        require_kind(str, description=description)
        require_kind(Mapping | None, at=at)
        require_kind(str | None, profile=profile)
        if len(change) != 1:
            raise ValueError(f"control {description!r} must change exactly one argument")
        vars(self).update(description=description, change=change, at=at or {}, profile=profile)


@dataclass(frozen=True, kw_only=True, eq=False)
class Claim:
    """One statement and its check. `hv.claim` and `hv.formula` make one, and take these fields.

    id: the name by which commands select it.
    statement: plain text, with LaTeX between dollar signs.
    check: a function `check(run, **values)`, which returns evidence or yields several pieces.
    paper: the `Paper` that makes the statement.
    source: where the paper makes it, such as "Lemma D.2".
    kind: a main `result`, any other `statement`, a `step` of a proof, or an `extension` that the
        paper does not make.
    expect: `holds`, `proved`, `supported`, `refuted` or `vacuous`. It sets the exit status, and
        never the verdict.
    fault: what is wrong in the paper, for the errata: a conclusion that `does not follow`, an
        `unjustified step` that is not refuted, a `faulty step`, a `missing hypothesis`, or a
        `misprint`. The last three need `expect` to be `refuted` or `vacuous`.
    affects: the paper's results that rest on the fault, such as ["Theorem II.1"].
    over: the variables to search, each with `reals`, `integers`, `choices` or a Hypothesis strategy
        for numbers, strings or lists of them.
    examples: how many points the search draws. The profile `paper` draws three times as many.
    known: points that the search tries first, as dicts of values.
    cases: dicts of values to check one by one, instead of a search.
    assume: the hypotheses, as a function of any of the variables.
    replays: variables that the check searches by itself, and takes as typed in a replay.
    controls: planted errors, each a `Control`, which must be refuted.
    note: an explanation for the report, shown when the verdict is the expected one. The errata also
        show the claim `<id>-corrected`, if there is one.
    reading: how a statement in LaTeX was understood, which every verdict shows.
    """

    id: str
    statement: str
    check: Check
    paper: Paper | None = None
    source: str = ""
    kind: Kind = "statement"
    expect: Expectation = "holds"
    fault: Fault | None = None
    affects: Sequence[str] = ()
    over: Mapping[str, Any] = field(default_factory=dict)
    examples: int = 100
    known: Sequence[Point] = ()
    cases: Sequence[Point] = ()
    assume: Callable[..., bool] | None = None
    replays: Sequence[str] = ()
    controls: Sequence[Control] = ()
    note: str = ""
    reading: str = ""

    def __post_init__(self) -> None:
        _require_id(self.id)
        try:
            self._validate()
        except (ValueError, TypeError) as error:
            raise type(error)(f"claim {self.id!r}: {error}") from None

    def _validate(self) -> None:
        require_choice("expectation", self.expect, get_args(Expectation))
        require_choice("kind", self.kind, get_args(Kind))
        require_kind(Callable, check=self.check)
        require_kind(Mapping, over=self.over)
        require_kind(Paper | None, paper=self.paper)
        require_kind(str, statement=self.statement, source=self.source, note=self.note)
        require_kind(str, reading=self.reading)
        entries = {"known": Mapping, "cases": Mapping, "replays": str, "controls": Control}
        entries["affects"] = str
        for name, kind in entries.items():
            require_kind(Collection, **{name: getattr(self, name)})
            require_kind(kind, **{f"{name}[{i}]": x for i, x in enumerate(getattr(self, name))})
        self._validate_fault()
        if self.over and self.cases:
            raise ValueError("give `over` or `cases`, not both")
        require_between("examples", require_whole("examples", self.examples), 1, 1e8)
        if not (self.assume is None or callable(self.assume)):
            raise ValueError("`assume` is a function of the variables, such as lambda x, y: x < y")
        signature = inspect.signature(self.check)
        changes = [{}, *(control.change for control in self.controls)]
        for point in self.cases or [self.over]:
            try:
                self._hypotheses.bind(**self.assumed(point))
            except TypeError as error:
                raise ValueError(f"`assume` takes only the claim's variables: {error}") from None
            for change in changes:
                try:
                    signature.bind("run", **{**point, **change})
                except TypeError as error:
                    raise ValueError(f"the check cannot take (run, its values): {error}") from None

    def _validate_fault(self) -> None:
        if isinstance(self.affects, str | Mapping):
            raise ValueError('`affects` is a list of results, such as ["Theorem 1"]')
        if self.fault is None:
            if self.affects:
                raise ValueError("`affects` says what rests on a fault, so give `fault` too")
            return
        require_choice("fault", self.fault, FAULTS)
        failing = self.expect in ("refuted", "vacuous")
        if self.fault in FAULTS[2:] and not failing:
            raise ValueError(f"the fault {self.fault!r} needs `expect` to be refuted or vacuous")
        if self.fault == "unjustified step" and failing:
            raise ValueError("a step that fails has the fault 'faulty step'")

    def admits(self, point: Point) -> bool:
        """Whether the hypotheses hold at `point`."""
        if self.assume is None:
            return True
        return truth(self.assume(**self.assumed(point)), "`assume`")

    def assumed(self, point: Point) -> Point:
        """The values that `assume` takes."""
        wanted = self._hypotheses.parameters
        if any(parameter.kind == parameter.VAR_KEYWORD for parameter in wanted.values()):
            return point
        return {name: value for name, value in point.items() if name in wanted}

    @cached_property
    def _hypotheses(self) -> inspect.Signature:
        return inspect.signature(self.assume or (lambda: True))


@dataclass(frozen=True, kw_only=True, eq=False)
class Figure:
    """A picture for the report. `hv.figure` makes one, and takes these fields.

    id: the name by which commands select it.
    caption: plain text, with LaTeX between dollar signs.
    draw: a function `draw(run, figure)` that fills a matplotlib figure. It may return a note to
        print under the picture.
    paper, source: as for a `Claim`.
    size: the width and the height, in inches.
    """

    id: str
    caption: str
    draw: Callable[..., str | None]
    paper: Paper | None = None
    source: str = ""
    size: tuple[float, float] = (7.0, 4.2)

    def __post_init__(self) -> None:
        _require_id(self.id)
        require_kind(Callable, draw=self.draw)
        require_kind(Paper | None, paper=self.paper)
        require_kind(str, caption=self.caption, source=self.source)
        inches = require_array("size", self.size)
        if inches.shape != (2,) or not 0 < inches.min() <= inches.max() <= 100:
            raise ValueError(f"size is a width and a height of up to 100 inches, not {self.size}")


def claim(id: str, statement: str, **fields: Any) -> Callable[[Check], Claim]:
    """Turn the decorated check into a `Claim` with this `id`, `statement` and other `fields`."""
    return lambda check: deferrable(Claim)(id=id, statement=statement, check=check, **fields)


def figure(id: str, caption: str, **fields: Any) -> Callable[[Callable[..., str | None]], Figure]:
    """Turn the decorated function into a `Figure` with this `id`, `caption` and other `fields`."""
    return lambda draw: Figure(id=id, caption=caption, draw=draw, **fields)


def _require_id(id: object) -> None:
    if not (isinstance(id, str) and id.strip() and id.isprintable() and len(id) <= MAX_ID_LENGTH):
        raise ValueError(f"an id is one line of 1 to {MAX_ID_LENGTH} characters, not {shown(id)}")
