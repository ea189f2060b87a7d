"""What a check receives: the profile, and the one way to simulate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from hdverify.errors import require_between, require_choice, require_kind, require_whole, shown
from hdverify.models.data import Model
from hdverify.models.problem import Problem, pose
from hdverify.trials.ledger import Ledger
from hdverify.trials.runner import MAX_TRIALS, Runner, Sampler
from hdverify.trials.simulation import Simulation, sweep
from hdverify.trials.sparse import SparseSimulation, recover

T = TypeVar("T")
PROFILES = ("quick", "paper")


@dataclass(frozen=True, kw_only=True)
class Run:
    """The settings of one run, which every check and figure receives as its first argument.

    A check simulates through `sample`, `simulate` and `simulate_sparse`, and takes its sizes from
    `size` and `pick`.

    seed: seeds every simulation and search.
    profile: `quick`, or `paper` for larger sizes and finer tests.
    runner: the `Runner` that computes the trials.
    effort, growth, repeat: set by the engine alone. They multiply every trial count and every size,
        and number the independent repetitions that confirm a significant test.
    """

    seed: int = 0
    profile: str = "quick"
    runner: Runner = field(default_factory=Runner)
    effort: float = 1
    growth: float = 1
    repeat: int = 0
    ledger: Ledger = field(default_factory=Ledger, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, least=0)
        require_choice("profile", self.profile, PROFILES)
        require_kind(Runner, runner=self.runner)
        require_whole("repeat", self.repeat, least=0)
        for name in ("effort", "growth"):
            require_between(name, getattr(self, name), 1e-6, 1e6)

    def pick(self, *, quick: T, paper: T) -> T:
        """`quick` or `paper`, whichever is the value for this run's profile."""
        return quick if self.profile == "quick" else paper

    def size(self, n: int) -> int:
        """The size at which to test a limit: `n`, which the engine varies to see the trend."""
        return max(1, round(require_between("n", require_whole("n", n), 1, 1e15) * self.growth))

    def sample(
        self,
        experiment: Callable[..., Any],
        /,
        *,
        trials: int,
        pairing: Any = None,
        **setting: Any,
    ) -> Any:
        """The results of `experiment(rng, **setting)`, with the trials along the first axis.

        An array if the experiment returns a number or an array, a dict of them if a dict. The
        engine starts from `trials` trials, and doubles them while a test is undecided. Calls are
        independent, but those that name the same `pairing` get the same random numbers.
        """
        require_kind(Callable, experiment=experiment)
        return self._sampler(trials, pairing)(experiment, **setting)

    def simulate(
        self,
        model: Model | Problem,
        kappa: ArrayLike,
        *,
        n: int,
        trials: int,
        pairing: Any = None,
        method: str = "auto",
        **options: Any,
    ) -> Simulation:
        """`hv.simulate`, with this run's seed and device. `pairing` is as in `sample`."""
        sampler = self._sampler(trials, pairing)
        return sweep(sampler, pose(model, **options), kappa, n=n, method=method)

    def simulate_sparse(
        self, a: ArrayLike, *, trials: int, pairing: Any = None, **options: Any
    ) -> SparseSimulation:
        """`hv.simulate_sparse`, with this run's seed and device. `pairing` is as in `sample`."""
        return recover(self._sampler(trials, pairing), a, **options)

    def _sampler(self, trials: int, pairing: object) -> Sampler:
        if not isinstance(pairing, str | None):
            raise TypeError(f'a pairing is a name, as in pairing="data", not {shown(pairing)}')
        require_between("trials", require_whole("trials", trials), 1, MAX_TRIALS)
        efforts = (self.effort / 2**k for k in range(1, 8) if self.effort / 2**k >= 1)
        return Sampler(
            self.runner,
            seed=self.seed,
            repeat=self.repeat,
            trials=math.ceil(trials * self.effort),
            earlier=[math.ceil(trials * effort) for effort in efforts],
            pairing=pairing,
            ledger=self.ledger,
        )
