"""The operations that bind a variable, one record each. E[...] has a syntax of its own."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Binder:
    """It is written name(body, variable, *arguments).

    region: where its variable runs, and so where its body must be defined. `open` lies strictly
        between the arguments in either order, and `near` is a neighbourhood without its centre.
    needs: what must hold of the arguments, as x and y, if they are finite.
    absent: what it means that it has no value.
    tex: in the fields f, t, a and b.
    """

    name: str
    arguments: tuple[str, ...]
    region: Literal["open", "closed", "whole", "near", "line"]
    needs: str = ""
    absent: str
    tex: str


_ENDS = ("a lower end", "an upper end")
# fmt: off
_TABLE = [
    Binder(name="integral", arguments=_ENDS, region="open", absent="does not converge absolutely",
           tex=r"\int_{%(a)s}^{%(b)s} %(f)s \, d%(t)s"),
    Binder(name="sum", arguments=_ENDS, region="whole", absent="diverges",
           tex=r"\sum_{%(t)s = %(a)s}^{%(b)s} %(f)s"),
    Binder(name="limit", arguments=("the point that it tends to",), region="near",
           absent="has no finite value", tex=r"\lim_{%(t)s \to %(a)s} %(f)s"),
    Binder(name="minimum", arguments=_ENDS, region="closed", needs="y - x >= 0",
           absent="is not finite", tex=r"\inf_{%(a)s \le %(t)s \le %(b)s} %(f)s"),
    Binder(name="maximum", arguments=_ENDS, region="closed", needs="y - x >= 0",
           absent="is not finite", tex=r"\sup_{%(a)s \le %(t)s \le %(b)s} %(f)s"),
    Binder(name="prox", arguments=("a point", "a step"), region="line", needs="y > 0",
           absent="is not a single point",
           tex=r"\mathrm{prox}_{%(t)s \mapsto %(f)s}\left(%(a)s; %(b)s\right)"),
]
# fmt: on
BINDER_TABLE = {binder.name: binder for binder in _TABLE}
