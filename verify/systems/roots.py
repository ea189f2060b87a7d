"""The roots of equations along a grid: searched for at a few points, and followed to the rest.

A batch of candidates moves at once, each with its own steps. Coarse rules of quadrature find and
follow a root. It is kept once a finer rule than any that it was computed with leaves it in place.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from hdverify.errors import Refusal
from hdverify.theory.quadrature import ACCURACY, Floats

Residuals = Callable[[Floats, Floats, int], tuple[Floats, Floats]]  # with the sizes of their terms

SEARCHED = 5  # points of the grid, at first and at each refinement
STARTS = 16  # at each of them, for up to three unknowns
MAX_ROOTS = 12  # at one point
MAX_LEVEL = 24
_COARSER = 4  # levels below that of its check, at which a root is followed
_NUDGE = 1e-7
_NEAR = 3e-3  # a step after which a coarse rule has no more to give
_SAME = 100 * ACCURACY  # roots closer than this are one
_SINGULAR = 1e6  # a frailty


class Grid:
    """It finds the `roots` at `points`. Unknowns and parameters are in coordinates of scale 1,
    in which the start is 0.

    A candidate is a record of its point `at`, the unknowns `u`, the parameters `q`, the `inverse`
    of its Jacobian, the `level` of its rule, and its `frailty`: how far it would move for a
    relative change in the terms of its equations.
    """

    def __init__(self, residuals: Residuals, points: Floats, hints: Floats) -> None:
        """`hints` are starts to try, beside 0 and those scattered about it."""
        self._residuals, self.points, self._size = residuals, points, (size := hints.shape[1])
        count = STARTS * max(1, size - 2) // 2
        scatter = np.random.default_rng(0).standard_normal((count, size))
        scatter *= (np.geomspace(0.5, 6, count) / _norm(scatter))[:, None]
        pairs = np.stack([scatter, -scatter], axis=1).reshape(-1, size)
        self._starts = np.vstack([np.zeros(size), pairs, hints])
        self._kind = np.dtype(
            [("at", int), ("level", int), ("u", float, (size,)), ("q", float, points.shape[1:]),
             ("inverse", float, (size, size)), ("frailty", float)]
        )  # fmt: skip
        self.roots: Any = np.zeros(0, self._kind)
        self.doubtful: set[int] = set()  # points with a near root that could not be confirmed
        self._tried: set[tuple[int, int]] = set()

    def counts(self) -> list[int]:
        return np.bincount(self.roots["at"], minlength=len(self.points)).tolist()

    def solve(self) -> None:
        """More roots may hide between two, or beside one that is frail, as near a fold."""
        first = _spaced(range(len(self.points)))
        self._search(first)
        usual = self.roots["frailty"].max(initial=0)
        self._spread(first)
        suspects = _spaced([i for i, count in enumerate(self.counts()) if count == 2])
        if self.roots["frailty"].max(initial=0) > 1.5 * usual:
            suspects.append(int(self.roots["at"][self.roots["frailty"].argmax()]))
        if suspects := sorted({*suspects} - {*first}):
            self._search(suspects)
            self._spread(list(range(len(self.points))))

    def _spread(self, visited: list[int]) -> None:
        """Carry the roots at both ends of each gap into it, until no gap is left."""
        while True:
            held: list[list[int]] = [[] for _ in self.points]
            for number, at in enumerate(self.roots["at"].tolist()):
                held[at].append(number)
            gaps = {(a, b): _inside(a, b) for a, b in pairwise(visited)}
            lines = [
                (*held[a], *held[b], i)
                for (a, b), inside in gaps.items()
                for i in inside
                if len(held[a]) == len(held[b]) == 1
            ]
            found = self._between(*np.array(lines, int).reshape(-1, 3).T)
            reached = {*found["at"].tolist()}
            moves = {
                (number, target)
                for (a, b), inside in gaps.items()
                if not (inside and reached.issuperset(inside))
                for source, other in ((a, b), (b, a))
                for target in inside + [other] * (len(held[other]) < len(held[source]))
                for number in held[source]
            } - self._tried
            if not (fresh := [i for inside in gaps.values() for i in inside]) and not moves:
                return
            self._tried |= moves
            sources, targets = np.array(sorted(moves), int).reshape(-1, 2).T
            self._keep(np.concatenate([found, self._follow(self.roots[sources], targets)]))
            visited, counts = sorted(visited + fresh), self.counts()
            self._search(_spaced([i for i in fresh if not counts[i]]))

    def _between(self, firsts: Any, seconds: Any, targets: Any) -> Any:
        """The roots that lie near the line between two others, and so need no following."""
        batch, end = self.roots[firsts], self.roots[seconds]
        way, change = end["q"] - batch["q"], end["u"] - batch["u"]
        share = np.vecdot(self.points[targets] - batch["q"], way) / np.vecdot(way, way)
        batch["u"] = guess = batch["u"] + share[:, None] * change
        batch["at"], batch["q"] = targets, self.points[targets]
        batch["level"] = np.maximum(np.maximum(batch["level"], end["level"]) - _COARSER, 0)
        good = self._newton(batch) & (_side(batch) == _side(end))
        good &= _side(end) == _side(self.roots[firsts])
        return batch[good & (_norm(batch["u"] - guess) < _norm(change) / 5 + _NEAR)]

    def _search(self, indices: list[int]) -> None:
        """From all the starts. If that finds nothing, from the nearest on a finer rule."""
        for level, starts in ((0, self._starts), (3, self._starts[:3])) if indices else ():
            batch = np.zeros(len(indices) * len(starts), self._kind)
            batch["at"], batch["level"] = np.repeat(indices, len(starts)), level
            batch["u"], batch["q"] = np.tile(starts, (len(indices), 1)), self.points[batch["at"]]
            self._keep(batch[self._newton(batch, bold=True)])
            if not (indices := sorted({*indices} - {*self.roots["at"].tolist()})):
                return

    def _follow(self, batch: Any, targets: Any) -> Any:
        """Along straight lines, in steps so short that Newton's method cannot change branch."""
        batch["at"], batch["level"] = targets, np.maximum(batch["level"] - _COARSER, 0)
        origin, done, stride = batch["q"].copy(), np.zeros(len(batch)), np.ones(len(batch))
        for _ in range(80):
            if not (rows := np.flatnonzero((done < 1) & (stride > 1e-4))).size:
                break
            trial, share = batch[rows], np.minimum(done[rows] + stride[rows], 1)[:, None]
            trial["q"] = (1 - share) * origin[rows] + share * self.points[trial["at"]]
            good = self._newton(trial) & (_side(trial) == _side(batch[rows]))
            stride[rows] = (share[:, 0] - done[rows]) * np.where(good, 1.6, 0.35)
            batch[rows[good]], done[rows[good]] = trial[good], share[good, 0]
        return batch[done == 1]

    def _newton(self, batch: Any, *, bold: bool = False) -> Any:
        """Move the candidates, and say which converged. Unless `bold`, each step must gain much."""
        count, size = batch["u"].shape
        converged, rows = np.zeros(count, bool), np.arange(count)
        u, inverse, step, damping = (
            batch["u"],
            batch["inverse"],
            np.zeros((count, size)),
            np.ones(count),
        )
        for turn in range((25 if bold else 6) if count else 0):
            trial = batch[rows]
            trial["u"] += damping[rows, None] * step[rows]
            residual, fresh = self._linearised(trial, _NUDGE)
            following = _step(fresh, residual)
            length = _norm(following)
            better = np.isfinite(length)
            if turn:
                better &= _norm(_step(inverse[rows], residual)) < _norm(step[rows]) / (
                    1 if bold else 4
                )
            moved = rows[better]
            u[moved], inverse[moved], step[moved] = (
                trial["u"][better],
                fresh[better],
                following[better],
            )
            damping[rows] = np.where(better, np.minimum(1, 1.5 / length), damping[rows] / 4)
            converged[rows] = better & (length < _NEAR)
            going = (
                (damping[rows] > 0.01) | better if bold and turn else better & (bold | (length < 1))
            )
            if not (rows := rows[going & ~converged[rows] & (_norm(u[rows]) < 40)]).size:
                break
        u[converged] += step[converged]
        return converged

    def _keep(self, batch: Any) -> None:
        """Refine the new candidates, and keep those that are accurate and isolated roots."""
        batch["level"] += 2
        batch = batch[self._new(batch, 3 * _NEAR)]
        rows, kept = np.arange(len(batch)), np.zeros(len(batch), bool)
        last = np.zeros(len(batch))  # the step before, 0 if none, inf if on another rule
        for _ in range(4 * MAX_LEVEL):
            if not rows.size:
                break
            some, before = batch[rows], last[rows]
            residual, terms = self._at(some)
            length = _norm(step := _step(some["inverse"], residual))
            done = (before == np.inf) & (length < ACCURACY / 2)
            done &= (np.abs(residual) <= 10 * ACCURACY * terms + 1e-9).all(axis=1)
            some["frailty"] = _norm(_step(np.abs(some["inverse"]), terms))
            kept[rows] = done & (some["frailty"] < _SINGULAR)
            # Only fast convergence shows that the Jacobian is good, so that a step is the error.
            fast = length < before / 10
            settled = (length < 1e-10) | fast & (length**2 < 1e-9 * np.minimum(before, 1e-4))
            slow = ~settled & ((length > 0.05) | ~fast & (before > 0))
            some["u"][~slow] += step[~slow]
            going = np.isfinite(length) & ~done
            if (exact := done & (np.abs(residual) < 1e-15).any(axis=1)).any():
                behind = some[exact]  # a double root, or the edge of a flat, differs from behind
                behind["inverse"] = self._linearised(behind, -_NUDGE)[1]
                kept[rows[exact]] &= _side(behind) == _side(some[exact])
            if (slow := slow & going).any():
                going[slow] = self._newton(again := some[slow], bold=True)
                some[slow] = again
            some["level"] += settled & ~done
            batch[rows], last[rows] = some, np.where(settled, np.inf, length)
            last[rows[slow]] = 0
            rows = rows[going & (some["level"] < MAX_LEVEL)]
        self.doubtful.update(batch["at"][~kept].tolist())
        self.roots = np.concatenate([self.roots, batch[kept][self._new(batch[kept], _SAME)]])
        if max(self.counts()) > MAX_ROOTS:
            raise Refusal(f"the system has over {MAX_ROOTS} roots: narrow it with `where`")

    def _new(self, batch: Any, apart: float) -> Any:
        """Which are not yet known. Close roots beside a fold differ in their Jacobians' signs."""
        known = self.roots[np.isin(self.roots["at"], batch["at"])]
        both, seen, new = np.concatenate([known, batch]), dict[Any, list[Any]](), []
        for at, side, u in zip(
            both["at"].tolist(), _side(both).tolist(), both["u"].tolist(), strict=True
        ):
            others = seen.setdefault((at, side), [])
            new.append(all(math.dist(u, other) > apart for other in others))
            others += [u] * new[-1]
        return np.array(new[len(known) :], bool)

    def _linearised(self, batch: Any, nudge: float) -> tuple[Floats, Floats]:
        """The residuals, and the inverse Jacobians: NaN where there is none."""
        size, copies = self._size, np.repeat(batch, self._size + 1)
        copies["u"] += np.tile(nudge * np.eye(size + 1, size, -1), (len(batch), 1))
        seen = self._at(copies)[0].reshape(len(batch), size + 1, size)
        jacobians = (seen[:, 1:] - seen[:, :1]).swapaxes(1, 2) / nudge
        usable = np.isfinite(np.linalg.slogdet(jacobians).logabsdet)
        inverses = np.full(jacobians.shape, np.nan)
        inverses[usable] = np.linalg.inv(jacobians[usable])
        return seen[:, 0], inverses

    def _at(self, batch: Any) -> tuple[Floats, Floats]:
        residual, terms = np.empty((2, *batch["u"].shape))
        for level in set(batch["level"].tolist()):
            rows = batch["level"] == level
            residual[rows], terms[rows] = self._residuals(batch["u"][rows], batch["q"][rows], level)
        return residual, terms


def _spaced(indices: Any) -> list[int]:
    """A few of them, with the first and the last."""
    ranks = {round(k * (len(indices) - 1) / (SEARCHED - 1)) for k in range(SEARCHED)}
    return [indices[rank] for rank in sorted(ranks) if indices]


def _inside(a: int, b: int) -> list[int]:
    """The next points to visit in a gap."""
    return list(range(a + 1, b)) if b - a < 2 * SEARCHED else _spaced(range(a, b + 1))[1:-1]


def _step(inverse: Floats, residual: Floats) -> Floats:
    return -(inverse @ residual[..., None])[..., 0]


def _norm(rows: Floats) -> Floats:
    return np.abs(rows).max(axis=1)


def _side(batch: Any) -> Floats:
    """The sign of the Jacobian's determinant, which is constant along a branch."""
    return np.sign(np.linalg.det(batch["inverse"]))
