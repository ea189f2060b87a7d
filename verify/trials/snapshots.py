"""All that a user's experiment refers to at this moment: closure, globals and data."""

import hashlib
from collections.abc import Hashable
from types import CodeType, SimpleNamespace
from typing import Any

from hdverify.trials.randomness import is_generator
from hdverify.trials.shipping import Pickler


class Snapshot(Pickler):
    """`digest` changes with any of it. `words` are the names in its code."""

    def __init__(self, *values: Any) -> None:
        hashed = hashlib.sha256()
        super().__init__(SimpleNamespace(write=hashed.update))

        self.generators: list[Any] = []
        self.words: list[str] = []
        try:
            self.dump(values)
            self.digest: Hashable = hashed.digest()
        except Exception:  # what cannot be pickled equals nothing, and so is never used again
            self.digest = object()

    def reducer_override(self, value: Any) -> Any:
        if is_generator(value):
            self.generators.append(value)
        if isinstance(value, CodeType):
            keywords = (item for item in value.co_consts if isinstance(item, tuple))
            self.words += [*value.co_names, *map(str, keywords)]
        return super().reducer_override(value)
