"""What an operation needs in order to be defined."""

from collections.abc import Collection, Sequence

from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import ALLOWED, Clause, Sign, domain, is_whole, sign_of
from hdverify.language.terms import Term

_FAILURES = {"log": "is not positive", "sqrt": "is negative"}


def requirements(
    operation: str, arguments: Sequence[Term], text: str, integers: Collection[str]
) -> list[Clause]:
    """What an operation needs in order to be defined. One with no options can never be met."""
    first = arguments[0]
    needs: list[tuple[tuple[Sign, ...], str]] = []
    if operation == "reciprocal":
        needs = [((Sign(first, "!="),), f"it divides by {text}, which is 0")]
    elif operation == "power":
        if not is_whole(arguments[1], integers):
            needs.append(((Sign(first, ">="),), f"{text} is a real power of a negative number"))
        options = Sign(first, "!="), Sign(arguments[1], ">=")
        needs.append((options, f"{text} is a negative power of 0"))
    elif operation in FUNCTIONS and FUNCTIONS[operation].needs:
        failure = _FAILURES.get(operation, "is outside its domain")
        failure = f"{'an' if arguments[1:] else 'the'} argument of {text} {failure}"
        needs = [(options, failure) for options in domain(operation, *arguments)]
    return [
        Clause(tuple(sign for sign in options if sign.gap.value is None), failure)
        for options, failure in needs
        if not any(map(plainly_holds, options))
    ]


def needs_of_part(term: Term, integers: Collection[str] = ()) -> list[Clause]:
    """The same for the outermost operation of a term."""
    operation = "power" if term.op == "pow" else term.op
    return requirements(operation, term.args, "", integers) if term.args else []


def plainly_holds(sign: Sign) -> bool:
    x = sign.gap.value
    return x is not None and sign_of(x) in ALLOWED[sign.relation]
