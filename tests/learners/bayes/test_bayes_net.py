from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError
from scipy.stats import dirichlet_multinomial, multinomial

from pukeko.errors import InvalidInput, TooLarge
from pukeko.learners import parse_learner
from pukeko.learners.bayes.families import Families
from pukeko.learners.checks import CHECKS
from pukeko.models import View
from pukeko.models.networks.graph import parents_first
from pukeko.notices import collect_notices
from pukeko.serving.network_query import query
from pukeko.table import Column, Schema, Table
from pukeko.table.samples import mixed_table
from tests.data import example_table, fit


def nominal_table(**columns):
    """The last column is the target."""
    *features, target = (
        Column(name, "nominal", tuple(map(str, range(codes.max() + 1))))
        for name, codes in columns.items()
    )
    *x, y = (codes.astype(float) for codes in columns.values())
    return Table(Schema(tuple(features), target), np.column_stack(x), y, np.ones(len(y)))


def chain(rows=3000):
    """a → b → c, each leaning on the class y too."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    a = (rng.random(rows) < 0.3 + 0.4 * y) * 1
    b = (rng.random(rows) < 0.1 + 0.6 * a + 0.2 * y) * 1
    c = (rng.random(rows) < 0.1 + 0.6 * b + 0.2 * y) * 1
    return {"a": a, "b": b, "c": c, "y": y}


def edges_of(model):
    return {tuple(edge) for edge in model.structure(View())["edges"]}


@pytest.mark.parametrize("structure", ["tan", "k2", "hill_climb"])
def test_a_search_finds_the_chain(structure):
    model = fit(nominal_table(**chain()), "bayes_net", structure=structure)
    assert {"".join(sorted(edge)) for edge in edges_of(model)} == {"ab", "bc", "ay", "by", "cy"}


@pytest.mark.parametrize("structure", ["tan", "k2", "hill_climb"])
def test_one_parent_is_naive_bayes(structure):
    table = example_table("promotion")
    model = fit(table, "bayes_net", structure=structure, max_parents=1, smoothing=0)
    assert model.predict(np.array([[0.0, 1, 1, 0]]))[0, 0].round(4) == 0.802


def test_a_column_of_many_idle_values_is_no_parent():
    columns = {"code": np.random.default_rng(1).integers(400, size=600), **chain(600)}
    children = {
        child
        for parent, child in edges_of(fit(nominal_table(**columns), "bayes_net"))
        if parent == "code"
    }
    assert len(children) <= 1


def test_hill_climbing_finds_two_causes_of_the_class():
    rng = np.random.default_rng(0)
    a, b, idle = rng.integers(2, size=(3, 4000))
    table = nominal_table(a=a, b=b, idle=idle, y=(rng.random(4000) < 0.1 + 0.8 * a * b) * 1)
    model = fit(table, "bayes_net", structure="hill_climb", naive_start=False, score="bic")
    assert edges_of(model) == {("a", "y"), ("b", "y")}


@pytest.mark.parametrize("score", ["k2", "bdeu", "bic", "aic"])
def test_hill_climbing_ends_where_no_single_change_gains(score):
    rng = np.random.default_rng(2)
    columns = chain(500)
    columns = {"d": (columns["a"] + columns["c"] + rng.integers(2, size=500)) % 3, **columns}
    table = nominal_table(**columns)
    found = fit(table, "bayes_net", structure="hill_climb", naive_start=False, score=score).parents
    families = Families(table)

    def total(parents):
        try:
            parents_first(parents)
        except ValueError:
            return -np.inf
        scores = [families.score(node, sorted(own), score) for node, own in enumerate(parents)]
        return sum(scores) if max(map(len, parents)) <= 2 else -np.inf

    assert np.isfinite(best := total(found))
    for parent, child in product(range(5), repeat=2):
        changed = [set(own) for own in found]
        changed[child] ^= {parent}
        changed[parent] -= {child}
        assert total(changed) <= best + 1e-6


def test_scores_are_the_likelihoods_that_scipy_gives():
    families = Families(nominal_table(**chain(200)))
    lines = families.counts(1, [0]).astype(int)

    def in_order(line):
        """What scipy adds for the ways in which the rows could be ordered."""
        return multinomial.logpmf(line, line.sum(), [0.5, 0.5]) + line.sum() * np.log(2)

    for score, prior in (("k2", 1), ("bdeu", 0.25)):
        logs = [dirichlet_multinomial.logpmf(n, [prior] * 2, n.sum()) - in_order(n) for n in lines]
        assert families.score(1, [0], score) == pytest.approx(sum(logs))
    fitted = sum(multinomial.logpmf(n, n.sum(), n / n.sum()) - in_order(n) for n in lines)
    assert families.score(1, [0], "aic") == pytest.approx(fitted - 2)
    assert families.score(1, [0], "bic") == pytest.approx(fitted - np.log(200))


def test_an_experts_edges_get_tables_counted_from_the_rows_that_have_them():
    table = example_table("promotion")
    edges = [["finance", "sex"], ["sex", "reading"]]
    x = table.x.copy()
    x[2, 0] = np.nan
    with collect_notices() as notices:
        model = fit(replace(table, x=x), "bayes_net", structure=edges, smoothing=0)
    assert edges_of(model) == {("finance", "sex"), ("sex", "reading")}
    assert_allclose(model.tables[-1], [[2 / 3, 1 / 3], [1 / 6, 5 / 6]])
    assert "'travel', 'health'" in notices[0].message


def test_a_number_that_says_nothing_of_the_class_can_still_be_asked_about():
    posterior = query(fit(mixed_table(), "bayes_net"), {}, ["noise"]).posteriors["noise"]
    assert list(posterior.values()) == pytest.approx([1 / 3] * 3, abs=0.03)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([["sex", "travel"], ["travel", "health"], ["health", "sex"]], "has a cycle"),
        ([["sex", "sex"]], "cycle: 'sex' → 'sex'"),
        ([["sex", "travl"]], "Did you mean 'travel'"),
    ],
)
def test_wrong_edges_are_refused_before_fitting(edges, message):
    with pytest.raises(InvalidInput, match=message):
        parse_learner({"algorithm": "bayes_net", "structure": edges}).check(
            example_table("promotion")
        )


def test_edges_that_need_a_huge_table_are_refused():
    table = nominal_table(**{name: np.arange(300) for name in "abcy"})
    with pytest.raises(TooLarge, match="table of 'y'"):
        fit(table, "bayes_net", structure=[[name, "y"] for name in "abc"])


def test_a_misspelt_search_gets_one_message():
    with pytest.raises(ValidationError, match="'tan', 'k2' or 'hill_climb'") as refusal:
        parse_learner({"algorithm": "bayes_net", "structure": "k3"})
    assert refusal.value.error_count() == 1


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    "parameters",
    [
        {"structure": "k2", "max_parents": 3, "smoothing": 0},
        {"structure": "hill_climb", "naive_start": False, "score": "aic"},
    ],
)
def test_contract(parameters, check):
    check(parse_learner({"algorithm": "bayes_net", **parameters}), "classification")
