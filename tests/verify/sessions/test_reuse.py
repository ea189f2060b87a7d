"""What is taken from the store, and above all what is not."""

import subprocess
import sys

import pytest

CHECK = ("check", "claims.py", "--json")
CLAIM = """
@hv.claim("total", "A sum.")
def total(run):
    note("check")
    return hv.exactly(True, "Summed.", total=run.sample(sampler, trials={trials}).sum())
"""


def claims(definitions, trials=3):
    return definitions + "\n" + CLAIM.format(trials=trials)


NOISE = "def sampler(rng):\n    note('trial')\n    return rng.random()"

# Each way for a sampler to come by the number NUMBER: its code, and any other files.
ROUTES = {
    "code": ("def sampler(rng): return NUMBER", {}),
    "default": ("def sampler(rng, k=NUMBER): return k", {}),
    "keyword default": ("def sampler(rng, *, k=NUMBER): return k", {}),
    "closure": ("sampler = (lambda k: lambda rng: k)(NUMBER)", {}),
    "global": ("K = {'a': [NUMBER]}\ndef sampler(rng): return [K[k][0] for k in 'a']", {}),
    "large array": (
        "K = np.r_[np.zeros(5000), NUMBER, np.zeros(5000)]\ndef sampler(rng): return K.sum()",
        {},
    ),
    "helper": ("def f(): return NUMBER\ndef sampler(rng): return f()", {}),
    "cached helper": (
        "import functools\n@functools.cache\ndef f(): return NUMBER\ndef sampler(rng): return f()",
        {},
    ),
    "partial": ("import functools\nsampler = functools.partial(lambda rng, k: k, k=NUMBER)", {}),
    "inherited property": (
        "import dataclasses\nclass A:\n    @property\n    def k(self): return NUMBER\n"
        "@dataclasses.dataclass(frozen=True)\nclass B(A):\n    x: int = 0\n"
        "    def __call__(self, rng): return self.k\nsampler = B()",
        {},
    ),
    "lambdified": (
        "import sympy as sp\nx = sp.Symbol('x')\nf = sp.lambdify(x, NUMBER * x)\n"
        "def sampler(rng): return f(1)",
        {},
    ),
    "frozen law": (
        "from scipy import stats\nlaw = stats.norm(NUMBER)\ndef sampler(rng): return law.mean()",
        {},
    ),
    "neighbour": (
        "import near\ndef sampler(rng): return near.f()",
        {"near.py": "import far\ndef f(): return far.K", "far.py": "K = NUMBER"},
    ),
    "late import": (
        "def sampler(rng):\n    from near import K\n    return K",
        {"near.py": "K = NUMBER"},
    ),
    "late submodule": (
        "import near\ndef sampler(rng):\n    assert near\n    from near import deep\n"
        "    return deep.K",
        {"near/__init__.py": "", "near/deep.py": "K = NUMBER"},
    ),
    "patched library": (
        "import math\nmath.chosen = NUMBER\ndef sampler(rng): return math.chosen",
        {},
    ),
    "data file": ("def sampler(rng): return float(open('k.txt').read())", {"k.txt": "NUMBER"}),
    "numpy's reader": ("def sampler(rng): return np.loadtxt('k.txt')", {"k.txt": "NUMBER"}),
    "data read on import": (
        "import functools, pathlib\n@functools.cache\n"
        "def f(): return int(pathlib.Path('k.txt').read_text())\nunused = f() * 0\n"
        "def sampler(rng): return f()",
        {"k.txt": "NUMBER"},
    ),
    "variable": ("def sampler(rng): return int(os.getenv('CHOSEN'))", {}),
    "environment": ("def sampler(rng): return int(dict(os.environ)['CHOSEN'])", {}),
}
UNFOLLOWED = {
    "file size": ("def sampler(rng): return os.stat('k.txt').st_size", {"k.txt": "DOTS"}),
    "alias": (
        "from os.path import getsize as f\ndef sampler(rng): return f('k.txt')",
        {"k.txt": "DOTS"},
    ),
    "by name": ("K = NUMBER\ndef sampler(rng): return globals()['K']", {}),
    "subprocess": (
        "import subprocess\ndef sampler(rng): return int(subprocess.getoutput('cat k.txt'))",
        {"k.txt": "NUMBER"},
    ),
}


def lay_out(project, monkeypatch, route, number):
    code, files = route
    monkeypatch.setenv("CHOSEN", str(number))
    for name, text in {"claims.py": claims(code), **files}.items():
        project.write(text.replace("NUMBER", str(number)).replace("DOTS", "." * number), name)


@pytest.mark.parametrize("route", ROUTES)
def test_a_result_is_reused_until_what_it_rests_on_changes(project, cli, monkeypatch, route):
    monkeypatch.setattr("math.chosen", 0, raising=False)
    lay_out(project, monkeypatch, ROUTES[route], 2)
    first, second = cli(*CHECK), cli(*CHECK)
    assert first.values == {"total": 6}
    assert second.out == first.out
    assert project.count("check") == 1
    lay_out(project, monkeypatch, ROUTES[route], 5)
    assert cli(*CHECK).values == {"total": 15}


