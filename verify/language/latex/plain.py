"""Plain text with no more brackets than it needs, and the names that it may use."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hdverify.language.ranges import Range
from hdverify.language.syntax import MAX_LENGTH, NAME

SUM, PRODUCT, POWER, ATOM = range(4)


class Plain(NamedTuple):
    text: str
    level: int = ATOM

    def within(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"

    def times(self, other: "Plain") -> "Plain":
        return Plain(f"{self.within(PRODUCT)}*{other.within(PRODUCT)}", PRODUCT)

    def over(self, other: "Plain") -> "Plain":
        return Plain(f"{self.within(PRODUCT)}/{other.within(POWER)}", PRODUCT)

    def to_the(self, other: "Plain") -> "Plain":
        return Plain(f"{self.within(ATOM)}^{other.within(ATOM)}", POWER)

    def replacing(self, name: str, value: "Plain") -> "Plain":
        def put(start: int, end: int) -> str:
            alone = self.text[:start].endswith("(") and self.text[end:].startswith((")", ","))
            return value.text if alone else value.within(ATOM)

        text = NAME.sub(lambda m: put(*m.span()) if m[0] == name else m[0], self.text)
        if len(text) > MAX_LENGTH:
            raise ValueError(f"written out, the formula has more than {MAX_LENGTH} characters")
        return Plain(text, min(self.level, value.level) if self.text == name else self.level)


def called(function: str, *arguments: Plain) -> Plain:
    return Plain(f"{function}({', '.join(argument.text for argument in arguments)})")


@dataclass(frozen=True)
class Names:
    """What a claim declares. `random`, `let` and `functions` map names to plain formulas."""

    ranges: Mapping[str, Range] = field(default_factory=dict)
    random: Mapping[str, str] = field(default_factory=dict)
    let: Mapping[str, str] = field(default_factory=dict)
    functions: Mapping[str, str] = field(default_factory=dict)

    @property
    def values(self) -> set[str]:
        return {*self.ranges, *self.random, *self.let}

    def behind(self, names: Collection[str]) -> set[str]:
        """These names, and all that their definitions use."""
        found, left = set[str](), list(names)
        definitions = {**self.random, **self.let, **self.functions}
        while left:
            if (name := left.pop()) not in found:
                found.add(name)
                left += NAME.findall(definitions.get(name, ""))
        return found
