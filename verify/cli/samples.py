"""`hdverify samples`."""

from __future__ import annotations

import math
from typing import Annotated

import typer

from hdverify.cli import options, tables
from hdverify.cli.curves import Csv
from hdverify.errors import require_whole


def samples(
    error: Annotated[float, typer.Option(help="The distance from a to the normalised estimate.")],
    d: Annotated[int, typer.Option("--d", "-d", help="The dimension.")],
    sparsity: Annotated[
        int | None, typer.Option("--sparsity", "-s", help="Nonzero entries, all of one size.")
    ] = None,
    entries: Annotated[
        str | None, typer.Option(help="The nonzero entries, as in 1,-1,0.5, instead of --sparsity.")
    ] = None,
    r: Annotated[
        float, typer.Option("--r", "-r", help="The features' scale, for the prediction.")
    ] = 1.0,
    probability: Annotated[float, typer.Option(help="What the theorems must guarantee.")] = 0.95,
    as_json: options.Json = False,
    as_csv: Csv = False,
) -> None:
    """How many samples recover a sparse classifier: by the theorems, and by the prediction."""
    from hdverify.theory.sparse_samples import THEOREMS, by_prediction, samples_by_theorem
    from hdverify.theory.sparse_signal import SOLVERS, read_problem

    output = tables.Output(as_json, as_csv)
    a, radius = read_problem(_entries(sparsity, entries), None, "l1")
    require_whole("d", d, least=max(2, len(a)))
    rows = [
        (
            name,
            "theorem",
            samples_by_theorem(name, error=error, d=d, radius=radius, probability=probability),
        )
        for name in THEOREMS
    ]
    rows += [
        (name, "prediction", by_prediction(name, a, error=error, d=d, r=r)) for name in SOLVERS
    ]
    about = {"error": error, "d": d, "sparsity": int((a != 0).sum()), "radius": radius}
    output.print(
        about | {"probability": probability},
        {
            "estimator": [name for name, _, _ in rows],
            "by": [method for _, method, _ in rows],
            "m": [float(size.m) if size.m < math.inf else math.nan for *_, size in rows],
            "r": [size.r for *_, size in rows],
            "remark": [size.remark for *_, size in rows],
        },
    )


def _entries(sparsity: int | None, typed: str | None) -> list[float]:
    from hdverify.theory.sparse_prediction import MAX_NONZEROS

    if (sparsity is None) == (typed is None):
        raise ValueError("give either --sparsity or --entries")
    if typed is None:
        if (count := require_whole("sparsity", sparsity)) > MAX_NONZEROS:
            raise ValueError(f"sparsity must be at most {MAX_NONZEROS:,}, not {count:,}")
        return [1.0] * count
    try:
        return [float(entry) for entry in typed.split(",")]
    except ValueError:
        raise ValueError(
            f"--entries takes numbers with commas between, not {typed!r:.80}"
        ) from None
