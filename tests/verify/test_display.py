"""Results as tables, HTML, data frames and plots."""

import copy
import pickle
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import hdverify as hv

pytestmark = pytest.mark.filterwarnings("error")
MODEL = hv.Logistic(2)
SQUARE = hv.System(["x^2 == a*b"], unknowns=["x"], where={"x": [0, np.inf]})


@pytest.fixture
def axes():
    return Figure().subplots()


@pytest.fixture(scope="module")
def fits():
    return hv.simulate(MODEL, [0.1, 1], n=40, trials=21)


def table(result):
    """The cells of the HTML, by column."""
    rows = ElementTree.fromstring(result._repr_html_()).iter("tr")
    cells = [[cell.text or "" for cell in row] for row in rows]
    return {name: rest for name, *rest in zip(*cells, strict=True)}


def outcome(*evidence):
    return hv.run_claim(hv.claim("c", "A claim.")(lambda run: iter(evidence)), hv.Run())


RESULTS = {
    "one kappa": (lambda: hv.predict(MODEL, 1), 1),
    "regression": (lambda: hv.predict(hv.LinearRegression(2), [0.5, 2], lasso=0.1), 2),
    "optimum": (lambda: hv.optimum(hv.LinearRegression(1), 0.1, 9, over="ridge", kappa=2), 1),
    "one trial": (lambda: hv.simulate(MODEL, 1, n=20, trials=1), 1),
    "regression fits": (lambda: hv.simulate(hv.LinearRegression(2), [0.5, 2], n=20, trials=7), 14),
    "unsolved": (lambda: replace(s := hv.simulate(MODEL, 1, n=9, trials=3), risk=s.mu * np.nan), 3),
    "sparse": (lambda: hv.predict_sparse([1, 2], estimator="one-bit"), 1),
    "sparse fits": (lambda: hv.simulate_sparse([1, 2, 0], m=30, trials=5), 5),
    "no sparse fit": (lambda: hv.SparseSimulation(*np.full((4, 2), np.nan), np.zeros(2, bool)), 2),
    "tall": (lambda: hv.simulate_tall([5, 1], m=100, r=2, trials=2), 2),
    "no evidence": (lambda: hv.Outcome(verdict=hv.Verdict.INCONCLUSIVE), 0),
    "evidence": (lambda: outcome(hv.at_most(1, 2), hv.context("Seen.")), 2),
    "roots": (lambda: SQUARE.solve({"x": 1}, a=[4, 1, 9], b=1), 3),
}


@pytest.mark.parametrize(("make", "rows"), RESULTS.values(), ids=RESULTS)
def test_every_result_prints_converts_and_plots(make, rows, axes):
    result = make()
    text = repr(result)
    assert text == str(result) == repr(pickle.loads(pickle.dumps(result)))
    assert text == repr(copy.deepcopy(result))
    assert not any(word in text for word in ("nan", "array(", "np."))
    assert max(map(len, text.splitlines())) <= 100
    assert all(cell in text for column in table(result).values() for cell in column)
    assert len(result.to_pandas()) == rows
    assert result.plot(axes) is axes
    axes.figure.draw_without_rendering()


def test_a_long_table_keeps_its_ends_and_its_frame_keeps_everything():
    theory = hv.predict(hv.LinearRegression(1), np.arange(2, 32), ridge=1)
    assert table(theory)["kappa"] == [*"234567", "...", *map(str, range(26, 32))]
    assert "30 rows" in repr(theory) and "cosine" in table(theory) and "lasso" not in table(theory)
    assert theory.to_pandas().risk.tolist() == theory.risk.tolist()


def test_a_simulation_shows_the_medians_of_its_solved_trials(fits):
    lost = np.arange(21) < [[4], [21]]
    some = replace(fits, risk=np.where(lost, np.nan, fits.risk), solved=~lost)
    assert table(some)["unsolved"] == ["4", "21"]
    assert table(some)["risk"] == [f"{np.median(fits.risk[0, 4:]):.4g}", ""]
    frame = fits.to_pandas().set_index(["kappa", "trial"])
    assert frame.mu[1, 5] == fits.mu[1, 5] and frame.p[0.1, 20] == 4


