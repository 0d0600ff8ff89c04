"""Every chart is drawn, with names that would break a careless one."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from pukeko.charts import evaluations as charts
from pukeko.charts.comparisons import compare_chart, sweep_chart
from pukeko.charts.effects import effect_chart
from pukeko.charts.features import boundary_chart, importance_chart
from pukeko.charts.rankings import ranking_chart
from pukeko.charts.render import LONGEST_SIDE, render_chart
from pukeko.charts.slices import slices_chart
from pukeko.evaluation.comparison.compare import compare
from pukeko.evaluation.comparison.entries import Entry
from pukeko.evaluation.comparison.grid import Cell
from pukeko.evaluation.comparison.ranking import rank
from pukeko.evaluation.summary import summarize
from pukeko.evaluation.sweeps import SweepCurve, SweepPoint
from pukeko.evaluation.training import training_facts
from pukeko.evaluation.views import curves
from pukeko.evaluation.views.boundary import boundary
from pukeko.evaluation.views.costs import cost_view
from pukeko.evaluation.views.effect import effect_over_rows
from pukeko.evaluation.views.residuals import residuals
from pukeko.evaluation.views.slices import slices
from pukeko.table.prepared import prepare_data
from tests.data import fit
from tests.evaluation.made import dataset, generated, held_out, relabelled

ODD = "<script>a.b['c']</script> & \"ü\" \\ 鳥"
OTHER = "constructor"
HELD = relabelled(generated(0), (OTHER, ODD))


def comparison(count=2):
    entries = [
        Entry(f"mod_{n}", replace(HELD, outputs=np.roll(HELD.outputs, n, axis=0)), 0.1, title=title)
        for n, title in zip(range(count), [ODD, OTHER] * count, strict=False)
    ]
    return compare_chart(compare(entries), entries)


def ranking(chart, learners=3):
    names = [ODD, OTHER, *(f"learner {n}" for n in range(learners - 2))]
    cells = [
        Cell(d, at, summarize(generated(100 * d + at, rows=30)), 1 + (at + d) % 5)
        for d in range(3)
        for at in range(learners)
    ]
    return ranking_chart(rank(cells, "def", names), chart)


def sweep(parameter="p"):
    rest = dict(training_rows=9, fit_seconds=1, size={}, train_metrics={}, test_metrics={})  # noqa: C408
    points = [
        SweepPoint(value=value, train=0.9, test=test, interval=(0.6, 0.85), **rest)
        for value, test in ((ODD, 0.7), (None, 0.8), ([8, 4], None))
    ]
    return sweep_chart(
        SweepCurve(parameter=parameter, metric="auc", points=points, best=1, warnings=[])
    )


def regions(algorithm="svm"):
    a, b = np.random.default_rng(0).normal(size=(2, 120))
    table = prepare_data(
        dataset(**{ODD: a, "b.c": b}, y=np.where(a > b**2 - 0.5, ODD, OTHER))
    ).table
    return boundary_chart(boundary(fit(table, algorithm), training_facts(table)))


def errors(rows=50):
    y, noise = np.random.default_rng(0).normal(size=(2, rows))
    return charts.residuals_chart(residuals(replace(held_out(y, y + noise / 3), target=ODD)))


def effect(feature):
    a = np.random.default_rng(0).normal(size=60)
    columns = {ODD: np.where(a > 1, np.nan, a), "kind": [ODD, OTHER, None] * 20}
    table = prepare_data(dataset(**columns, y=np.where(a > 0, "yes", "no"))).table
    return effect_chart(effect_over_rows(fit(table, "naive_bayes"), feature, None, table.x))


CHARTS = {
    "effect of a number": lambda: effect(ODD),
    "effect of a category": lambda: effect("kind"),
    "slices": lambda: slices_chart(slices(HELD, dataset(kind=[ODD, OTHER] * 100), "kind")),
    "confusion": lambda: charts.confusion_chart(curves.confusion(HELD)),
    "roc": lambda: charts.roc_chart(curves.roc(HELD)),
    "lift": lambda: charts.lift_chart(curves.lift(HELD)),
    "precision_recall": lambda: charts.precision_recall_chart(curves.precision_recall(HELD)),
    "calibration": lambda: charts.calibration_chart(curves.calibration(HELD)),
    "cost": lambda: charts.cost_chart(cost_view(HELD, {ODD: {OTHER: 3}, OTHER: {ODD: 1}})),
    "residuals": errors,
    "compare": comparison,
    "sweep": sweep,
    "ranks": lambda: ranking("ranks"),
    "critical_difference": lambda: ranking("critical_difference"),
    "z": lambda: ranking("z"),
    "frontier": lambda: ranking("frontier"),
    "importance": lambda: importance_chart({ODD: 3, OTHER: 1, "nul\0": 0}),
    "boundary": regions,
}


def drawn(spec):
    return ElementTree.fromstring(render_chart(spec, "svg"))


def words(picture):
    return ["".join(text.itertext()) for text in picture.findall(".//{*}text")]


@pytest.mark.parametrize("name", CHARTS)
def test_a_users_words_are_drawn_as_they_are(name):
    picture = drawn(CHARTS[name]())
    assert any(ODD in line for line in words(picture))
    assert not picture.findall(".//{*}script")
    assert "NaN" not in ElementTree.tostring(picture, encoding="unicode")


@pytest.mark.parametrize("word", ["constructor", "__proto__", "toString"])
def test_a_word_that_javascript_knows_is_drawn_as_a_title_and_as_a_category(word):
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    table = prepare_data(dataset(**{word: a, "b": b}, y=np.where(a > 0, word, "other"))).table
    regions = boundary_chart(boundary(fit(table, "c45"), training_facts(table)))
    assert [w.rstrip("\u200b") for w in words(drawn(regions))].count(word) == 2
    assert word in [w.rstrip("\u200b") for w in words(drawn(sweep(word)))]


def test_a_confusion_matrix_shows_its_counts():
    view = curves.confusion(HELD)
    assert {str(n) for line in view.matrix for n in line} <= set(
        words(drawn(CHARTS["confusion"]()))
    )


def test_the_rank_axis_has_each_place_once():
    assert [w for w in words(drawn(ranking("critical_difference"))) if w.isdigit()] == [*"123"]


def test_undefined_results_still_draw():
    held = generated(0, classes=3, absent=1)
    assert "AUC undefined" in " ".join(words(drawn(charts.roc_chart(curves.roc(held, "c")))))
    nowhere = slices_chart(slices(HELD, dataset(kind=["a"] * 200), None))
    assert "None of 0 slices" in " ".join(words(drawn(nowhere)))
    assert "No dataset" in " ".join(words(drawn(ranking_chart(rank([], "d", "AB")))))


@pytest.mark.parametrize("format", ["svg", "png"])
def test_the_busiest_picture_is_small(format):
    assert len(render_chart(errors(20_000), format)) < 200_000


def test_a_png_is_shrunk_to_the_limit():
    spec = CHARTS["roc"]() | {"width": 2 * LONGEST_SIDE}
    assert (
        LONGEST_SIDE - 5 < Image.open(io.BytesIO(render_chart(spec, "png"))).width <= LONGEST_SIDE
    )
