"""Local workers, which help this process with its work.

This process never waits for a worker to start, and takes back whatever one fails to do. So a short
run costs nothing extra, and an error is raised here, just as it would be without workers.
"""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any

GRACE = 0.2  # seconds for which work must have waited before a worker is started
STARTS = 3  # of one worker, should it keep dying

Serve = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class _Batch:
    waiting: deque[int]
    request: Callable[[int], Any]
    replies: SimpleQueue[tuple[int, Any]] = field(default_factory=SimpleQueue)


class Pool:
    """`size` processes. Each calls `prepare()` once, for the function that answers requests."""

    def __init__(self, size: int, prepare: Callable[[], Serve]) -> None:
        self._size, self._prepare = size, prepare
        self._batches: list[_Batch] = []
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._threads: list[threading.Thread] = []
        self._processes: list[BaseProcess] = []

    def share(self, count: int, request: Callable[[int], Any]) -> Iterator[tuple[int, Any]]:
        """Each index below `count` with a worker's reply, or with None for the caller to do it."""
        if not count:
            return
        batch = _Batch(deque(range(1, count)), request)
        with self._changed:
            self._batches.append(batch)
            self._changed.notify_all()
        while len(self._threads) < min(self._size, count - 1):
            self._threads.append(threading.Thread(target=self._manage, daemon=True))
            self._threads[-1].start()
        try:
            yield 0, None
            for _ in range(1, count):
                with self._changed:
                    own = batch.waiting.popleft() if batch.waiting and batch.replies.empty() else 0
                yield (own, None) if own else batch.replies.get()
        finally:
            with self._changed:
                self._batches.remove(batch)

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        for process in self._processes:
            process.kill()
            process.join()

    def _pending(self) -> _Batch | None:
        """With the lock held: wait for the oldest batch that has work left, or for the end."""
        while not self._closed.is_set():
            if batch := next((batch for batch in self._batches if batch.waiting), None):
                return batch
            self._changed.wait()
        return None

    def _manage(self) -> None:
        context = multiprocessing.get_context("spawn")
        for _ in range(STARTS):
            self._closed.wait(GRACE)
            with contextlib.suppress(EOFError, OSError):  # the worker has died, or cannot start
                with self._changed:
                    if not self._pending():
                        return
                    ours, theirs = context.Pipe()
                    arguments = theirs, pickle.dumps(self._prepare), "torch" in sys.modules
                    process = context.Process(target=_work, args=arguments)
                    with theirs:
                        process.start()
                    self._processes.append(process)
                with ours:
                    ours.recv()
                    self._feed(ours)

    def _feed(self, worker: Connection) -> None:
        while True:
            with self._changed:
                if not (batch := self._pending()):
                    return
                index, reply = batch.waiting.popleft(), None
            try:
                request = None
                with contextlib.suppress(Exception):  # what cannot be pickled stays here
                    request = batch.request(index)
                if request is not None:
                    worker.send(request)
                    reply = worker.recv()
            finally:
                batch.replies.put((index, reply))


def _work(parent: Connection, prepare: bytes, needs_torch: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()
    os.dup2(2, 1)  # what claims print must not spoil the JSON
    sys.stdout = sys.stderr
    with contextlib.suppress(Exception):
        serve = pickle.loads(prepare)()
        if needs_torch:
            import torch  # noqa: F401
        parent.send("ready")
        while True:
            request, reply = parent.recv(), None
            with contextlib.suppress(Exception, SystemExit):
                reply = serve(request)
            parent.send(reply)


def _follow_parent() -> None:
    """Leave no worker behind a run that was killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
