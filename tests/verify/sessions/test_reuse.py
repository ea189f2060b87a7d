"""What is taken from the store, and above all what is not."""

import pytest

CHECK = ("check", "claims.py", "--json")
CLAIM = """
{mark}
def counted(rng):
    note("trial")
    return sampler(rng)

@hv.claim("total", "A sum.")
def total(run):
    note("check")
    return hv.exactly(True, "Summed.", total=int(run.sample(counted, trials={trials}).sum()))
"""


def claims(definitions, trials=3, mark="@hv.stored(inputs=['data'])"):
    return definitions + "\n" + CLAIM.format(trials=trials, mark=mark)


NOISE = "def sampler(rng): return rng.integers(10**9)"
K = "int(os.environ['CHOSEN'])"  # changes a value, and no text
MATRIX = "%%MatrixMarket matrix array real general\n1 1\nNUMBER\n"

# Each way for a sampler to come by the number NUMBER: its code, and any other files.
ROUTES = {
    "code": ("def sampler(rng): return NUMBER", {}),
    "default": (f"def sampler(rng, *, k={K}): return k", {}),
    "closure": (f"sampler = (lambda k: lambda rng: k)({K})", {}),
    "one of two lambdas": (f"sampler = {{2: lambda rng: 2, 5: lambda rng: 5}}[{K}]", {}),
    "large array": (
        f"K = np.r_[np.zeros(5000), {K}, np.zeros(5000)]\ndef sampler(rng): return K.sum()",
        {},
    ),
    "tensor": (f"import torch\nK = torch.tensor({K})\ndef sampler(rng): return K", {}),
    "cached helper": (
        f"import functools\nK = {K}\nf = functools.cache(lambda: K)\ndef sampler(rng): return f()",
        {},
    ),
    "partial": (f"import functools\nsampler = functools.partial(lambda rng, k: k, k={K})", {}),
    "class": (
        f"import dataclasses\nclass A:\n    k = {K}\n@dataclasses.dataclass\nclass B(A):\n"
        "    x: int = 0\n    def __call__(self, rng): return self.k\nsampler = B()",
        {},
    ),
    "frozen law": (
        f"from scipy import stats\nlaw = stats.norm({K})\ndef sampler(rng): return law.mean()",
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
    "patched library": (
        "import math\nmath.chosen = NUMBER\ndef sampler(rng): return math.chosen",
        {},
    ),
    "compiled reader": (
        "from scipy.io import mmread\ndef sampler(rng): return mmread('data/k.mtx').sum()",
        {"data/k.mtx": MATRIX},
    ),
}


@pytest.fixture(autouse=True)
def data(project):
    (project.folder / "data").mkdir()


def lay_out(project, monkeypatch, route, number, **options):
    code, files = ROUTES[route]
    monkeypatch.setenv("CHOSEN", str(number))
    for name, text in {"claims.py": claims(code, **options), **files}.items():
        project.write(text.replace("NUMBER", str(number)), name)


@pytest.mark.parametrize("route", ROUTES)
def test_trials_are_reused_until_what_they_rest_on_changes(project, cli, monkeypatch, route):
    monkeypatch.setattr("math.chosen", 0, raising=False)
    lay_out(project, monkeypatch, route, 2)
    assert (cli(*CHECK).values, project.count("trial")) == ({"total": 6}, 3)
    assert cli(*CHECK).values == {"total": 6}
    assert {what for _, what in project.notes()} == {"check"}
    lay_out(project, monkeypatch, route, 5)
    assert cli(*CHECK).values == {"total": 15}


def test_an_experiment_is_stored_only_if_it_is_marked(project, cli, monkeypatch):
    for number in (2, 2, 5):
        lay_out(project, monkeypatch, "compiled reader", number, mark="")
        assert cli(*CHECK).values == {"total": 3 * number}
        assert project.count("trial") == 3


def test_another_process_finds_the_trials(project, installed):
    """Its sets have another order, its classes other ids, and its helper comes from a .pyc."""
    project.write("import enum\nclass A(enum.Enum): B = 1\nS = set('abcdefg')", "near.py")
    project.write(claims("import near\ndef sampler(rng): return len(near.S) + near.A.B.value"))
    assert installed(*CHECK).values == installed(*CHECK).values == {"total": 24}
    assert project.count("trial") == 3


@pytest.mark.parametrize("order", [1, -1])
def test_a_batched_experiment_is_stored_by_its_setting(project, cli, order):
    marks = ["@hv.stored(inputs=[])", "@hv.batched(floats=lambda k: 1, paired=['k'])"][::order]
    project.write(f"""
        {marks[0]}
        {marks[1]}
        def sampler(draws, k):
            note("chunk")
            return np.full(len(draws), k)

        @hv.claim("c", "C.")
        def c(run):
            found = [run.sample(sampler, trials=2, k=k).sum() for k in (1, 2)]
            return hv.exactly(found == [2, 4], "Each its own.")
        """)
    assert cli(*CHECK).status == cli(*CHECK).status == 0
    assert project.count("chunk") == 2


def test_an_input_that_changes_during_a_run_is_not_trusted(project, cli):
    project.write("2", "data/k")
    reader = "def sampler(rng):\n    k = int(open('data/k').read())\n"
    edit = "    if os.environ.get('EDIT'): print(5, file=open('data/k', 'w'), flush=True)\n"
    project.write(claims(reader + edit + "    return k"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDIT", "1")
        assert cli(*CHECK).values == {"total": 12}
    assert cli(*CHECK).values == {"total": 15}
    project.write("2", "data/k")
    assert cli(*CHECK).values == {"total": 6}


@pytest.mark.parametrize(
    ("mark", "advice"),
    [
        ("@hv.stored", "write @hv.stored(inputs="),
        ("@hv.stored(inputs='data')", "write @hv.stored(inputs="),
        ("@hv.stored(inputs=['lost.csv'])", "'lost.csv', and there is no such file"),
        ("@hv.stored(inputs=[])\n@hv.claim('d', 'D.')", "a check always runs"),
    ],
)
def test_misuse_of_the_mark(project, cli, mark, advice):
    project.write(claims(NOISE, mark=mark))
    finished = cli("check", "claims.py")
    assert finished.status and advice in finished.out + finished.err


def test_what_cannot_be_pickled_is_not_stored(project, cli):
    project.write(claims("K = (k for k in range(9))\ndef sampler(rng): return next(K)"))
    assert "counted is not stored" in cli(*CHECK).err


def test_more_trials_extend_the_stored_ones_and_a_seed_has_its_own(project, cli):
    project.write(claims(NOISE, trials="run.pick(quick=100, paper=250)"))
    first = cli(*CHECK)
    assert cli(*CHECK, "--seed", 1).values != first.values
    assert project.count("trial") == 200
    extended = cli(*CHECK, "--profile", "paper")
    assert project.count("trial") == 150
    assert extended.claims == cli(*CHECK, "--profile", "paper", "--no-cache").claims


FITS = """
    from unittest import mock
    TOP

    def mu(run):
        return run.simulate(hv.Logistic(r=1), 0.1, n=40, trials=2, ridge=0.1).mu

    @hv.claim("fits", "Fits.")
    def fits(run):
        INSIDE
        return hv.exactly(True, "Fitted.", mu=mu(run))
    """
STIFFER = "lambda p, *a, f=hv.solvers.solve, **k: f(hv.Problem(p.model, ridge=9 * p.ridge), *a)"
PATCH = f"with mock.patch('hdverify.solvers.solve', {STIFFER}): "


@pytest.fixture
def fits(project, cli):
    def check(*options, top="", inside=""):
        project.write(FITS.replace("TOP", top).replace("INSIDE", inside))
        return cli(*CHECK, *options)

    return check


def test_editing_a_check_keeps_the_trials_of_a_simulation(fits, monkeypatch):
    first = fits()
    monkeypatch.setattr("hdverify.trials.chunks.Chunk.compute", lambda _: pytest.fail("computed"))
    assert fits(inside="tolerance = 0.1").values == first.values


def test_a_patched_hdverify_neither_reads_nor_spoils_the_store(fits):
    inside = PATCH + "return hv.exactly(True, 'Fitted.', mu=mu(run))"
    patched, usual = fits(inside=inside), fits()
    assert "hdverify.solvers.solve has been replaced" in patched.err
    assert fits(inside=inside).values == patched.values != usual.values
    assert usual.values == fits("--no-cache").values


def test_a_patched_library_does_not_meet_the_usual_trials(fits, monkeypatch):
    import torch

    usual = fits()
    monkeypatch.setattr(torch, "empty", torch.empty)  # so that it is restored
    assert fits(top="import torch; torch.empty = None").status == 1 != usual.status


def test_the_default_precision_is_part_of_the_key(project, cli, monkeypatch):
    import torch

    project.write(claims("import torch\ndef sampler(rng): return torch.tensor(1.0).element_size()"))
    assert cli(*CHECK).values == {"total": 12}
    torch.set_default_dtype(torch.float64)
    try:
        assert cli(*CHECK).values == {"total": 24}
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_built_in_claim_is_stored_but_not_a_changed_copy(project, cli):
    assert "from the store" not in cli("check", "dd/eq-16").out
    assert "from the store: 1" in cli("check", "dd/eq-16").out
    project.write("""
        from dataclasses import replace
        (original,) = hv.discover("dd/eq-16").claims
        original = replace(original, check=lambda run, **_: hv.less(2, 1))
        """)
    assert cli("check", "claims.py").out.startswith("refuted")


def test_a_formula_in_python_is_stored_by_its_arguments(project, cli, monkeypatch):
    project.write(f"f = hv.formula('f', 'x^2 <= 4', where={{'x': (0, {K})}})")
    monkeypatch.setenv("CHOSEN", "2")
    assert "from the store" not in cli("check", "claims.py").out
    assert "from the store: 1" in cli("check", "claims.py").out
    monkeypatch.setenv("CHOSEN", "3")
    assert cli("check", "claims.py").out.startswith("refuted")


def test_an_edited_formula_is_judged_again(project, cli):
    text = '[[claim]]\nid = "f"\nstatement = "x^2 <= 1"\nwhere = { x = [0, TOP] }'
    project.write(text.replace("TOP", "1"), "f.toml")
    assert "from the store" not in cli("check", "f.toml").out
    assert "from the store: 1" in cli("check", "f.toml").out
    project.write(text.replace("TOP", "2"), "f.toml")
    assert cli("check", "f.toml").out.startswith("refuted")


def test_a_failure_is_tried_again(cli):
    for _ in range(2):
        finished = cli("check", "--formula", "2 < 1")
        assert finished.status == 1 and "from the store" not in finished.out


def test_a_replay_is_always_computed(project, cli):
    project.write(
        claims(NOISE).replace('"A sum."', '"A sum.", cases=[{"k": 1}]').replace("(run)", "(run, k)")
    )
    for extra in ([], ["--at", "k=1"], ["--at", "k=1"]):
        assert cli(*CHECK, *extra).status == 0
        assert project.count("trial") == 3


def test_a_second_report_computes_nothing_and_is_the_same(project, cli, monkeypatch):
    reports = []
    for out in (project.folder / "first", project.folder / "second"):
        assert cli("report", "dd/eq-16", "dd/figure-7", "--out", out).status == 0
        reports.append({p.relative_to(out): p.read_bytes() for p in out.rglob("*.*")})
        monkeypatch.setattr("hdverify.cli.session.Session._record", lambda *_: pytest.fail("run"))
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
