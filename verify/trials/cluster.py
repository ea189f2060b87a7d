"""A Dask cluster. Its workers must run the same hdverify on the same numerical libraries."""

import asyncio
import contextlib
import logging
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import cache
from importlib import metadata
from multiprocessing.pool import ThreadPool
from typing import Any

from hdverify.trials.sources import library

CONNECT_SECONDS = 10
PULSE_SECONDS = 2  # of waiting, between two checks that the scheduler still answers
IN_FLIGHT = 2048  # chunks that the scheduler holds at a time
_PACKAGES = ("hdverify", "numpy", "scipy", "sympy", "torch")


class Cluster:
    """`failure` is set once the cluster is of no more use, so that the run can stop."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise ValueError(
                "--scheduler needs Dask: install hdverify with its extra `cluster`"
            ) from None
        self.address = address
        self.failure: ConnectionError | None = None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # errors are raised instead
        try:
            _greet(address, CONNECT_SECONDS)
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except Exception as error:  # a service of another kind can answer with anything
            reason = str(error) or f"waited {CONNECT_SECONDS} s"
            raise ConnectionError(f"no Dask scheduler answers at {address}: {reason}") from None
        self._call = _remote_call(build())
        self._waiter = ThreadPool(1)  # of a daemon thread, which cannot hold up the exit

    def check_workers(self, warn: Callable[[str], None]) -> bool:
        """Wait for a worker, refuse any that differs, and say whether all have a GPU."""
        replies = list(self._wait(self._client.run, self._call, None).values())
        if not replies:
            warn(f"waiting for a worker to join {self.address}")
            replies = [self._wait(self._submit(None).result)]
        return all([self._accepted(reply) for reply in replies])  # noqa: C419

    def share(self, count: int, request: Callable[[int], bytes]) -> Iterator[tuple[int, Any]]:
        """Each index below `count` with a worker's reply, which is text if it failed."""
        from distributed import as_completed

        if self.failure:
            raise self.failure
        waiting = iter(range(count))
        indices: dict[Any, int] = {}
        finished = as_completed(loop=self._client.loop)
        try:
            while True:
                while len(indices) < IN_FLIGHT and (index := next(waiting, None)) is not None:
                    try:
                        parcel = request(index)
                    except Exception as error:
                        yield index, f"{type(error).__name__}: {error}"
                        continue
                    future = self._submit(parcel)
                    indices[future] = index
                    finished.add(future)
                if (future := self._wait(next, finished, None)) is None:
                    return
                yield indices.pop(future), self._accepted(self._wait(future.result))
        finally:
            for future in indices:
                future.release()

    def close(self) -> None:
        self._waiter.close()
        with contextlib.suppress(TimeoutError):
            self._client.close(timeout=CONNECT_SECONDS)

    def _submit(self, parcel: bytes | None) -> Any:
        if self._client.status != "running":
            raise self._silence()
        return self._client.submit(self._call, parcel, pure=False)

    def _wait(self, blocking: Callable[..., Any], *arguments: Any) -> Any:
        """Its result, however late, while the scheduler answers. A frozen one stays connected."""
        from dask import config, utils

        patience = utils.parse_timedelta(config.get("distributed.comm.timeouts.connect"))
        outcome = self._waiter.apply_async(blocking, arguments)
        try:
            while True:
                with contextlib.suppress(multiprocessing.TimeoutError):
                    return outcome.get(PULSE_SECONDS)
                _greet(self.address, patience)
        except (CancelledError, OSError):
            raise self._silence() from None

    def _silence(self) -> ConnectionError:
        return self._fail(f"the Dask scheduler at {self.address} has stopped answering")

    def _accepted(self, reply: tuple[str, Any]) -> Any:
        complaint, value = reply
        if complaint:
            raise self._fail(f"{complaint}: install the same version of hdverify on every machine")
        return value

    def _fail(self, message: str) -> ConnectionError:
        self.failure = ConnectionError(message)
        return self.failure


def _greet(address: str, seconds: float) -> None:
    """A `Client` would wait for ever on a port that accepts the connection and says nothing."""
    from distributed import Security
    from distributed.comm import connect

    async def handshake() -> None:
        arguments = Security().get_connection_args("client")
        await (await connect(address, timeout=seconds, **arguments)).close()

    asyncio.run(asyncio.wait_for(handshake(), seconds))


@cache
def build() -> dict[str, str]:
    versions = {name: metadata.version(name).partition("+")[0] for name in _PACKAGES}
    return versions | {"hdverify source": library().source[:12]}


def _remote_call(ours: dict[str, str]) -> Callable[[bytes | None], tuple[str, Any]]:
    """A closure travels by value, so it also runs on a worker whose hdverify is old or missing."""

    def call(parcel: bytes | None) -> tuple[str, Any]:
        import socket

        worker = f"a worker on {socket.gethostname()}"
        try:
            from hdverify.trials import cluster

            theirs = cluster.build()
        except (ImportError, AttributeError) as error:
            return f"{worker} has no usable hdverify ({error})", None
        for name, version in ours.items():
            if theirs.get(name) != version:
                return f"{worker} has {name} {theirs.get(name)}, and this run {version}", None
        return cluster.serve(parcel)

    return call


def serve(parcel: bytes | None) -> tuple[str, Any]:
    """In a worker: the result of a chunk, or without one, whether there is a GPU."""
    import torch  # noqa: F401  # loaded first, so that the limit on threads covers it
    from scipy import linalg  # noqa: F401

    from hdverify.trials import reads, shipping
    from hdverify.trials.runner import gpu_available

    if parcel is None:
        return "", gpu_available()
    _serial_blas()
    try:
        with reads.apart():
            reply: Any = shipping.compute(parcel)
    except (Exception, SystemExit) as error:
        reply = f"{type(error).__name__}: {error}"
    if not library().unchanged():
        return "the source of hdverify has changed under a running worker", None
    return "", reply


@cache
def _serial_blas() -> None:
    """For good: BLAS has one setting a process, which a chunk must not restore under another."""
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    threadpool_limits(1, user_api="blas")
