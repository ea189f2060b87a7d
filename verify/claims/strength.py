"""How large an error a check that found none would have caught."""

import math
from collections.abc import Iterable

from hdverify.claims.evidence import Basis, Evidence, Finding


def strongest(evidence: Iterable[Evidence]) -> list[Evidence]:
    """For each statement that the check makes, the agreement that tested it best."""
    best: dict[object, Evidence] = {}
    for item in evidence:
        if item.finding == Finding.AGREES and item.basis != Basis.PROOF:
            best[item.origin] = min(best.get(item.origin, item), item, key=_weakness)
    return list(best.values())


def _weakness(item: Evidence) -> tuple[int, float]:
    """A test against zero has no sensitivity. It beats a blind one, unless both sides were zero."""
    if item.sensitivity is None:
        return (3 if item.values.get("left") == item.values.get("right") == 0 else 1), 0.0
    return (2 if item.sensitivity == math.inf else 0), item.sensitivity


def sensitivity(evidence: Iterable[Evidence]) -> float | None:
    """The relative error that would have been caught, in whichever statement's bound it was."""
    sizes = (item.sensitivity for item in strongest(evidence))
    return max((size for size in sizes if size is not None), default=None)
