"""Whether a name is a function here, and how far its argument reaches."""

import re
from dataclasses import replace

from hdverify.language.latex.expressions import Expressions, Run, template
from hdverify.language.latex.parsing import Factor
from hdverify.language.latex.plain import Plain, called
from hdverify.language.latex.tokens import located
from hdverify.language.latex.vocabulary import OPERATORS

_LETTER_FUNCTIONS = {"phi": "phi", "Phi": "Phi", "Q": "Q", "Phi_bar": "Q", "Gamma": "gamma"}
_LETTER_FUNCTIONS |= {"T": "owens_t"}  # only of two arguments
_INVERSES = {"Phi": "Phiinv(x)", "Q": "-Phiinv(x)"} | {f: f"a{f}(x)" for f in ("sin", "cos", "tan")}
_COEFFICIENT = re.compile(r"[\d.]+|([\d.]+\*)?pi")


def function_call(reader: Expressions, factor: Factor, rest: Run) -> Plain | None:
    """A function with its argument, if this factor is one."""
    head, following = factor.head, rest[0] if rest and not rest[0].before else None
    if head.kind == "WORD":
        if not following:
            raise located(head.place, f"{head.value} lacks its argument")
        return _applied(reader, head.value, factor, rest)
    if not (head.kind == "NAME" and following and following.bracket):
        return None
    name, inside = reader.name(head), following.bracket
    stem = reader.name(replace(head, value=head.value.replace("_prime", "")))
    standard = _LETTER_FUNCTIONS.keys() - ({"T"} if not inside.commas else set())
    if name in reader.names.functions or (stem in standard and not reader.is_value(name)):
        name = reader.used(head)
        return _applied(reader, _standing_for(reader, name, head.place), factor, rest)
    if stem in reader.names.functions and not reader.is_value(name):
        return _applied(reader, name, factor, rest)
    if (name in standard or following.has("OPEN", "(")) and _may_take(reader, name, following):
        what = f"{name} before a bracket"
        what += "" if reader.is_value(name) else ", with no declaration,"
        if reader.doubts.other_way(head.place, what) or inside.commas:
            value = called(name, *reader.arguments(rest.popleft()))
            return reader.scripted(reader.scripted(value, following), factor)
    return None


def _standing_for(reader: Expressions, name: str, place: str) -> str:
    """The plain name of a function, unless `let` has given that to another."""
    plain = name if name in reader.names.functions else _LETTER_FUNCTIONS.get(name, name)
    if plain != name and plain in reader.names.functions:
        raise located(place, f"`let` has taken the name {plain}, so define {name} there too")
    return plain


def _may_take(reader: Expressions, name: str, bracket: Factor) -> bool:
    """Whether a name could be a function of the bracket, as well as its coefficient."""
    run = bracket.inside[0].run
    if name in _LETTER_FUNCTIONS.keys() - {"T"} or not (
        reader.is_value(name) or name in ("e", "pi")
    ):
        return True
    if bracket.scripts.keys() & {"+", "-", "!"} or name in map(reader.name, bracket.names):
        return False
    if name in reader.names.let:
        used = reader.names.behind([name])
        return not used.isdisjoint(map(reader.name, bracket.names)) or len(run) < 2
    minus_one = len(run) == 1 and run[0].before and run[0].has("NUMBER")
    return len(run) < 2 and all(factor.simple for factor in run) and not minus_one


def _applied(reader: Expressions, name: str, function: Factor, rest: Run) -> Plain:
    place, scripts, bracket = function.head.place, dict(function.scripts), rest[0]
    base = reader.single(scripts.pop("_")) if name == "log" and "_" in scripts else None
    power = reader.single(scripts["^"]).text if "^" in scripts else ""
    form = OPERATORS.get(name, "")
    if power and (run := scripts["^"].run)[0].bracket and not run[1:]:
        raise located(place, f"^{{({power})}} may be a derivative of {name}")
    if power == "-1" and name in _INVERSES and name not in reader.names.functions:
        form = _INVERSES[name]
        del scripts["^"]
    elif power[:1] == "-" and reader.doubts.other_way(place, f"a negative power of {name}"):
        form = f"inverse_of_{name}(x)"
        del scripts["^"]

    def apply(*arguments: Plain) -> Plain:
        if form and len(arguments) > 1:
            raise located(place, f"{name} takes one argument")
        value = template(form, *arguments) if form else _call(reader, name, place, *arguments)
        value = value.over(called("log", base)) if base else value
        return reader.scripted(value, replace(function, scripts=scripts))

    if not bracket.bracket:
        return apply(_bare_argument(reader, name, rest))
    arguments = reader.arguments(rest.popleft())
    if name in OPERATORS and bracket.scripts:
        if reader.doubts.other_way(place, f"a power or mark after the bracket of {name}"):
            return apply(reader.scripted(arguments[0], bracket))
    elif name in ("log", "ln") and rest and rest[0].has("OPEN", "("):
        apart = rest[0].before or rest[0].head.spaced
        if not apart and reader.doubts.other_way(place, f"the reach of {name}"):
            return apply(arguments[0].times(reader.factor(rest)))
    return reader.scripted(apply(*arguments), bracket)


def _call(reader: Expressions, name: str, place: str, *arguments: Plain) -> Plain:
    stem, *primes = name.split("_prime")
    if primes and name not in reader.names.functions:
        at = arguments[0].text
        if arguments[1:] or not reader.is_value(at) or at in reader.names.behind([stem]):
            raise located(place, f"a derivative is read only at a variable: define {name}(t)")
        value = _call(reader, _standing_for(reader, stem, place), place, *arguments)
        order = [Plain(str(len(primes)))] if primes[1:] else []
        return called("diff", value, *arguments, *order)
    if name == "gamma" and reader.is_value(name):
        return called("factorial", Plain(f"{arguments[0].text} - 1"))
    return called(name, *arguments)


def _bare_argument(reader: Expressions, name: str, rest: Run) -> Plain:
    """One factor, or a coefficient and a letter, as in \\sin 2\\pi x."""
    place, first = rest[0].head.place, rest[0]
    argument = reader.operand(rest)
    while rest and not rest[0].before and rest[0].has("NAME") and not rest[0].head.spaced:
        calls = len(rest) > 1 and rest[1].bracket and not rest[1].before
        if calls or rest[0].head.value == "e" or not _COEFFICIENT.fullmatch(argument.text):
            break
        argument = argument.times(reader.factor(rest))
    if not rest or rest[0].before not in ("", "/") or rest[0].has("WORD"):
        return argument
    divides = rest[0].before == "/"
    if divides and first.simple and rest[0].head.value == argument.text:
        return argument  # \log n / n
    inverts = divides and argument.text == "1" and name in ("log", "ln")
    if not (inverts or reader.doubts.other_way(place, f"the reach of {name}")):
        return argument
    argument = (argument.over if divides else argument.times)(reader.factor(rest))
    if inverts and rest and rest[0].before in ("", "/"):
        raise located(place, f"put the argument of {name} in brackets")
    return argument