def test_showing_a_simulation_does_not_decide_separability(axes, monkeypatch):
    ridged = hv.simulate(MODEL, 0.1, n=40, trials=3, ridge=1)
    monkeypatch.setattr(vars(ridged)["separable"], "compute", pytest.fail)
    repr(ridged), ridged.to_pandas(), ridged.plot(axes)


def test_a_prediction_and_a_simulation_overlay(fits, axes):
    theory = hv.predict(MODEL, [1, 0.1])
    fits.plot(theory.plot(axes, field="cosine"), field="cosine")
    assert axes.lines[0].get_xydata().tolist() == [[0.1, theory.cosine[1]], [1, theory.cosine[0]]]
    marks, _, (bars,) = axes.containers[0]
    assert list(marks.get_ydata()) == pytest.approx(np.median(fits.cosine, axis=1))
    for bar, trials in zip(bars.get_segments(), fits.cosine, strict=True):
        assert bar[:, 1] == pytest.approx(stats.quantile_test(trials).confidence_interval(0.95))
    assert [text.get_text() for text in axes.get_legend().texts] == ["theory", "simulation"]
    assert marks.get_color() != axes.lines[0].get_color()


def test_without_axes_a_figure_is_opened_and_one_kappa_is_a_mark():
    import matplotlib.pyplot as plt

    axes = hv.predict(MODEL, 1).plot()
    assert axes.figure is plt.gcf() and axes.lines[0].get_marker() == "o"
    plt.close(axes.figure)


def test_an_outcome_leads_with_its_contradiction_and_escapes_text():
    evidence = [
        *[hv.exactly(True, "Fine.")] * 30,
        hv.exactly(False, "<b>x</b> & y"),
        hv.context(""),
    ]
    point = {"<i>": 1 + 1e-12}
    found = hv.Outcome(verdict=hv.Verdict.REFUTED, evidence=evidence, counterexample=point)
    assert table(found)["summary"][0] == "<b>x</b> & y"
    assert "<i>" not in found._repr_html_() and "<i> = 1.000000000001" in repr(found)
    assert found.to_pandas().finding.tolist() == [item.finding for item in evidence]


def test_an_outcome_plots_its_gaps_or_else_its_slacks():
    sample = hv.median(np.linspace(1.9, 2.3, 101))
    limit = hv.tends_to(sample, 2, "x", n=100, tolerance=0.3)
    for evidence, label, mark in [
        ([hv.at_most(1, 3), limit], "relative gap from the limit", [1, 0.05]),
        ([hv.at_most(1, 3)], "slack", [0, hv.at_most(1, 3).slack]),
    ]:
        axes = hv.Outcome(verdict=hv.Verdict.SUPPORTED, evidence=evidence).plot(Figure().subplots())
        assert axes.get_ylabel() == label
        assert list(axes.containers[0][0].get_xydata()[0]) == pytest.approx(mark)


def test_a_solution_is_a_dict_of_the_unknowns_alone(axes):
    found = SQUARE.solve({"x": 1}, a=[[1], [4]], b=[1, 9])
    assert isinstance(found, dict) and list(found) == ["x"]
    assert table(found) == {"a": [*"1144"], "b": [*"1919"], "x": [*"1326"]}
    with pytest.raises(ValueError, match="one parameter that varies, not 2"):
        found.plot(axes)


def test_an_estimate_has_a_row_for_each_entry():
    assert table(hv.median([1, 2, np.nan, 6]))["value"] == ["2"]
    both = table(hv.median(np.arange(60).reshape(30, 2), axis=0))
    assert both["index_0"] == ["0", "1"] and both["value"] == ["29", "30"]


def test_errors_name_their_cause(fits, axes, monkeypatch):
    with pytest.raises(ValueError, match="did you mean 'risk'"):
        fits.plot(axes, field="riks")
    with pytest.raises(TypeError, match="ax must be"):
        fits.plot("risk")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        fits.to_pandas()
