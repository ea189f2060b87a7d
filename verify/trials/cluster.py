"""A Dask cluster as an `Executor`. Its workers must run the same hdverify and libraries."""

import asyncio
import contextlib
import logging
import pickle
import socket
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future
from functools import cache, partial
from typing import Any, NoReturn

from hdverify.trials.pool import Jobs, failure, share
from hdverify.trials.sources import library
from hdverify.trials.store import warn

CONNECT_SECONDS = 10
_PACKAGES = ("hdverify", "numpy", "scipy", "sympy", "torch")


class Mismatch(Exception):
    """A worker has other code than the run."""


class Cluster(Executor):
    """`failure` is set once the cluster is of no more use, so that the run can stop."""

    def __init__(self, address: str) -> None:
        try:
            import dask
            import distributed
        except ImportError:
            raise ValueError(
                "--scheduler needs Dask: install hdverify with its extra `cluster`"
            ) from None
        self.address = address
        self.failure: ConnectionError | None = None
        patience = dask.config.get("distributed.comm.timeouts.connect")
        self._patience = dask.utils.parse_timedelta(patience)
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # errors are raised instead
        warnings.filterwarnings("ignore", category=distributed.versions.VersionMismatchWarning)
        try:
            _greet(address, CONNECT_SECONDS)
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except Exception as error:  # a service of another kind can answer with anything
            reason = str(error) or f"waited {CONNECT_SECONDS} s"
            raise ConnectionError(f"no Dask scheduler answers at {address}: {reason}") from None
        self._executor = self._client.get_executor(pure=False)
        _shares_random().add(self)

    def check_workers(self) -> str | None:
        """Wait for a worker, refuse any that differs, and say why if one cannot use a GPU."""
        from hdverify.trials.runner import gpu_fault

        while not (workers := self._compare_versions()):
            warn(f"waiting for a worker to join {self.address}")
            time.sleep(0.5)
        probes = [
            partial(self.submit, gpu_fault, workers=[worker], allow_other_workers=True)
            for worker in workers
        ]
        ended = [probe for _, probe in self.share(enumerate(probes))]
        faults = (failure(probe) or probe.result() for probe in ended)
        return next((f"on a worker {fault}" for fault in faults if fault), None)

    def submit(self, fn: Callable[..., Any], /, *arguments: Any, **placing: Any) -> Future[Any]:
        """The call travels sealed, since code that one Python has pickled can crash another."""
        if self._client.status != "running":
            self._fall_silent()
        call = _Call(_serve, _build(), pickle.dumps(_Call(fn, *arguments)))
        return self._executor.submit(pickle.loads, pickle.dumps(call), **placing)

    def share(self, jobs: Jobs) -> Iterator[tuple[int, Future[Any]]]:
        """As `pool.share`, but a fault of the cluster itself is raised."""
        if self.failure:
            raise self.failure
        for number, future in share(jobs, pulse=self._pulse):
            if isinstance(error := failure(future), Mismatch):
                self._refuse(str(error))
            if isinstance(error, ImportError | AttributeError):
                self._refuse(f"a worker has no usable hdverify ({error})")
            if future.cancelled():
                self._fall_silent()
            yield number, future

    def close(self) -> None:
        _shares_random().discard(self)
        with contextlib.suppress(TimeoutError):
            self._client.close(timeout=CONNECT_SECONDS)

    def _compare_versions(self) -> list[str]:
        """The workers' addresses. Nothing is pickled for this."""
        client = self._client
        try:
            found = client.sync(
                client.get_versions, packages=_PACKAGES, callback_timeout=self._patience
            )
        except (OSError, AttributeError):  # a closed client has no scheduler
            self._fall_silent()
        for address, worker in found["workers"].items():
            if difference := _difference(_versions(worker), _versions(found["client"])):
                self._refuse(f"the worker at {address} {difference}")
        return list(found["workers"])

    def _pulse(self) -> None:
        """A frozen scheduler stays connected, so greet it anew."""
        try:
            _greet(self.address, self._patience)
        except OSError:
            self._fall_silent()

    def _fall_silent(self) -> NoReturn:
        self._fail(f"the Dask scheduler at {self.address} has stopped answering")

    def _refuse(self, complaint: str) -> NoReturn:
        self._fail(f"{complaint}: install the same version on every machine")

    def _fail(self, message: str) -> NoReturn:
        self.failure = ConnectionError(message)
        raise self.failure from None


class _Call:
    """Unpickling it makes the call."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def _shares_random() -> set[object]:
    from hdverify.trials.randomness import BESIDE_DASK  # which loads numpy

    return BESIDE_DASK


def _greet(address: str, seconds: float) -> None:
    """A `Client` would wait for ever on a port that accepts the connection and says nothing."""
    from distributed import Security
    from distributed.comm import connect

    async def handshake() -> None:
        arguments = Security().get_connection_args("client")
        await (await connect(address, timeout=seconds, **arguments)).close()

    asyncio.run(asyncio.wait_for(handshake(), seconds))


def _versions(report: Mapping[str, Any]) -> dict[str, str]:
    """From what Dask's `get_versions` says of one process."""
    python = ".".join(report["host"]["python"].split(".")[:2])
    found = {name: str(report["packages"].get(name)).partition("+")[0] for name in _PACKAGES}
    return {"Python": python} | found


@cache
def _build() -> dict[str, str]:
    from distributed.versions import get_versions

    return _versions(get_versions(_PACKAGES)) | {"hdverify source": library().source[:12]}


def _difference(theirs: Mapping[str, str], ours: Mapping[str, str]) -> str:
    name = next((name for name in ours if theirs.get(name) != ours[name]), "")
    return name and f"has {name} {theirs.get(name)}, and this run {ours[name]}"


def _serve(sender: dict[str, str], call: bytes) -> Any:
    """In a worker, which may have joined after the versions were compared."""
    worker = f"a worker on {socket.gethostname()}"
    if difference := _difference(_build(), sender):
        raise Mismatch(f"{worker} {difference}")
    _serial_blas()
    _shares_random().add("worker")
    try:
        result = pickle.loads(call)
    except (Exception, SystemExit) as error:  # as text, since its class may exist only here
        raise RuntimeError(f"{type(error).__name__}: {error}") from None
    if not library().unchanged():
        raise Mismatch(f"the source of hdverify has changed under {worker}")
    return result


@cache
def _serial_blas() -> None:
    """For good: BLAS has one setting a process, which a chunk must not restore under another."""
    import torch  # noqa: F401  # loaded first, so that the limit covers it
    from scipy import linalg  # noqa: F401
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    threadpool_limits(1, user_api="blas")
