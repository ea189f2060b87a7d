"""`hdverify derive`."""

from pathlib import Path
from typing import Annotated

import typer

from hdverify.cli import options


def derive(
    check: Annotated[bool, typer.Option("--check", help="Exit 1 with a diff if stale.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write.")] = None,
    formula: Annotated[str | None, typer.Option(help="Print this formula's closed form.")] = None,
    normal: options.Normal = None,
    positive: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A variable known to be positive.")
    ] = None,
    loss: Annotated[str | None, typer.Option(help="Print this loss's equations.")] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX.")] = False,
) -> None:
    """Regenerate the derived formulas, or derive one formula or one loss's equations."""
    if sum([formula is not None, loss is not None, check or out is not None]) > 1:
        raise ValueError("--formula and --loss each stand alone, without --check or --out")
    if formula is None and (normal or positive):
        raise ValueError("--normal and --positive go with --formula")
    if formula is None and loss is None:
        _regenerate(out, check)
        return

    import sympy as sp

    from hdverify.calculus.derivation.stationarity import Stage
    from hdverify.calculus.generation.page import stages
    from hdverify.symbolic import printing

    if formula is not None:
        from hdverify.claims.formulas import derive_formula

        derivation = derive_formula(formula, normal or [], positive or [])
        steps = [*stages(derivation), Stage("Result", (derivation.result,))]
        steps += [Stage("Provided that", derivation.conditions)] if derivation.conditions else []
    else:
        from hdverify.calculus.derivation.losses import derive_loss, loss_equations
        from hdverify.calculus.numeric import loss_code
        from hdverify.models.data import read
        from hdverify.models.losses import LOSSES
        from hdverify.models.symbols import t

        loss_code(str(loss))  # refuses a loss that is not convex, with a witness
        steps = loss_equations(derive_loss(read("loss", str(loss), LOSSES, t)))
    show = printing.latex if latex else printing.text
    for step in steps:
        print(f"{step.rule}:")
        for line in step.lines:
            print("   ", " = ".join(map(show, line.args if isinstance(line, sp.Eq) else [line])))


def _regenerate(out: Path | None, check: bool) -> None:
    from hdverify.calculus.generation import files

    folder = out or files.INSTALLED
    if check:
        difference = files.difference(folder)
        print(difference + "Stale: run `hdverify derive`." if difference else "Up to date.")
        raise typer.Exit(1 if difference else 0)
    if out is None and not files.in_checkout():
        raise ValueError("outside a checkout of hdverify, `derive` needs --out DIR")
    print("\n".join(f"Wrote {path}" for path in files.write(folder)) or "Up to date.")
