"""A limit on the processor time of a block, for sympy calls that may never return."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_REPEAT = 0.1  # seconds until the alarm sounds again, should a library swallow it


class _Expired(BaseException):
    """Not an `Exception`, so that the interrupted code does not mistake it for its own."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TimeoutError` once the block has used `seconds` of processor time.

    Processor time, unlike the clock, does not run faster on a busy machine. Limits nest. It
    relies on a POSIX timer, whose signal reaches only the main thread: others run unlimited.
    """
    if not seconds > 0:
        raise ValueError(f"a time limit must be positive, not {seconds}")
    outer = signal.getitimer(signal.ITIMER_PROF)[0]
    if 0 < outer <= seconds or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise _Expired

    handler = signal.signal(signal.SIGPROF, interrupt)
    start = time.process_time()
    try:
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds, _REPEAT)
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except _Expired:
        raise TimeoutError(f"no result within {seconds:g} s of processor time") from None
    finally:
        signal.signal(signal.SIGPROF, handler)
        if outer:
            left = max(outer - (time.process_time() - start), 1e-3)
            signal.setitimer(signal.ITIMER_PROF, left, _REPEAT)
