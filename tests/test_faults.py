"""The planted faults still fit the source, and their runner tells a catch from anything else."""

import importlib
from concurrent.futures import Future
from pathlib import Path

import pytest

import hdverify as hv


@pytest.fixture
def planting(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return importlib.import_module("benchmarks.faults.planting")


@pytest.fixture
def runner(planting):
    return importlib.import_module("benchmarks.faults.__main__")


def test_each_fault_edits_one_place_and_names_claims_that_exist(planting):
    faults, claims = planting.read_faults(), {claim.id for claim in hv.discover().claims}
    assert len({fault.id for fault in faults}) == len(faults)
    for fault in faults:
        text = (planting.ROOT / fault.file).read_text(encoding="utf-8")
        assert fault.planted_in(text) != text
        compile(fault.planted_in(text), fault.file, "exec")
        assert set(fault.first) <= claims, fault.id


@pytest.mark.parametrize("text", ["b", "a a"])
def test_a_fault_that_does_not_fit_is_refused(planting, text):
    with pytest.raises(ValueError, match=r"times in x\.py, not once"):
        planting.Fault("id", "", "x.py", "a", "c").planted_in(text)


@pytest.mark.parametrize(
    ("verdict", "grade"),
    [
        ("refuted", "CHANGED"),
        ("supported", "CHANGED"),  # of an erratum
        ("error", "DOUBTED"),
        ("inconclusive", "DOUBTED"),
        ("", "SURVIVED"),
        (ImportError(), "BROKEN"),
    ],
)
def test_grades(planting, runner, verdict, grade):
    hunted = Future()
    if isinstance(verdict, Exception):
        hunted.set_exception(verdict)
    else:
        hunted.set_result(planting.Catch(verdict and "claim", verdict, 1))
    assert runner.graded(planting.read_faults()[0], hunted)[0] == getattr(runner, grade)
