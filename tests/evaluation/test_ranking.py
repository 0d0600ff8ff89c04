import csv
import io

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from pytest import approx
from scipy.stats import friedmanchisquare, rankdata
from sklearn.metrics import accuracy_score, f1_score, r2_score, recall_score

from pukeko.evaluation.comparison.grid import Cell
from pukeko.evaluation.comparison.ranking import Weights, leaders, rank
from pukeko.evaluation.comparison.ranking_tables import ranking_csv, ranking_markdown
from pukeko.evaluation.summary import summarize
from tests.data import EXAMPLES
from tests.evaluation.made import codes, estimated, held_out, noisy_line, right_where

BENCHMARK = pd.read_csv(EXAMPLES / "benchmark.csv", index_col=0).to_numpy()


def scoring(accuracy):
    return summarize(right_where(np.arange(100) % 20 < round(20 * accuracy), folds=5))


def ranked(accuracies, seconds=None, datasets="defghi", **options):
    """None is a cell that failed."""
    cells = [
        Cell(d, at, None if score is None else scoring(score), seconds and seconds[at])
        for d, line in enumerate(accuracies)
        for at, score in enumerate(line)
    ]
    return rank(cells, datasets[: len(accuracies)], "ABCDE"[: len(accuracies[0])], **options)


def by_learner(ranking, field):
    return [getattr(item, field) for item in sorted(ranking.items, key=lambda item: item.learner)]


def test_worked_success_ranks():
    ranking = ranked(BENCHMARK, metric="accuracy")
    assert ranking.datasets[1].relative == approx([0, 1, 0.5])
    assert by_learner(ranking, "success_rank") == approx([0.6667, 0.8333, 0.1667], abs=5e-5)
    assert by_learner(ranking, "mean") == approx(BENCHMARK.mean(axis=0))
    assert by_learner(ranking, "mean_rank") == approx([5.5 / 3, 4.5 / 3, 8 / 3])
    assert [item.name for item in ranking.items] == ["B", "A", "C"]


def test_worked_z():
    frame = pd.read_csv(EXAMPLES / "ranking.csv", index_col="algorithm")
    found = leaders(frame.drop(columns="time").mean(axis=1).to_numpy(), frame.time.to_numpy())
    best = {own.time_weight: (frame.index[own.learner], round(own.z, 5)) for own in found}
    assert [best[0], best[0.5], best[1]] == [("NN", 0.62125), ("C4.5", 0.87625), ("OneR", 1.355)]


def test_with_no_metric_success_is_the_mean_over_four():
    each = [
        by_learner(ranked(BENCHMARK, metric=metric), "success_rank")
        for metric in ("tpr", "tnr", "accuracy", "f1")
    ]
    assert by_learner(ranked(BENCHMARK), "success_rank") == approx(np.mean(each, axis=0))


@pytest.mark.parametrize("seed", range(3))
def test_by_places_success_follows_the_mean_rank(seed):
    accuracies = np.random.default_rng(seed).integers(12, 19, (6, 5)) / 20
    ranking = ranked(accuracies, metric="accuracy", scale="places")
    means = rankdata(-accuracies, axis=1).mean(axis=0)
    assert by_learner(ranking, "success_rank") == approx((5 - means) / 4)
    assert [item.mean_rank for item in ranking.items] == approx(sorted(means))


def test_overall_is_one_score_for_classes_and_for_numbers():
    held, y = right_where(np.arange(100) % 7 > 1, folds=5), np.arange(10.0)
    of_classes, of_numbers = summarize(held), summarize(held_out(y, y + 1))
    ranking = rank([Cell(0, 0, of_classes), Cell(1, 0, of_numbers)], "de", "A", "overall")
    positive = held.classes.index(of_classes.positive)
    actual, said = held.codes == positive, held.label == positive
    measures = [score(actual, said) for score in (recall_score, accuracy_score, f1_score)]
    expected = [np.mean([*measures, recall_score(~actual, ~said)]), r2_score(y, y + 1)]
    assert [line.scores[0] for line in ranking.datasets] == approx(expected)


