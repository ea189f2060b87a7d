"""Local workers give the numbers of one process."""

import os
import sys

import psutil
import pytest

from hdverify.cli.session import default_jobs

CHECK = ("check", "claims.py", "--json", "--no-cache")
# With HELP set, the first process waits for a worker, so that one is sure to take part.
TRIALS = """
    import multiprocessing
    import near

    def make(power):
        def sampler(rng):
            note("trial")
            worker = multiprocessing.parent_process()
            if os.environ.get("HELP") and not worker:
                helped()
            if os.environ.get("HELP") == "and die" and worker:
                os.kill(os.getpid(), 9)
            return near.draw(rng) ** power
        return sampler

    @hv.claim("total", "A sum.")
    def total(run):
        return hv.exactly(True, "Drawn.", draws=run.sample(make(3), trials=300))
    """
SEARCHES = """
    def make(number):
        @hv.claim(f"search-{number}", "A search.", over={"x": hv.reals(0, 1)}, examples=60)
        def search(run, x):
            print("noise")
            note(f"{number} {x}")
            if number == 0 and os.environ.get("HELP"):
                helped()
            return hv.at_most(x, 2)
        return search

    CLAIMS = [make(number) for number in range(4)]
    """


@pytest.fixture
def alone(project, cli):
    project.write(TRIALS)
    project.write(
        "def draw(rng): return np.linalg.norm(rng.random(9))\nimport numpy as np", "near.py"
    )
    claims = cli(*CHECK).claims
    project.notes()
    return claims


@pytest.mark.parametrize("help", ["only", "and die"])
def test_workers_share_the_trials_of_a_closure(project, installed, alone, help):
    finished = installed(*CHECK, "--jobs", 2, env={"HELP": help})
    assert (finished.claims, finished.err) == (alone, "")
    notes = project.notes()
    assert len({pid for pid, _ in notes}) > 1
    assert (len(notes) == 300) == (help == "only")


def test_workers_share_claims_and_search_the_same_points(project, cli, installed):
    project.write(SEARCHES)
    alone, points = cli(*CHECK).claims, sorted(what for _, what in project.notes())
    project.write("NUMBERS = [123, 456, 789, 321, 654, 987]", "constants.py")
    project.write(SEARCHES + "import constants")  # Hypothesis would draw these too
    assert installed(*CHECK, "--jobs", 2, env={"HELP": "only"}).claims == alone
    notes = project.notes()
    assert sorted(what for _, what in notes) == points
    assert len({pid for pid, _ in notes}) == 2


def test_no_worker_outlives_a_killed_run(project, installed):
    project.write("""
        def sampler(rng):
            note("trial")
            time.sleep(200)

        @hv.claim("c", "C.")
        def c(run):
            run.sample(sampler, trials=100)
        """)
    run = installed.start("hdverify", *CHECK, "--jobs", 2)
    try:
        project.wait_for(lambda: project.log.read_text().count("\n") == 2)
        (worker,) = [psutil.Process(pid) for pid, _ in project.notes() if pid != run.pid]
    finally:
        run.kill()
    run.communicate(timeout=100)  # the pipes stay open for as long as a worker holds them
    project.wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_a_worker_that_loads_other_text_takes_no_part(project, installed):
    project.write("""
        import multiprocessing
        if multiprocessing.parent_process():
            import other
            note("loaded")

        def sampler(rng):
            helped()
            note("trial")
            time.sleep(0.005)
            return 1

        @hv.claim("c", "C.")
        def c(run):
            return hv.equal(int(run.sample(sampler, trials=200).sum()), 200)
        """)
    project.write("", "other.py")
    finished = installed(*CHECK, "--jobs", 2)
    assert (finished.status, finished.err) == (0, "")
    assert len({pid for pid, what in project.notes() if what == "trial"}) == 1


def test_what_cannot_be_pickled_runs_here(project, cli):
    project.write("""
        import threading
        LOCK = threading.Lock()

        def sampler(rng):
            with LOCK:
                return 1

        @hv.claim("c", "C.")
        def c(run):
            return hv.equal(int(run.sample(sampler, trials=200).sum()), 200)
        """)
    assert cli(*CHECK, "--jobs", 2).status == 0


def test_a_formula_starts_no_worker_and_loads_no_torch(project, installed):
    words = ("--formula", "x^2 >= 0", "--where", "x=0:1", "--jobs", 2, "--device", "cpu")
    finished = installed("check", *words, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = [line.rpartition("|")[2].strip() for line in finished.err.splitlines()]
    assert finished.status == 0
    assert imported.count("hdverify.trials.pool") == 1
    assert not {"torch", "distributed", "loky"} & set(imported)


@pytest.mark.skipif(sys.platform != "linux", reason="needs the affinity mask")
@pytest.mark.parametrize(
    ("cores", "threads", "jobs"), [(4, "", 4), (64, "", 8), (4, "1", 1), (4, "2,1", 2), (2, "9", 2)]
)
def test_default_jobs(monkeypatch, cores, threads, jobs):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)))
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert default_jobs() == jobs


@pytest.mark.parametrize("jobs", [0, -1, 100_000])
def test_bad_jobs(cli, jobs):
    finished = cli("simulate", "-r", 1, "--jobs", jobs)
    assert finished.status == 2
    assert "--jobs must be from 1 to" in finished.err
