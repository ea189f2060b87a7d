"""Whole commands, against a process that only imports `scipy.optimize`."""

import os
import resource
import shlex
import subprocess
import sys
import tempfile

from benchmarks.tables import print_header, print_row

ROUNDS = 5
REQUIRED = {"predict --r 5 --kappa 0.2,1": 0.5}
COMMANDS = (
    "--help",
    *REQUIRED,
    "predict --r 10 --gamma 2 --optimal",
    "predict --r 5 --kappa 1 --ridge 0.1 --loss 'sqrt(1 + t^2) - t'",
    "list",
    "check --formula 'Q(x) <= phi(x)/x' --where x=0.1:30",
    "check dd/eq-16",
    "simulate --r 2 --kappa 0.2 --trials 10",
)


def run() -> bool:
    """Processes take turns, and each counts with its least time. No result is stored.

    Bytecode is kept, as it is for an installed package, so the first round may be slower.
    """
    calls = [["-c", "import scipy.optimize"]]
    calls += [["-m", "hdverify", *shlex.split(command)] for command in COMMANDS]
    with tempfile.TemporaryDirectory() as bytecode:
        environment = os.environ | {
            "OMP_NUM_THREADS": "1",
            "HDVERIFY_NO_CACHE": "1",
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": bytecode,
        }
        rounds = [[_seconds(call, environment) for call in calls] for _ in range(ROUNDS)]
    peer, *times = map(min, zip(*rounds, strict=True))
    title = f"Whole commands, against importing scipy.optimize ({peer:.2f} s)"
    print_header(title, "Command", "Seconds", "Ratio", "Required")
    ratios = {}
    for command, seconds in zip(COMMANDS, times, strict=True):
        ratios[command] = ratio = peer / seconds
        required = f"{REQUIRED[command]}x" if command in REQUIRED else ""
        print_row(f"`{command}`", f"{seconds:.2f}", f"{ratio:.2f}x", required)
    return all(ratios[command] >= least for command, least in REQUIRED.items())


def _seconds(arguments: list[str], environment: dict[str, str]) -> float:
    """The CPU time of a Python process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
