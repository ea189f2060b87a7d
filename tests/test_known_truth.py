"""One round of the generated claims, which holds every family in every form."""

import importlib
import shlex
import sys
from pathlib import Path

import pytest


@pytest.fixture
def generator(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return importlib.import_module("benchmarks.known_truth.generator")


@pytest.fixture
def command(generator, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["known_truth", *arguments])
        code = importlib.import_module("benchmarks.known_truth.__main__").main()
        return code, capsys.readouterr().out

    return run


@pytest.mark.parametrize("part", range(4))
def test_no_verdict_is_wrong_and_most_are_right(generator, part):
    numbers = range(part, len(generator.ROUND), 4)
    results = [generator.judge(0, k) for k in numbers]
    assert [r for r in results if r.grade in ("wrong", "error")] == []
    for true in (True, False):
        grades = [r.grade for r in results if r.true == true]
        assert grades.count("right") >= 0.85 * len(grades) > 0


@pytest.mark.parametrize(
    ("true", "verdict", "sensitivity", "grade"),
    [
        (True, "proved", None, "right"),
        (True, "refuted", None, "wrong"),
        (True, "vacuous", None, "wrong"),
        (False, "refuted", None, "right"),
        (False, "proved", 0.2, "wrong"),
        (False, "supported", None, "wrong"),
        (False, "supported", 0.05, "wrong"),
        (False, "supported", 0.2, "below sensitivity"),
        (False, "inconclusive", None, "inconclusive"),
        (True, "error", None, "error"),
    ],
)
def test_grades(generator, true, verdict, sensitivity, grade):
    assert generator.grade(generator.Case("", true, 0.1), verdict, sensitivity) == grade


def test_a_claim_depends_on_its_seed_and_number_alone(generator):
    keys = [(seed, k) for seed in (0, 1) for k in range(2 * len(generator.ROUND))]
    cases = [generator.generate(*key) for key in keys]
    assert cases[::-1] == [generator.generate(*key) for key in keys[::-1]]
    assert len(set(cases)) > 0.98 * len(cases)


def test_a_printed_claim_replays(generator, command, cli):
    _, text = command("--seed", "3", "--show", "20")
    Path("shown.py").write_text(text)
    arguments = shlex.split(text.splitlines()[1].replace("FILE", "shown.py"))[2:]
    assert generator.judge(3, 20).verdict in cli(*arguments).out.split()
