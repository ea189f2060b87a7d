import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.fixture
def source(tmp_path):
    """A repository of what the build needs, beside a folder that it must leave out."""
    copy = tmp_path / "source"
    for name in ("verify", "solvers", "properties", "tests"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "test", cwd=copy)
    return copy


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_writes_a_report(route, source, tmp_path):
    target = f"git+{source.as_uri()}"
    if route == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", source)
        (target,) = (source / "dist").glob("*.whl")
        with zipfile.ZipFile(target) as wheel:
            tops = {name.split("/")[0] for name in wheel.namelist()}
        assert {top for top in tops if not top.endswith(".dist-info")} == {"hdverify"}
    site = tmp_path / "site"
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, target)

    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = run(sys.executable, "-c", "import hdverify; print(hdverify.__file__)", **options)
    assert Path(where.strip()).is_relative_to(site)
    command = site / "bin" / "hdverify"
    run(command, "report", "dd/eq-16", "dd/eq-90", "dd/figure-7", "--no-cache", **options)
    results = json.loads((tmp_path / "hdverify-report" / "results.json").read_text())
    assert [claim["verdict"] for claim in results["claims"]] == ["proved", "supported"]
    run(command, "report", "dd/eq-16", "--format", "html", "--no-cache", **options)
    assert "<math" in (tmp_path / "hdverify-report" / "report.html").read_text()
    assert "Read as 1/2 < 1" in run(
        command, "check", r"--latex=\frac12 < 1", "--no-cache", **options
    )
    refused = subprocess.run([command, "derive"], capture_output=True, text=True, **options)
    assert refused.returncode == 2 and "--out" in refused.stderr


def test_the_pins_meet_the_declared_bounds():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if "==" in line)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for text in [*project["dependencies"], *project["optional-dependencies"]["cluster"]]:
        needed = Requirement(text)
        assert needed.specifier and pins[needed.name] in needed.specifier


def test_the_workflow_saves_the_store_after_a_failure():
    workflow = yaml.safe_load((ROOT / "examples" / "github-workflow.yml").read_text())
    steps = workflow["jobs"]["claims"]["steps"]
    restore, save = (step for step in steps if "actions/cache" in step.get("uses", ""))
    assert "cache/restore@" in restore["uses"] and "cache/save@" in save["uses"]
    assert "always()" in save["if"] and save["with"].items() <= restore["with"].items()
