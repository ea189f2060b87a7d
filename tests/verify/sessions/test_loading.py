"""Several files of claims in one run, and files in which one claim is broken."""

import subprocess
import sys

import pytest

EAGER = "import common\nc = hv.claim('ID', 'S.')(lambda run: hv.equal(common.K, N))"
LAZY = "@hv.claim('ID', 'S.')\ndef c(run):\n    import common\n    return hv.equal(common.K, N)"
BELOW = "import sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))\n" + EAGER
FILES = ("a/a_claims.py", "b/b_claims.py")


def two_folders(project, *texts, helper="common.py"):
    for number, (file, text) in enumerate(zip(FILES, texts, strict=True)):
        project.write(text.replace("ID", file[0]).replace("N)", f"{number})"), file)
        project.write(f"K = {number}", f"{file[0]}/{helper}")


@pytest.mark.parametrize(
    ("texts", "helper"),
    [
        ((EAGER, EAGER), "common.py"),
        ((EAGER, LAZY), "common.py"),
        ((LAZY, EAGER), "common/__init__.py"),
        ((LAZY, LAZY), "common.py"),
        ((BELOW, BELOW), "lib/common.py"),
        (2 * [EAGER.replace("import", "from lib import")], "lib/common.py"),
    ],
)
def test_two_helpers_of_one_name_are_an_error(project, cli, texts, helper):
    two_folders(project, *texts, helper=helper)
    assert [cli("check", file).status for file in FILES] == [0, 0]
    finished = cli("check", *FILES)
    said = finished.out + finished.err
    assert finished.status and "refuted" not in said
    assert "two modules are named" in said and "rename one" in said
    assert all(str(project.folder / name / helper) in said for name in "ab")


def test_a_shared_helper_and_unused_namesakes_are_no_clash(project, cli):
    above = BELOW.replace("'lib'", "'..'").replace("N)", "7)")
    two_folders(project, above, above, helper="plot.py")
    project.write("K = 7", "common.py")
    assert cli("check", *FILES).status == 0


def test_pytest_names_the_clash_too(project):
    two_folders(project, EAGER, EAGER)
    command = [sys.executable, "-m", "pytest", *FILES]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode and "two modules are named 'common'" in finished.stdout


TOML = """
    [[claim]]
    id = "good"
    statement = "1 < 2"

    [[claim]]
    id = "good-but-for-a-typo"
    """
PYTHON = "good = hv.formula('good', '1 < 2')\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.toml", TOML + 'statement = "sqr(2) < 2"'),
        ("f.toml", TOML + 'statment = "1 < 2"'),
        ("claims.py", PYTHON + "more = [hv.formula('good-but-for-a-typo', '1 < (2')]"),
        ("claims.py", PYTHON + "more = hv.formula('good-but-for-a-typo', '1 < 2', wher={})"),
        (
            "claims.py",
            PYTHON + "c = hv.claim('good-but-for-a-typo', 'S.', expect='hold')(print)",
        ),
    ],
)
def test_a_typo_matters_only_in_a_selected_claim(project, cli, name, text):
    project.write(text, name)
    assert cli("check", name, "good").status == 0
    for selectors in ([], ["goo"], ["good-but"], ["dd/eq-16"]):
        finished = cli("check", name, *selectors)
        assert finished.status == 2 and name in finished.err
        assert "good-but-for-a-typo" in finished.err or ", line" in finished.err
