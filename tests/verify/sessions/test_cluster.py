"""A real Dask scheduler and workers, all on loopback."""

import contextlib
import json
import signal
import socket
import subprocess

import pytest

from hdverify.trials import cluster as clusters
from hdverify.trials import pool

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
CHECK = ("check", "claims.py", "--json", "--no-cache")
CLAIMS = """
    import functools
    import near

    @functools.cache
    def power():
        return 3

    def sampler(rng):
        note("trial")
        time.sleep(0.01 if os.getcwd() != FOLDER else 0)
        return near.draw(rng) ** power()

    @hv.stored(inputs=["here.txt"])
    def reader(rng):
        return len(open("here.txt").read())

    @hv.claim("total", "A sum.")
    def total(run):
        return hv.exactly(True, "Drawn.", draws=run.sample(sampler, trials=400))

    @hv.claim("reads", "A file that is another for the workers.")
    def reads(run):
        return hv.equal(int(run.sample(reader, trials=2).sum()), 6)

    @hv.claim("fits", "Fits, also of a loss that a worker must derive.")
    def fits(run):
        for loss in ("logistic", "(2 - t)^2"):
            found = run.simulate(hv.Logistic(r=2), [0.1, 0.8], n=40, trials=4, loss=loss, ridge=0.1)
            yield hv.exactly(found.solved.all(), "Fitted.", mu=found.mu)
    """


class Dask:
    def __init__(self, installed, folder, stack):
        self.installed, self.folder, self.stack = installed, folder, stack
        self.file = folder / "scheduler.json"
        self.scheduler = self.start(installed, "scheduler", "--port", 0)
        self.client = stack.enter_context(
            distributed.Client(scheduler_file=str(self.file), timeout=120, set_as_default=False)
        )
        self.address = json.loads(self.file.read_text())["address"]

    def start(self, installed, *words):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": self.folder}
        process = installed.start("dask", *words, *LOOPBACK, "--scheduler-file", self.file, **quiet)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def add_worker(self, installed):
        scratch = ("--local-directory", self.folder)
        return self.start(installed, "worker", "--nthreads", 1, "--no-nanny", *scratch)

    def wait_for(self, count):
        self.client.wait_for_workers(count, timeout=120)


@pytest.fixture
def dask(installed, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Dask(installed, tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def claims(project):
    project.write(CLAIMS.replace("FOLDER", repr(str(project.folder))))
    project.write("abc", "here.txt")
    project.write("def draw(rng): return rng.random()", "near.py")


def test_a_cluster_gives_the_same_numbers_and_survives_a_killed_worker(
    project, claims, installed, dask
):
    workers = [dask.add_worker(installed) for _ in range(2)]
    (dask.folder / "here.txt").write_text("other")
    alone = installed(*CHECK).claims
    project.notes()
    dask.wait_for(2)

    run = installed.start("hdverify", *CHECK, "--scheduler", dask.address)
    project.wait_for(lambda: all(f"{w.pid} " in project.log.read_text() for w in workers))
    workers[0].kill()
    finished = installed.finish(run)
    assert (finished.status, finished.claims) == (0, alone)
    assert len(finished.err.strip().splitlines()) == 1, finished.err
    assert "its input here.txt differs there" in finished.err
    assert {pid for pid, _ in project.notes()} == {worker.pid for worker in workers}

    run = installed.start("hdverify", *CHECK, "--scheduler", dask.address)
    project.wait_for(project.log.read_text)
    dask.scheduler.kill()
    finished = installed.finish(run)
    assert finished.status == 2
    assert finished.err.endswith("has stopped answering\n")


def test_a_slow_cluster_is_waited_for_but_not_a_frozen_one(project, claims, installed, dask):
    impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s"}
    run = installed.start("hdverify", *CHECK, "--scheduler", dask.address, env=impatient)
    assert "waiting for a worker" in run.stderr.readline()
    with pytest.raises(subprocess.TimeoutExpired):
        run.wait(5 + 2 * pool.PULSE_SECONDS)
    dask.add_worker(installed)
    project.wait_for(project.log.read_text)
    dask.scheduler.send_signal(signal.SIGSTOP)
    dask.stack.callback(dask.scheduler.send_signal, signal.SIGCONT)
    finished = installed.finish(run)
    assert finished.status == 2
    assert finished.err.endswith("has stopped answering\n")


def test_a_worker_with_other_code_is_refused(project, claims, installed, dask):
    other = installed.copy(project.folder / "other")
    with (other.package / "solvers" / "__init__.py").open("a") as file:
        file.write("edited = True\n")
    run = installed.start("hdverify", *CHECK, "--scheduler", dask.address)
    dask.add_worker(other)
    finished = installed.finish(run)
    assert (finished.status, finished.out) == (2, "")
    assert "has hdverify source" in finished.err
    assert "install the same version" in finished.err
    assert "Traceback" not in finished.err


@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_does_not_answer(claims, cli, monkeypatch, listens):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        finished = cli(*CHECK, "--scheduler", address)
    assert finished.status == 2
    assert finished.err.startswith(f"hdverify: no Dask scheduler answers at {address}")


def test_another_python_is_refused_before_any_code_is_sent(claims, cli, monkeypatch):
    options = {"processes": False, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    reported = distributed.Worker.versions

    def versions(worker, packages=None):
        return reported(worker, packages) | {"host": {"python": "3.99.1.final.0"}}

    monkeypatch.setattr(distributed.Worker, "versions", versions)
    monkeypatch.setattr(distributed.Client, "submit", lambda *_, **__: pytest.fail("sent"))
    with distributed.LocalCluster(n_workers=1, protocol="tcp://", **options) as local:
        finished = cli(*CHECK, "--scheduler", local.scheduler_address)
    assert finished.status == 2
    assert "has Python 3.99, and this run 3." in finished.err
