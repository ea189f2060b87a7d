"""Fixed-point equations with Gaussian means and proxes, as a user types them."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from hdverify.errors import Refusal, require_array, require_kind, require_number, unknown
from hdverify.language import spelling
from hdverify.language.binders import BINDER_TABLE
from hdverify.language.laws import LAWS
from hdverify.language.ranges import Range
from hdverify.language.reading import Reader
from hdverify.language.statements import ALLOWED
from hdverify.language.syntax import read_expression, read_statement, shorten
from hdverify.language.terms import Term, add, call, mean, rewritten, substituted, variable, written
from hdverify.prover.posing import about, read_laws, require_bound, require_names, require_shape
from hdverify.systems.equations import Terms
from hdverify.systems.proxes import differentiated, turned
from hdverify.systems.roots import Grid
from hdverify.systems.solution import Solution
from hdverify.theory.quadrature import Floats

MAX_UNKNOWNS, MAX_POINTS = 12, 10_000
_WORK = 2 * 10**8, 2 * 10**7  # nodes of quadrature in one call, and more for each point
_FROM_A_NORMAL = {"normal": "x", "uniform": "Phi(x)", "gamma": "-log(Q(x))"}


class System:
    """A fixed point of your own, with Gaussian means and proxes. `solve` and `roots` solve it.

    equations: formulas with ==, one for each unknown, up to 12.
    unknowns: their names. Every other name that is not declared is a parameter.
    where: an open range for any of the unknowns. [0, inf] keeps out a trivial root at 0.
    normal, random, let: as in `formula`.
    """

    def __init__(
        self,
        equations: Sequence[str],
        *,
        unknowns: Sequence[str],
        normal: Sequence[str] = (),
        where: Mapping[str, Any] | None = None,
        random: Mapping[str, str] | None = None,
        let: Mapping[str, str] | None = None,
    ) -> None:
        where, random, let = ({} if table is None else table for table in (where, random, let))
        for key, strings in [("equations", equations), ("unknowns", unknowns), ("normal", normal)]:
            require_shape(key, strings, list | tuple, "a list of strings")
        for key, table in [("where", where), ("random", random), ("let", let)]:
            require_shape(key, table, Mapping, "a table of names")
        self.unknowns, self._normal, self._laws = tuple(unknowns), normal, read_laws(random)
        self._names = [*unknowns, *normal, *random, *let]
        require_names(self._names)
        self._links = [link for text in equations for link in read_statement(text)]
        for left, relation, right in self._links:
            if relation != "==":
                raise ValueError(
                    f"{shorten(f'{left.text} {relation} {right.text}')} is no equation"
                )
        if not 0 < len(unknowns) == len(self._links) <= MAX_UNKNOWNS:
            raise ValueError(
                f"a system has as many equations as unknowns, from 1 to {MAX_UNKNOWNS}, "
                f"not {len(self._links)} and {len(unknowns)}"
            )
        self._readings: dict[tuple[str, ...], tuple[Terms, list[list[str]]]] = {}
        self._let, self._ends = {}, dict.fromkeys(unknowns, (-np.inf, np.inf))
        for name, text in let.items():
            with about(f"let {name}"):
                self._let[name] = read_expression(text)
        for name, ends in where.items():
            if name not in unknowns:
                raise unknown("name in `where`", name, unknowns)
            with about(f"the range of {name}"):
                span = Range.read(ends, whole=False)
            low, high = (
                -np.inf if span.low is None else span.low,
                np.inf if span.high is None else span.high,
            )
            self._ends[name] = float(low), float(high)

    def solve(self, /, start: Mapping[str, float], **parameters: ArrayLike) -> Solution:
        """A dict from each unknown to its values, in the shape to which the parameters broadcast.

        `start` gives each unknown a value of about the right size. `parameters` are numbers or
        arrays, with up to 10,000 points in all.

        `Refusal` is raised if at some point no root is found, or several are. If everywhere they
        differ only in signs, there is a warning, and the one with the signs of `start` is taken.
        """
        grid, points, index = self._solve(start, parameters)
        found = self._values(grid, start)
        if not (odd := [i for i, roots in enumerate(found) if len(roots) != 1]):
            return Solution(self._named(np.concatenate(found)[index]), parameters)
        signs = np.sign([float(start[name]) for name in self.unknowns])
        chosen = [_among_mirror_images(roots, signs) for roots in found]
        i = next((i for i in odd if chosen[i] is None), odd[0])
        at = f" at {_listed(parameters, points[i])}" if parameters else ""
        if not len(found[i]):
            doubt = "a candidate was singular, or could not be made accurate"
            why = doubt if i in grid.doubtful else "there may be none, or none near `start`"
            raise Refusal(f"no root was found{at}: {why}. System.roots gives NaN there")
        listed = "; ".join(_listed(self.unknowns, root) for root in found[i])
        message = f"{len(found[i])} roots were found{at}: {listed}. Choose one with `where`"
        if any(root is None for root in chosen):
            raise Refusal(f"{message}, or take all from System.roots")
        warnings.warn(f"{message}. The one with the signs of `start` is taken", stacklevel=2)
        return Solution(self._named(np.array(chosen)[index]), parameters)

    def roots(self, /, start: Mapping[str, float], **parameters: ArrayLike) -> dict[str, Any]:
        """As `solve`, with all the roots found at a point in order along a last axis, then NaN."""
        grid, _, index = self._solve(start, parameters)
        found = np.full((len(grid.points), max(1, *grid.counts()), len(start)), np.nan)
        for row, roots in zip(found, self._values(grid, start), strict=True):
            row[: len(roots)] = roots
        return self._named(found[index])

    @np.errstate(all="ignore")
    def _solve(self, start: Any, parameters: Mapping[str, Any]) -> tuple[Grid, Floats, Any]:
        """The solved grid, its distinct points, and the index among them of each given one."""
        self._require_start(start)
        if (names := tuple(parameters)) not in self._readings:
            self._readings[names] = self._read(names)
        (terms, relations), size = self._readings[names], len(self.unknowns)
        points, index = _distinct(parameters)
        budget = terms.nodes + _WORK[0] + _WORK[1] * len(points)
        signs = np.sign(points[0]) * (points * np.sign(points[0]) > 0).all(0)  # 0 if mixed

        def values(u: Floats, q: Floats) -> dict[str, Floats]:
            columns = *self._unknowns(u, start).T, *np.where(signs, signs * np.exp(q), q).T
            return dict(zip((*self.unknowns, *parameters), columns, strict=True))

        def evaluate(u: Floats, q: Floats, level: int, *, wary: bool = False) -> Floats:
            if terms.nodes > budget:
                raise Refusal("the system takes too much work: give a better `start` or `where`")
            return terms.at(values(u, q), level, wary=wary)

        def residuals(u: Floats, q: Floats, level: int) -> tuple[Floats, Floats]:
            found = evaluate(u, q, level, wary=level > 8)  # a jump in a prox may be what slows it
            gaps = iter(np.sign(found[:, 2 * size :]).T)
            for options in relations:
                holds = [next(gaps)[:, None] == [*ALLOWED[relation]] for relation in options]
                found[~np.hstack(holds).any(1), :size] = np.nan
            return found[:, :size], found[:, size : 2 * size]

        free = [np.isinf(ends).all() for ends in self._ends.values()]
        mirrors = np.diag([-2 * _sinh_scale(float(start[name]))[1] for name in self.unknowns])[free]
        grid = Grid(residuals, np.where(signs, np.log(signs * points), points), mirrors)
        grid.solve()
        evaluate(grid.roots["u"], grid.roots["q"], level=0, wary=True)
        found = values(grid.roots["u"], grid.roots["q"])
        if (spiked := terms.missed_spike(found, grid.roots["level"])) is not None:
            raise Refusal(f"{shorten(spelling.text(spiked))} changes too sharply to be integrated")
        return grid, points, index

    def _read(self, parameters: Sequence[str]) -> tuple[Terms, list[list[str]]]:
        """The residuals, the sizes of their terms, and gaps that must stand in these relations."""
        require_names([*self._names, *parameters])
        names = [*self.unknowns, *parameters]
        reader = Reader(names, normals=self._normal, random=self._laws, let=self._let)
        with about("in the system, whose parameters are the keywords of `solve`"):
            sides = [(reader.read(left), reader.read(right)) for left, _, right in self._links]
        require_bound(reader.chance.names, *(side for pair in sides for side in pair))
        if unused := sorted({*names}.difference(*(side.free for pair in sides for side in pair))):
            raise ValueError(f"{unused[0]!r} does not occur in the equations")
        needs = [need for need in reader.requirements if need.options and need.free <= {*names}]
        sides = [(_computable(left), _computable(right)) for left, right in sides]
        outputs = [left - right for left, right in sides]
        outputs += [
            add(*(call("abs", x) for side in pair for x in side.parts("add"))) for pair in sides
        ]
        outputs += [_computable(gap) for need in needs for gap, _ in need.options]
        return Terms(outputs), [[relation for _, relation in need.options] for need in needs]

    def _require_start(self, start: Any) -> None:
        require_kind(Mapping, start=start)
        if {*start} != {*self.unknowns}:
            raise ValueError(f"`start` must give a value to each of {', '.join(self.unknowns)}")
        for name, (low, high) in self._ends.items():
            if not low < require_number(f"the start of {name}", start[name]) < high:
                raise ValueError(
                    f"the start of {name} must lie strictly between {low:g} and {high:g}"
                )

    def _unknowns(self, u: Floats, start: Mapping[str, float]) -> Floats:
        """From coordinates that are 0 at the start, and in which a step is a relative change."""
        x = np.empty_like(u)
        for k, (name, (low, high)) in enumerate(self._ends.items()):
            first, v = float(start[name]), u[:, k]
            if np.isfinite(high - low):
                x[:, k] = low + (high - low) * special.expit(
                    v + np.log((first - low) / (high - first))
                )
            elif np.isfinite(end := low if np.isfinite(low) else high):
                x[:, k] = end + (first - end) * np.exp(v)
            else:
                scale, shift = _sinh_scale(first)
                x[:, k] = scale * np.sinh(v + shift)
        return x

    def _values(self, grid: Grid, start: Mapping[str, float]) -> list[Floats]:
        """The roots at each point, in order."""
        x = self._unknowns(grid.roots["u"], start)
        x = x[np.lexsort([*x.T[::-1], grid.roots["at"]])]
        return np.split(x, np.cumsum(grid.counts())[:-1])

    def _named(self, found: Floats) -> dict[str, Any]:
        return {name: found[..., k][()] for k, name in enumerate(self.unknowns)}


def _sinh_scale(start: float) -> tuple[float, float]:
    scale = min(abs(start), 1) or 1
    return scale, math.asinh(start / scale)


def _computable(term: Term) -> Term:
    """The term without derivatives, and with each mean over standard normals."""

    def over_normals(part: Term) -> Term:
        if part.op in BINDER_TABLE and part.op != "prox":
            raise ValueError(f"a system can hold E, P, prox and diff, but no {part.op}")
        if part.op != "average":
            return part
        put = {}
        for name, law in zip(part.bound, part.args[1:], strict=True):
            record, G = LAWS[law.data], variable(name)
            if record.shape != "1":
                raise ValueError(f"a system cannot average over {record}: write it in normals")
            shift, scale = (written(text, *law.args) for text in (record.shift, record.scale))
            put[G] = shift + scale * written(_FROM_A_NORMAL[record.family], G)
        # Kinks are cut exactly along a true normal, so those come last.
        order = sorted(part.bound, key=lambda name: not put[variable(name)].has("Q"))
        return mean(substituted(part.args[0], put), tuple(order))

    term = differentiated(rewritten(term, over_normals))
    return rewritten(term, lambda part: turned(part) if part.op == "mean" else part)


def _among_mirror_images(roots: Floats, signs: Floats) -> Floats | None:
    """The one with these signs, if there are several that differ in nothing else."""
    if len(roots) < 2 or not np.allclose(abs(roots), abs(roots[0]), rtol=1e-6, atol=1e-9):
        return None
    alike = roots[((np.sign(roots) == signs) | np.isclose(roots, roots[0]).all(axis=0)).all(axis=1)]
    return alike[0] if len(alike) == 1 else None


def _distinct(parameters: Mapping[str, Any]) -> tuple[Floats, Any]:
    arrays = {name: require_array(name, values) for name, values in parameters.items()}
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise ValueError(f"the shapes of the parameters do not broadcast: {shapes}") from None
    if not 0 < (count := math.prod(shape)) <= MAX_POINTS:
        raise ValueError(f"a grid has 1 to {MAX_POINTS:,} points, not {count:,}")
    table = np.reshape([np.broadcast_to(array, shape) for array in arrays.values()], (-1, count))
    points, index = np.unique(table.T, axis=0, return_inverse=True)
    return points, index.reshape(shape)


def _listed(names: Iterable[str], values: Floats) -> str:
    return ", ".join(f"{name} = {value:.8g}" for name, value in zip(names, values, strict=True))
