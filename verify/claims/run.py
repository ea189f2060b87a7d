"""What a check receives: the profile, and the one way to simulate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from hdverify.errors import require_whole, unknown
from hdverify.models.data import Model
from hdverify.trials.dense import Simulation, sweep
from hdverify.trials.runner import Runner, Sampler
from hdverify.trials.sparse import SparseSimulation, recover

T = TypeVar("T")
PROFILES = ("quick", "paper")


@dataclass(frozen=True, kw_only=True)
class Run:
    """The settings of one run.

    The engine alone sets the last two: `effort` multiplies every trial count, and `repeat`
    numbers the independent repetitions that confirm a significant test.
    """

    seed: int = 0
    profile: str = "quick"
    runner: Runner = field(default_factory=Runner)
    effort: int = 1
    repeat: int = 0

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, least=0)
        if self.profile not in PROFILES:
            raise unknown("profile", self.profile, PROFILES)

    def pick(self, *, quick: T, paper: T) -> T:
        """The value for this run's profile."""
        return quick if self.profile == "quick" else paper

    def size(self, n: int) -> int:
        """The size at which to test a limit: `n`, and more when a gap must survive growing n."""
        return n << self.repeat

    def sample(self, experiment: Callable[..., Any], /, *, trials: int, **setting: Any) -> Any:
        """The results of `experiment(rng, **setting)`, with the trials along the first axis.

        An array if the experiment returns a number or an array, a dict of them if a dict.
        """
        return self._sampler(trials)(experiment, **setting)

    def simulate(
        self, model: Model, kappa: ArrayLike, *, n: int, trials: int, **options: Any
    ) -> Simulation:
        """`hv.simulate`, with this run's seed and device."""
        return sweep(self._sampler(trials), model, kappa, n=n, **options)

    def simulate_sparse(self, a: ArrayLike, *, trials: int, **options: Any) -> SparseSimulation:
        """`hv.simulate_sparse`, with this run's seed and device."""
        return recover(self._sampler(trials), a, **options)

    def _sampler(self, trials: int) -> Sampler:
        trials = require_whole("trials", trials) * self.effort
        return Sampler(self.runner, seed=self.seed, repeat=self.repeat, trials=trials)