@pytest.mark.parametrize("route", UNFOLLOWED)
def test_what_cannot_be_followed_is_not_stored(project, cli, monkeypatch, route):
    lay_out(project, monkeypatch, UNFOLLOWED[route], 2)
    first = cli(*CHECK)
    assert first.values == {"total": 6}
    assert "total is not stored, because it uses" in first.err
    lay_out(project, monkeypatch, UNFOLLOWED[route], 5)
    assert cli(*CHECK).values == {"total": 15}


def test_a_claim_inherits_the_files_of_its_stored_chunks(project, cli):
    sampler = "def sampler(rng): return float(open('k.txt').read())"
    project.write("2", "k.txt")
    project.write(claims(sampler))
    cli(*CHECK)
    project.write(claims(sampler).replace("Summed", "Added"))  # now the chunk is not computed
    cli(*CHECK)
    project.write("5", "k.txt")
    assert cli(*CHECK).values == {"total": 15}


def test_editing_a_check_keeps_its_trials_and_more_trials_extend_them(project, cli):
    project.write(claims(NOISE, trials=100))
    cli(*CHECK)
    assert project.count("trial") == 100
    project.write("\n\n" + claims(NOISE, trials=250))
    extended = cli(*CHECK)
    assert project.count("trial") == 150
    assert extended.claims == cli(*CHECK, "--no-cache").claims
    assert project.count("trial") == 250


def test_seed_and_profile_are_part_of_the_key(project, cli):
    project.write(claims(NOISE))
    first = cli(*CHECK)
    assert cli(*CHECK, "--seed", 1).values != first.values
    project.notes()
    cli(*CHECK, "--profile", "paper")
    assert [what for _, what in project.notes()] == ["check"]


def test_a_changed_strategy_is_searched_again(project, cli):
    text = """
        from hypothesis import strategies as st

        @hv.claim("small", "x < 6.", over={"x": st.integers(0, 1).map(lambda x: x + TOP)})
        def small(run, x):
            return hv.less(x, 6)
        """
    project.write(text.replace("TOP", "4"))
    assert cli(*CHECK).status == 0
    project.write(text.replace("TOP", "5"))
    assert cli(*CHECK).claims[0]["verdict"] == "refuted"


def test_an_edited_formula_is_judged_again(project, cli):
    text = '[[claim]]\nid = "f"\nstatement = "x^2 <= 1"\nwhere = { x = [0, TOP] }'
    project.write(text.replace("TOP", "1"), "f.toml")
    assert "from the store" not in cli("check", "f.toml").out
    assert "from the store: 1" in cli("check", "f.toml").out
    project.write(text.replace("TOP", "2"), "f.toml")
    assert cli("check", "f.toml").out.startswith("refuted")


@pytest.mark.parametrize("result", ["1 / 0", "hv.undecided('No time.')", "hv.less(2, 1)"])
def test_failures_are_tried_again(project, cli, result):
    project.write(f"@hv.claim('c', 'C.')\ndef c(run):\n    note('check')\n    return {result}")
    assert cli(*CHECK).status == cli(*CHECK).status == 1
    assert project.count("check") == 2


def test_a_replay_is_always_computed(project, cli):
    project.write(
        NOISE + "\n@hv.claim('c', 'C.', cases=[{'k': 1}])\ndef c(run, k):\n"
        "    return hv.less(run.sample(sampler, trials=1)[0], k)"
    )
    for extra in ([], ["--at", "k=1"], ["--at", "k=1"]):
        assert cli(*CHECK, *extra).status == 0
        assert project.count("trial") == 1


def test_a_second_report_computes_nothing_and_is_the_same(project, cli):
    project.write("""
        @hv.claim("c", "C.", controls=[hv.Control("too small", k=0)])
        def c(run, k=2):
            note("check")
            return hv.less(1, k)

        @hv.figure("line", "A line.")
        def line(run, figure):
            note("draw")
            figure.subplots().plot([1, 2])
            return "Straight."
        """)
    reports = []
    for out in (project.folder / "first", project.folder / "second"):
        assert cli("report", "claims.py", "--out", out).status == 0
        reports.append({p.relative_to(out): p.read_bytes() for p in out.rglob("*.*")})
    assert sorted(what for _, what in project.notes()) == ["check", "check", "draw"]
    assert reports[0] == reports[1]
    assert any(content.startswith(b"\x89PNG") for content in reports[1].values())


def test_where_the_store_lives(project, cli, monkeypatch):
    project.write(claims(NOISE))
    cli(*CHECK, "--no-cache")
    assert not project.cache.exists()
    cli(*CHECK, "--cache", "chosen")
    assert (project.folder / "chosen").is_dir()
    assert not project.cache.exists()
    monkeypatch.delenv("HDVERIFY_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.folder / "home"))
    cli(*CHECK)
    assert (project.folder / "home" / "hdverify").is_dir()


def test_the_scratch_files_of_a_search_do_not_keep_it_out_of_the_store(project):
    """In new processes, since Hypothesis writes them once in each."""
    project.write(
        """
        @hv.claim("search", "A bound.", over={"x": hv.reals(0, 1)}, examples=5)
        def search(run, x):
            note("check")
            return hv.at_most(x, 2)
        """
    )
    checks = []
    for _ in range(2):
        subprocess.run([sys.executable, "-m", "hdverify", *CHECK], check=True, capture_output=True)
        checks.append(project.count("check"))
    assert checks[0] > 0 == checks[1]
