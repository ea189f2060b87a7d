"""What to suggest for a word that the language does not know."""

import difflib
from collections.abc import Iterable

import numpy as np
from scipy import special

from hdverify.language.binders import BINDER_TABLE
from hdverify.language.functions import FUNCTIONS

CALLS = [name for name, function in FUNCTIONS.items() if function.arity]
_ELSEWHERE = {
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan")},
    "log": "ln",
    "loggamma": "gammaln lgamma",
    "binomial": "binom choose comb",
    "Phiinv": "ndtri probit qnorm",
}
_LACKING = ("cosec", "cot", "coth", "csc", "csch", "inv", "psi", "qinv", "sec", "sech", "trigamma")


def function_hint(word: str) -> str:
    """Only a misspelling gets a guess. A function that the language lacks is none."""
    for name, others in _ELSEWHERE.items():
        if word.lower() in others.split():
            return f"; write {name}"
    known = [*CALLS, *BINDER_TABLE, "diff", "cases"]
    if word.lower() in _LACKING or hasattr(special, word) or hasattr(np, word):
        return f"; known: {', '.join(sorted(known))}"
    return suggestion(word, known)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word."""
    known = sorted(known)
    near = [name for name in known if name.lower() == word.lower()]
    near += difflib.get_close_matches(word, known, n=1, cutoff=0.75)
    if near:
        return f"; did you mean {near[0]!r}?"
    return f"; known: {', '.join(known)}" if known else ""
