"""One command's store and workers, and the order in which it uses them."""

from __future__ import annotations

import contextlib
import json
import multiprocessing
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hdverify.trials import reads, sources
from hdverify.trials.cluster import Cluster
from hdverify.trials.pool import Pool, Serve
from hdverify.trials.store import Key, Store, warn

if TYPE_CHECKING:
    from hdverify.claims.claim import Claim
    from hdverify.claims.discovery import Item, Selection
    from hdverify.cli.tasks import Task
    from hdverify.reporting.records import Record
    from hdverify.trials.fingerprints import Fingerprint

MAX_JOBS = 256
MAX_DEFAULT_JOBS = 8  # each process holds some 400 MB of libraries
TASKS_A_JOB = 2  # with fewer than this, it is better to spread each task's chunks
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a command was asked to do. `select` loads its claims, here and in each worker."""

    select: Callable[[], Selection] | None = None
    seed: int = 0
    profile: str = "quick"
    device: str = "auto"
    cache: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= MAX_JOBS:
            raise ValueError(f"--jobs must be from 1 to {MAX_JOBS}, not {self.jobs}")


def default_jobs() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so."""
    allowed = getattr(os, "sched_getaffinity", lambda _: range(os.cpu_count() or 1))(0)
    threads = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    limit = int(threads) if threads.isdecimal() else MAX_DEFAULT_JOBS
    return max(1, min(len(allowed), limit, MAX_DEFAULT_JOBS))


class Session:
    """Entering it loads the claims as `selection`, and makes `run`. It holds one thread."""

    def __init__(self, plan: Plan) -> None:
        sources.library()  # before the code that it describes is imported
        self._plan = plan
        self._store = Store(plan.cache) if plan.cache else None
        self._cluster: Cluster | None = None
        self._jobs = 1
        self.reused = 0

    def __enter__(self) -> Session:
        with contextlib.ExitStack() as stack:
            self._start(stack)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _start(self, stack: contextlib.ExitStack) -> None:
        plan, cores = self._plan, default_jobs()
        stack.enter_context(_serial_environment())
        reads.start()

        from hdverify.claims.discovery import Selection
        from hdverify.claims.run import Run
        from hdverify.trials.spreading import SpreadingRunner
        from hdverify.trials.threads import one_thread

        stack.enter_context(one_thread())
        earlier = set(sources.local_modules())
        self.selection = plan.select() if plan.select else Selection((), ())
        items: list[Item] = [*self.selection.claims, *self.selection.figures]
        self._items = {item.id: item for item in items}
        self._fingerprints = dict(self._take_fingerprints())
        if self._store:
            stack.callback(self._store.close)
        if plan.scheduler:
            self._cluster = Cluster(plan.scheduler)
            stack.callback(self._cluster.close)
        self._runner = runner = SpreadingRunner(
            device=plan.device,
            context=sources.side_effects(set(sources.local_modules()) - earlier),
            store=self._store,
            cluster=self._cluster,
        )
        self.run = Run(seed=plan.seed, profile=plan.profile, runner=runner)
        if not plan.scheduler:
            self._jobs = plan.jobs or (cores if runner.device == "cpu" else 1)
        if self._jobs > 1:
            runner.pool = Pool(self._jobs - 1, partial(_prepare, replace(plan, jobs=1)))
            stack.callback(runner.pool.close)

    def perform(self, work: Sequence[tuple[Task, Item]]) -> Iterator[tuple[int, Record]]:
        """The record of each task with its index, in the order in which they are finished."""
        keys = [self._key(task, item) for task, item in work]
        missing = []
        for index, key in enumerate(keys):
            if self._store and key and (stored := self._store.get(key)):
                self.reused += 1
                yield index, json.loads(stored)
            else:
                missing.append(index)

        def request(place: int) -> tuple[Task, str, Key] | None:
            (task, item), key = work[missing[place]], keys[missing[place]]
            return (task, item.id, key) if key else None

        replies: Iterator[tuple[int, Any]] = ((place, None) for place in range(len(missing)))
        if self._runner.pool and len(missing) >= TASKS_A_JOB * self._jobs:
            replies = self._runner.pool.share(len(missing), request)
        for place, reply in replies:
            index = missing[place]
            yield index, reply or self._record(*work[index], keys[index])

    def replay(self, claim: Claim, typed: Mapping[str, str]) -> Record:
        """The record of a claim at the values that a user typed."""
        from hdverify.claims.execution import replay
        from hdverify.claims.verdicts import Result
        from hdverify.reporting.records import claim_record

        result = Result(claim, replay(claim, self.run, typed))
        self._require_cluster()
        return claim_record(result, self.run, self.selection.origins)

    def _require_cluster(self) -> None:
        """A failed cluster is an error of the run, and not of the claim that met it."""
        if self._cluster and self._cluster.failure:
            raise self._cluster.failure

    def _take_fingerprints(self) -> Iterator[tuple[str, Fingerprint]]:
        """Before any claim has run, and so before one can have changed a global."""
        from hdverify.trials.fingerprints import Fingerprint, Opaque

        for name, item in self._items.items():
            try:
                yield name, Fingerprint(item)
            except Opaque as reason:
                if self._store and not multiprocessing.parent_process():
                    warn(f"{name} is not stored, because it uses {reason}")

    def _key(self, task: Task, item: Item) -> Key | None:
        if not (fingerprint := self._fingerprints.get(item.id)):
            return None
        settings = self.run.seed, self.run.profile, self.selection.origins.get(item.id)
        return self._runner.key(fingerprint, task.__name__, settings, sources.library().reporting)

    def serve(self, request: bytes | tuple[Task, str, Key]) -> Any:
        """In a worker: do a chunk or a task, but decline one whose claim was loaded differently."""
        from hdverify.trials import shipping

        if isinstance(request, bytes):
            return shipping.compute(request)
        task, name, key = request
        item = self._items[name]
        return self._record(task, item, key) if self._key(task, item) == key else None

    def _record(self, task: Task, item: Item, key: Key | None) -> Record:
        from hdverify.cli.tasks import succeeded
        from hdverify.reporting.records import plain

        record = plain(task(item, self.run, self.selection.origins))
        self._require_cluster()
        if self._store and key and succeeded(record):
            self._store.put(key, json.dumps(record).encode())
        return record


def _prepare(plan: Plan) -> Serve:
    return Session(plan).__enter__().serve


@contextlib.contextmanager
def _serial_environment() -> Iterator[None]:
    """One thread for the libraries that are yet to be loaded, here and in workers."""
    before = {name: os.environ[name] for name in _THREADS if name in os.environ}
    os.environ.update(dict.fromkeys(_THREADS, "1"))
    try:
        yield
    finally:
        for name in _THREADS:
            del os.environ[name]
        os.environ.update(before)
