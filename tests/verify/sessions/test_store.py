"""A store that is damaged, full, unwritable, shared, or left behind by a killed run."""

import contextlib
import pickle
import resource
import sqlite3

import diskcache
import pytest

from hdverify.trials import store

CHECK = ("check", "claims.py", "--json")
CLAIMS = """
    @hv.stored(inputs=[])
    def sampler(rng):
        note("trial")
        time.sleep(PAUSE)
        return rng.random(100)

    @hv.claim("total", "A sum.")
    def total(run):
        return hv.exactly(True, "Summed.", total=run.sample(sampler, trials=400).sum())
    """


@pytest.fixture
def expected(project, cli):
    project.write(CLAIMS.replace("PAUSE", "0"))
    claims = cli(*CHECK, "--no-cache").claims
    project.notes()
    return claims


def database(project):
    return project.cache / "results" / "cache.db"


def rewrite(project, statement, *values):
    with contextlib.closing(sqlite3.connect(database(project))) as connection, connection:
        connection.create_function("flip", 1, lambda v: v[:-9] + bytes([v[-9] ^ 1]) + v[-8:])
        connection.execute(statement, values)


DAMAGE = {
    "a bit of each entry": lambda p: rewrite(p, "UPDATE Cache SET value = flip(value)"),
    "entries swapped": lambda p: (
        rewrite(p, "UPDATE Cache SET value = (SELECT value FROM Cache ORDER BY rowid DESC)")
        or rewrite(p, "DELETE FROM Cache WHERE rowid = (SELECT max(rowid) FROM Cache)")
    ),
    "overwritten": lambda p: database(p).write_bytes(b"nonsense" * 1000),
    "cut short": lambda p: database(p).write_bytes(database(p).read_bytes()[:50_000]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_recomputed_and_mended(project, cli, expected, damage):
    cli(*CHECK)
    project.notes()
    DAMAGE[damage](project)
    assert cli(*CHECK).claims == expected
    assert project.count("trial") == 400
    assert cli(*CHECK).claims == expected
    assert project.count("trial") == 0


def test_nothing_is_unpickled(project, cli, expected, monkeypatch):
    cli(*CHECK)
    rewrite(project, "UPDATE Cache SET mode = 4, value = ?", pickle.dumps("a pickle"))
    monkeypatch.setattr(pickle, "load", lambda _: pytest.fail("the store unpickled an entry"))
    assert cli(*CHECK).claims == expected


def test_an_unwritable_store_loses_no_result(project, cli, expected):
    finished = cli(*CHECK, "--cache", project.log / "below a file")
    assert (finished.status, finished.claims) == (0, expected)
    assert finished.err.count("results are not being stored") == 1


def test_a_disk_that_fills_up_loses_no_result(project, installed, expected):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    finished = installed(*CHECK, preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (finished.status, finished.claims) == (0, expected)
    assert "results are not being stored" in finished.err


def test_a_killed_run_is_continued_by_two_at_once(project, installed, expected):
    project.write(CLAIMS.replace("PAUSE", "float(os.getpid() == int(os.getsid(0))) * 0.01"))
    killed = installed.start("hdverify", *CHECK, start_new_session=True)  # only this one pauses
    project.wait_for(lambda: project.log.read_text().count("\n") > 100)
    killed.kill()
    killed.communicate()
    project.notes()
    runs = [installed.start("hdverify", *CHECK) for _ in range(2)]
    for finished in [installed.finish(run) for run in runs]:
        assert (finished.claims, finished.err) == (expected, "")
    processes = [pid for pid, _ in project.notes()]
    assert processes
    assert all(processes.count(run.pid) <= 300 for run in runs)


@pytest.mark.parametrize("opened", [False, True])
def test_a_locked_store_is_waited_for_once(project, monkeypatch, capsys, opened):
    monkeypatch.setattr(store, "BUSY_SECONDS", 0.01)
    kept = store.Store(project.cache)
    kept.put("key", b"value")
    if not opened:
        kept.close()
    with contextlib.closing(sqlite3.connect(database(project))) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert kept.get("key") is None
    assert "database is locked" in capsys.readouterr().err
    monkeypatch.setattr(diskcache.Cache, "get", lambda *_: pytest.fail("it was asked again"))
    assert kept.get("key") is None


def test_a_failed_commit_leaves_no_lock(project, monkeypatch):
    monkeypatch.setattr(store, "BUSY_SECONDS", 0.01)
    first, second = store.Store(project.cache), store.Store(project.cache)
    first.put("old", b"value")
    with contextlib.closing(sqlite3.connect(database(project))) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM Cache").fetchall()  # lets a write begin, but not end
        first.put("new", b"value")
    assert (second.get("old"), second.get("new")) == (b"value", None)
    second.close()
