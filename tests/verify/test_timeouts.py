import signal
from contextlib import suppress

import pytest

from hdverify.timeouts import time_limit


def spin():
    while True:
        with suppress(Exception):
            sum(range(1000))


def test_interrupts_code_that_catches_exceptions_and_leaves_no_timer():
    handler = signal.getsignal(signal.SIGPROF)
    with pytest.raises(TimeoutError), time_limit(0.02):
        spin()
    assert signal.getitimer(signal.ITIMER_PROF) == (0, 0)
    assert signal.getsignal(signal.SIGPROF) == handler


def test_outer_limit_outlives_an_inner_one():
    with pytest.raises(TimeoutError, match=r"0\.2 s"), time_limit(0.2):
        with pytest.raises(TimeoutError, match=r"0\.01 s"), time_limit(0.01):
            spin()
        spin()


def test_inner_block_cannot_swallow_the_outer_limit():
    limit = pytest.raises(TimeoutError, match=r"0\.02 s")
    with limit, time_limit(0.02), suppress(TimeoutError), time_limit(100):
        spin()
