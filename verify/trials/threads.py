"""One thread for linear algebra, so that no sum's order depends on the number of cores."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold the BLAS and OpenMP libraries that are loaded to one thread, and then restore them."""
    torch = sys.modules.get("torch")
    threads = torch.get_num_threads() if torch else 1  # the first call sets up torch's pools
    with ExitStack() as stack:
        stack.enter_context(_controller(len(sys.modules)).limit(limits=1))
        # torch's MKL follows OpenMP unless it was given a count of its own. Only then is
        # `set_num_threads` used, since it changes how MKL runs for the rest of the process.
        if torch and not _mkl_is_serial(torch.__config__.parallel_info()):
            torch.set_num_threads(1)
            stack.callback(torch.set_num_threads, threads)
        yield


def _mkl_is_serial(report: str) -> bool:
    return "mkl_get_max_threads" not in report or "mkl_get_max_threads() : 1\n" in report


@lru_cache(maxsize=1)
def _controller(modules_loaded: int) -> ThreadpoolController:
    """Looking for libraries takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()
