"""Options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

Selectors = Annotated[
    list[str] | None,
    typer.Argument(
        help="Ids, prefixes such as dd/, or .py, .toml and .tex files. Default: all built in."
    ),
]
Profile = Annotated[
    str, typer.Option(help="quick, or paper for the papers' sizes and finer tests.")
]
Seed = Annotated[int, typer.Option(help="Seeds every simulation and search.")]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Normal = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A standard normal in E[...].")
]
Random = Annotated[
    list[str] | None, typer.Option(metavar="NAME=LAW", help="A random variable, as in X=chi2(k).")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        metavar="N",
        envvar="HDVERIFY_JOBS",
        help="Processes, of one thread each. Default: one a core, up to 8.",
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Simulate on this Dask cluster.")
]
Cache = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        envvar="HDVERIFY_CACHE",
        help="Where results are stored. Default: ~/.cache/hdverify.",
    ),
]
NoCache = Annotated[
    bool,
    typer.Option(
        "--no-cache", envvar="HDVERIFY_NO_CACHE", help="Neither use nor add to stored results."
    ),
]


def store_folder(cache: Path | None, no_cache: bool) -> Path | None:
    if no_cache:
        return None
    folder = cache or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "hdverify")
    return Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111  # raises for no home
