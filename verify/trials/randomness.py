"""Refuse an experiment whose random numbers do not come from the generator that it is given.

Its trials could all be alike, or repeat from one worker to the next.
"""

import pickle
import random
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

ADVICE = (
    "Take every random number from its first argument: write rng.standard_normal(n), "
    "law.rvs(random_state=rng), or for another library a generator of its own seeded with "
    "int(rng.integers(2**32))"
)
BESIDE_DASK: set[object] = set()  # its clients and workers here, whose threads draw from `random`
SEEDING = re.compile(
    r"seed|default_rng|Random|random_state|PCG64|MT19937|Philox|SFC64|PRNGKey|Generator"
)


def foreign(experiment: Any, fault: str) -> ValueError:
    name = getattr(getattr(experiment, "function", experiment), "__name__", "at hand")
    return ValueError(f"the experiment {name} {fault}. {ADVICE}")


def is_generator(value: Any) -> bool:
    kinds = (
        np.random.BitGenerator,
        random.Random,
        getattr(sys.modules.get("torch"), "Generator", ()),
    )
    shared = np.random.mtrand._rand._bit_generator  # to which each frozen scipy law refers
    return isinstance(value, kinds) and value is not shared


def _state(generator: Any) -> Any:
    if isinstance(generator, np.random.BitGenerator):
        return pickle.dumps(generator.state), getattr(generator.seed_seq, "n_children_spawned", 0)
    if hasattr(generator, "getstate"):
        return generator.getstate()
    return generator.get_state().numpy().tobytes()


def without_globals(experiment: Any, work: Callable[[], T]) -> T:
    """The result of `work`, which must leave the global generators as they were."""
    for _ in range(2):  # the first time, an import may have drawn, or have brought a generator
        before = _global_states()
        saved = np.random.get_state(), random.getstate()
        torch_state = sys.modules["torch"].get_rng_state() if "torch" in before else None
        result = work()
        moved = [name for name, now in _global_states().items() if now != before.get(name)]
        if not moved:
            return result
        # A reseeding would go unseen next time, if the state that it ends in were left in place.
        np.random.set_state(saved[0])
        random.setstate(saved[1])
        if torch_state is not None:
            sys.modules["torch"].set_rng_state(torch_state)
        elif torch := sys.modules.get("torch"):
            torch.rand(1)
    raise foreign(experiment, f"uses the global generator of {moved[0]}")


def require_unmoved(experiment: Any, generators: Iterable[Any], work: Callable[[], Any]) -> None:
    before = [(generator, _state(generator)) for generator in generators]
    work()
    if any(_state(generator) != earlier for generator, earlier in before):
        raise foreign(experiment, "draws from a generator that was made outside it")


def _global_states() -> dict[str, Any]:
    states: dict[str, Any] = {} if BESIDE_DASK else {"random": random.getstate()}
    states["np.random"] = pickle.dumps(np.random.get_state(legacy=False))
    if torch := sys.modules.get("torch"):
        devices = torch.cuda.default_generators  # none until CUDA is in use
        states["torch"] = [_state(generator) for generator in (torch.default_generator, *devices)]
    return states
