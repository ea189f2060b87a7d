"""One command's store and workers, and the order in which it uses them."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hdverify.trials import sources
from hdverify.trials.cluster import Cluster
from hdverify.trials.pool import Pool, failure
from hdverify.trials.store import Store
from hdverify.trials.user_code import UserCode

if TYPE_CHECKING:
    from hdverify.claims.claim import Claim
    from hdverify.claims.discovery import Item, Selection
    from hdverify.cli.tasks import Task
    from hdverify.reporting.records import Record

Identity = tuple[str, str | None]  # an id, and its definition if it is a formula

MAX_JOBS = 256
MAX_DEFAULT_JOBS = 8  # each process holds some 400 MB of libraries
GPU_BYTES_A_JOB = 3 * 2**29  # half for its CUDA context, and half for its tensors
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
    gpu_share: float | None = None  # bytes, for a worker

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
        self.user, path = stack.enter_context(UserCode()), list(sys.path)

        from hdverify.claims.discovery import Selection
        from hdverify.claims.run import Run
        from hdverify.trials.spreading import SpreadingRunner
        from hdverify.trials.threads import one_thread

        stack.enter_context(one_thread())
        self.selection = plan.select() if plan.select else Selection((), ())
        items: list[Item] = [*self.selection.claims, *self.selection.figures]
        self._items = {item.id: item for item in items}
        if self._store:
            stack.callback(self._store.close)
        if plan.scheduler:
            self._cluster = Cluster(plan.scheduler)
            stack.callback(self._cluster.close)
        self._runner = runner = SpreadingRunner(
            device=plan.device,
            user=self.user,
            store=self._store,
            cluster=self._cluster,
        )
        self.run = Run(seed=plan.seed, profile=plan.profile, runner=runner)
        if not plan.scheduler:
            self._jobs = plan.jobs or cores
            if runner.device == "cuda":
                plan = self._share_card(stack)
        if self._jobs > 1:
            theirs = replace(plan, jobs=1, device=runner.device)
            prepare = partial(_enter_worker, theirs, path, runner.text)
            runner.pool = Pool(self._jobs - 1, prepare)
            stack.callback(runner.pool.close)

    def _share_card(self, stack: contextlib.ExitStack) -> Plan:
        """Start no more processes than the card can hold, and divide its memory among them."""
        from hdverify.solvers.core.memory import GPU_SHARES, free_memory

        plan, free = self._plan, free_memory("cuda")
        self._jobs = plan.jobs or max(1, min(self._jobs, free // GPU_BYTES_A_JOB))
        share = free / (2 * self._jobs) if self._jobs > 1 else plan.gpu_share
        if share:
            GPU_SHARES.append(share)
            stack.callback(GPU_SHARES.remove, share)
        return replace(plan, gpu_share=share)

    def perform(self, work: Sequence[tuple[Task, Item]]) -> Iterator[tuple[int, Record]]:
        """The record of each task with its index, in the order in which they are finished."""
        missing = []
        for index, (task, item) in enumerate(work):
            key = self._key(task, item)
            if self._store and key and (stored := self._store.get(key)):
                self.reused += 1
                yield index, json.loads(stored)
            else:
                missing.append(index)
        pool = self._runner.pool
        if not pool or len(missing) < TASKS_A_JOB * self._jobs:
            yield from ((index, self._record(*work[index])) for index in missing)
            return
        calls = ((index, work[index][0], self._identity(work[index][1])) for index in missing)
        jobs = ((index, partial(pool.submit, _perform_in_worker, *call)) for index, *call in calls)
        for index, future in pool.share(jobs):
            yield index, self._record(*work[index]) if failure(future) else future.result()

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

    def _identity(self, item: Item) -> Identity:
        from hdverify.claims.definitions import text_of

        return item.id, text_of(item)

    def _key(self, task: Task, item: Item) -> str | None:
        """Only what is built in, or is a formula, has one: a user's check may read anything."""
        from hdverify.claims.definitions import text_of

        origin = self.selection.origins.get(item.id)
        if not self._store or (origin and not text_of(item)) or self._runner.patched():
            return None
        code = sources.library().source, self._runner.text
        settings = task.__name__, self.run.seed, self.run.profile, origin
        return self._runner.key(code, self._identity(item), settings)

    def _record(self, task: Task, item: Item) -> Record:
        from hdverify.cli.tasks import succeeded
        from hdverify.reporting.strict_json import plain

        key = self._key(task, item)
        record = plain(task(item, self.run, self.selection.origins))
        self._require_cluster()
        if self._store and key and succeeded(record):
            self._store.put(key, json.dumps(record).encode())
        return record

    def serve(self, task: Task, identity: Identity) -> Record:
        """In a worker, which has loaded the files anew."""
        item = self._items[identity[0]]
        if self._identity(item) != identity:
            raise ValueError(f"{item.id} has been edited during the run")
        return self._record(task, item)


_WORKER: list[Session] = []  # in a worker, its own


def _enter_worker(plan: Plan, path: list[str], text: str) -> None:
    """Start as the first process did, and load the same files."""
    sys.path[:] = path
    session = Session(plan).__enter__()
    if session._runner.text != text:
        raise ValueError("a module has been edited during the run")

    from hdverify.trials.spreading import WORKER

    WORKER.append(session.user)
    _WORKER.append(session)


def _perform_in_worker(task: Task, identity: Identity) -> Record:
    return _WORKER[0].serve(task, identity)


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