def test_weighing_time_favours_the_fast():
    ranking = ranked(BENCHMARK, [5, 9, 1], metric="accuracy", weights=Weights(0.5, time=2))
    assert by_learner(ranking, "time_rank") == [0.5, 0, 1]
    assert (ranking.items[0].name, ranking.items[0].z) == ("C", approx(0.5 / 6 + 2))


def costed(*learners, **options):
    """Each learner is, for each dataset, its accuracy, seconds, MB and leaves, or None."""
    cells = [
        Cell(d, at, scoring(own[0]), own[1], own[2] and own[2] * 10**6, {"leaves": own[3]})
        if own
        else Cell(d, at)
        for at, results in enumerate(learners)
        for d, own in enumerate(results)
    ]
    return rank(cells, "def"[: len(learners[0])], "ABCDE"[: len(learners)], "accuracy", **options)


@pytest.mark.parametrize(
    ("weights", "best", "z"),
    [({}, "A", 1), ({"memory": 2}, "B", 2.5), ({"memory": 0.5, "readability": 2}, "C", 2.25)],
)
def test_weighing_memory_or_readability_favours_the_lean_or_the_small(weights, best, z):
    learners = [(0.9, 1, 90, 500)], [(0.8, 1, 2, 50)], [(0.7, 1, 30, 5)]
    ranking = costed(*learners, weights=Weights(**weights))
    assert (ranking.items[0].name, ranking.items[0].z, ranking.leaders[0].z) == (best, z, z)


def test_memory_within_one_megabyte_ties():
    ranking = costed([(0.9, 1, 0.1, 5)], [(0.8, 1, 0.7, 5)])
    assert by_learner(ranking, "memory_rank") == [0.5, 0.5]


def test_being_a_little_quicker_is_no_merit():
    good, quicker = [(0.9, 1.2, 12, 5)], [(0.8, 1, 10, 5)]
    assert by_learner(costed(good, quicker, [(0.8, 0.7, 10, 5)]), "unbeaten") == [True, False, True]
    assert by_learner(costed(good, quicker), "beaten_by") == [None, 0]


def test_cells_with_no_memory_recorded_rank_by_the_other_counts():
    learners = [(0.9, 1, None, 5)], [(0.8, 2, None, 9)]
    ranking = costed(*learners, weights=Weights(memory=1, readability=1))
    assert by_learner(ranking, "z") == [2, 0] and by_learner(ranking, "beaten_by") == [None, 0]
    assert by_learner(ranking, "memory_rank") == by_learner(ranking, "peak_bytes") == [None, None]
    assert codes(ranking.warnings) == ["memory_unmeasured"] and not costed(*learners).warnings


@pytest.mark.parametrize("seed", range(4))
def test_the_unbeaten_are_those_that_no_other_matches_on_all_counts_and_passes_on_one(seed):
    costs = np.random.default_rng(seed).integers(1, 4, size=(5, 4)).tolist()
    costs[4] = [min(cost + at % 2, 3) for at, cost in enumerate(costs[seed])]
    ranking = costed(*([(1 - errors / 10, *rest)] for errors, *rest in costs))
    for item in ranking.items:
        own = costs[item.learner]
        better = [at for at, c in enumerate(costs) if c != own and np.less_equal(c, own).all()]
        assert item.unbeaten == (not better) and item.beaten_by in (better or [None])


def test_costs_are_geometric_means_and_failing_on_a_dataset_beats_nobody():
    flaky, slow = [(0.9, 1, 1, 1), None], [(0.6, 2, 4, 10), (0.6, 8, 16, 1000)]
    ranking = costed(flaky, slow, [(0.9, 1, 1, 1), (0.5, 99, 99, 9999)])
    assert by_learner(ranking, "beaten_by") == [2, None, None]
    figures = [by_learner(ranking, count)[1] for count in ("fit_seconds", "peak_bytes", "parts")]
    assert figures == approx([4, 8e6, 100])


def test_where_all_tie_none_succeeds():
    ranking = ranked([[0.8, 0.8]] * 2)
    assert by_learner(ranking, "relative") == by_learner(ranking, "success_rank") == [0.5, 0.5]
    assert ranking.friedman.p_value == 1


