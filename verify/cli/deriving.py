"""`hdverify derive`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from hdverify.cli import options
from hdverify.cli.problems import ProblemOptions, with_problem


@with_problem
def derive(
    asked: ProblemOptions,
    typeset: Annotated[
        str | None, typer.Argument(metavar="[LATEX]", help="After --latex, a formula in LaTeX.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 with a diff if stale.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write.")] = None,
    formula: Annotated[str | None, typer.Option(help="Print this formula's closed form.")] = None,
    normal: options.Normal = None,
    random: options.Random = None,
    positive: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A variable known to be positive.")
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX, for a draft.")] = False,
) -> None:
    """Print a problem's equations or a formula's closed form. With neither, regenerate the code."""
    if typeset is not None:
        from hdverify.language.latex.translation import translate_expression

        if not latex or formula is not None:
            raise ValueError("a formula follows either --formula or, in LaTeX, --latex")
        drawn = [*(normal or []), *(law.partition("=")[0].strip() for law in random or [])]
        formula = translate_expression(typeset, drawn, positive or [])
        print(f"Read as {formula}")
    posed = asked != ProblemOptions()
    if sum([formula is not None, posed, check or out is not None]) > 1:
        raise ValueError("--formula, a problem's options, and --check or --out do not go together")
    if formula is None and (normal or random or positive):
        raise ValueError("--normal, --random and --positive go with --formula")
    if formula is None and not posed:
        if latex:
            raise ValueError("--latex goes with --formula, or with a problem such as --model gm")
        _regenerate(out, check)
        return

    from hdverify.calculus.derivation.envelopes import Stage
    from hdverify.symbolic import printing

    if formula is None:
        from hdverify.calculus.derivation.problems import equations

        steps = equations(replace(asked, r=asked.r or 1).problem())
    else:
        from hdverify.calculus.generation.page import stages
        from hdverify.claims.formulas import derive_formula

        derivation = derive_formula(formula, normal or [], positive or [], random or [])
        steps = [*stages(derivation), Stage("Result", (derivation.result,))]
        steps += [Stage("Provided that", derivation.conditions)] if derivation.conditions else []
    show = printing.for_draft if latex else printing.text
    for step in steps:
        sides = (x.args if x.is_Equality and formula is None else [x] for x in step.lines)
        lines = [" = ".join(map(show, parts)) for parts in sides]
        if latex and formula is None:
            body = " \\\\\n".join(f"  {line}" for line in lines)
            print(f"{step.rule}:", r"\begin{gather*}", body, r"\end{gather*}", sep="\n")
        else:
            print(f"{step.rule.replace('$', '')}:", *lines, sep="\n    ")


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
