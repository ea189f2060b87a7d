"""The entry point: the list of commands, and the one place where bad input becomes exit 2."""

import sys

import typer

from hdverify.cli import checking, comparing, curves, deriving, samples

app = typer.Typer(
    help="Check formulas about high-dimensional linear models.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(checking.check)
app.command()(checking.report)
app.command()(comparing.diff)
app.command("list")(checking.list_claims)
app.command()(curves.predict)
app.command()(curves.simulate)
app.command()(samples.samples)
app.command()(deriving.derive)


def main() -> None:
    try:
        app()
    except (ValueError, OSError) as error:
        print(f"hdverify: {error}", file=sys.stderr)
        sys.exit(2)