def test_less_error_is_better():
    assert ranked(BENCHMARK, metric="error_rate").items[0].name == "B"
    y = np.arange(10.0)
    cells = [Cell(0, at, summarize(held_out(y, y + miss))) for at, miss in enumerate([2, 1])]
    ranking = rank(cells, ["d"], ["A", "B"])
    assert (ranking.metric, ranking.items[0].name) == ("rmse", "B")


def test_wins_ties_and_losses_are_against_the_baseline():
    ranking = ranked(BENCHMARK, baseline=1)
    record = zip(*(by_learner(ranking, field) for field in ("wins", "ties", "losses")), strict=True)
    assert list(record) == [(1, 1, 1), (0, 3, 0), (0, 0, 3)]


def test_only_a_steady_lead_is_a_significant_win():
    rows = np.arange(400)
    results = [rows % 4 > 0, (rows % 4 > 0) | (rows < 30), rows % 40 > 0]
    cells = [Cell(0, at, summarize(right_where(right, 10))) for at, right in enumerate(results)]
    ranking = rank(cells, ["d"], "ABC")
    assert by_learner(ranking, "wins") == [0, 1, 1]
    assert by_learner(ranking, "significant_wins") == [0, 0, 1]


def test_friedman_agrees_with_scipy_and_the_tables():
    accuracies = np.random.default_rng(0).integers(12, 19, (6, 4)) / 20
    found, expected = ranked(accuracies).friedman, friedmanchisquare(*accuracies.T)
    assert found.statistic == approx(expected.statistic)
    assert found.p_value == approx(expected.pvalue, abs=0.05)
    assert found.critical_difference == approx(2.569 * (4 * 5 / (6 * 6)) ** 0.5, abs=1e-3)


@pytest.mark.parametrize("datasets", [4, 5, 6])
def test_friedman_on_few_datasets_gives_the_chance_of_as_many_heads(datasets):
    found = ranked([[0.9, 0.8]] * datasets).friedman
    assert found.p_value == approx(2 / 2**datasets, rel=0.2)
    assert (found.critical_difference < 1) == (datasets == 6)


def test_leave_one_out_makes_no_win_significant():
    results = [estimated(noisy_line(), own, "leave_one_out") for own in ("zero_r", "naive_bayes")]
    ranking = rank([Cell(0, at, summarize(own)) for at, own in enumerate(results)], ["d"], "AB")
    assert (ranking.items[0].wins, ranking.items[0].significant_wins) == (1, 0)


def test_a_failed_cell_ranks_last():
    ranking = ranked([[None, 0.6, 0.7], [0.9, 0.6, 0.7]])
    assert by_learner(ranking, "mean_rank") == [2, 2.5, 1.5]
    assert codes(ranking.warnings) == ["missing_scores"]


@pytest.mark.parametrize("ended", [0, 1])
def test_a_dataset_counts_once_all_its_cells_have_ended(ended):
    ranking = rank([Cell(0, 0, scoring(0.8))][:ended], ["d"], ["A", "B"])
    assert (ranking.datasets, ranking.items[0].z) == ([], None)
    assert codes(ranking.warnings) == ["unfinished_datasets"]


def test_names_stay_text_in_tables():
    names = ['a,"b";=1+1', "<b>x|y</b> *z*", "[a](b)\n# c\x1b"]
    ranking = ranked(BENCHMARK, datasets=names)
    ranking.items[0].name = "=SUM(A1)"
    header, first, *_ = csv.reader(io.StringIO(ranking_csv(ranking)))
    assert first[1] == "'=SUM(A1)" and header[-3] == 'accuracy on a,"b";\'=1+1'
    assert [float(cell) for cell in first[-3:]] == approx(BENCHMARK[:, 1])
    page = MarkdownIt().enable("table").render(ranking_markdown(ranking))
    assert "<td>&lt;b&gt;x|y&lt;/b&gt; *z*</td>" in page and r"<td>[a](b) # c\x1b</td>" in page
