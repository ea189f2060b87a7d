"""Local workers as an `Executor`, and the loop that shares work with any executor."""

import contextlib
import itertools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any

GRACE = 0.2  # seconds for which work must have waited before a worker is started
PULSE_SECONDS = 2  # of waiting, between two calls of `pulse`
IN_FLIGHT = 2048  # calls that an executor holds at a time

Jobs = Iterable[tuple[int, Callable[[], Future[Any]]]]  # each has a number, and submits one call


def share(
    jobs: Jobs, *, helping: bool = False, pulse: Callable[[], None] = lambda: None
) -> Iterator[tuple[int, Future[Any]]]:
    """The future of each job with its number, as it ends.

    A caller that is `helping` never idles: it is handed, cancelled, a call that nobody has begun.
    """
    jobs, ended = iter(jobs), SimpleQueue[Future[Any]]()
    numbers: dict[Future[Any], int] = {}
    try:
        while True:
            for number, submit in itertools.islice(jobs, IN_FLIGHT - len(numbers)):
                numbers[future := submit()] = number
                future.add_done_callback(ended.put)
            if not numbers:
                return
            if helping and ended.empty():
                any(future.cancel() for future in numbers)
            try:
                future = ended.get(timeout=PULSE_SECONDS)
            except Empty:
                pulse()
            else:
                yield numbers.pop(future), future
    finally:
        for future in numbers:
            future.cancel()


def failure(future: Future[Any]) -> BaseException | str | None:
    return "it was cancelled" if future.cancelled() else future.exception()


class Pool(ThreadPoolExecutor):
    """`size` processes, each of which calls `prepare()` first.

    A thread tends each, as a loky executor of its own. It takes up a call only when its process
    is ready, so nobody waits for a start, and a process that is killed loses only one call.
    """

    def __init__(self, size: int, prepare: Callable[[], None]) -> None:
        super().__init__(size, initializer=self._start_when_needed)
        self._prepare = prepare
        self._unfinished: set[Future[Any]] = set()
        self._processes: dict[int, Any] = {}  # by thread
        self._closed, self._lock = threading.Event(), threading.Lock()

    def submit(self, fn: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future = super().submit(self._forward, fn, *arguments, **options)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def share(self, jobs: Jobs) -> Iterator[tuple[int, Future[Any]]]:
        return share(jobs, helping=True)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        for process in self._processes.values():
            process.shutdown(kill_workers=True)
        self.shutdown(cancel_futures=True)

    def _start_when_needed(self) -> None:
        while not self._closed.wait(GRACE):
            if self._unfinished:
                with contextlib.suppress(Exception):
                    self._start()
                    return
                self._closed.wait()  # it cannot start, so leave the work to others

    def _start(self) -> None:
        from loky import ProcessPoolExecutor  # type: ignore[import-untyped]

        with self._lock:
            if self._closed.is_set():
                raise RuntimeError("the pool is closed")
            process = self._processes[threading.get_ident()] = ProcessPoolExecutor(
                1,
                initializer=_become_worker,
                initargs=(os.getpid(),),
                env={"LOKY_MAX_MEMORY_LEAK_SIZE": str(2**60)},  # remembered chunks are no leak
            )
            ready = [process.submit(self._prepare)]
            if "torch" in sys.modules:
                ready.append(process.submit(exec, "import torch"))
        if any(failure(future) for future in ready):
            process.shutdown()
            raise RuntimeError("a worker could not start")

    def _forward(self, fn: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        try:
            future = self._processes[threading.get_ident()].submit(fn, *arguments, **options)
        except RuntimeError:  # its process has died
            self._start()
            future = self._processes[threading.get_ident()].submit(fn, *arguments, **options)
        return future.result()


def _become_worker(parent: int) -> None:
    def follow_parent() -> None:  # loky's workers would outlive a run that is killed
        while os.getppid() == parent:
            time.sleep(GRACE)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # what claims print must not spoil the JSON
    sys.stdout = sys.stderr
