"""Options that several commands share."""

from typing import Annotated

import typer

Selectors = Annotated[
    list[str] | None,
    typer.Argument(
        help="Ids, prefixes such as dd/, or .py and .toml files. Default: all built in."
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
