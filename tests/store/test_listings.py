"""Searching and sorting lists, beside the same done in Python."""

import random

import pytest

from pukeko.errors import InvalidInput
from pukeko.metrics.measures import METRICS
from pukeko.store.records import Content, Filters, NewResource, Window
from pukeko.store.tables import SORTED_METRICS


def listed(store, sort="-created_at", **filters):
    ids, window = [], Window(limit=7)
    while window:
        page = store.resources.page("model", Filters(**filters), window, sort)
        ids += [model.id for model in page.items]
        window = page.next and Window(7, page.next)
    return ids


def test_pages_come_in_any_order_with_ties_and_gaps(store):
    rng = random.Random(1)
    areas = [rng.choice([None, 0.0, -0.25, 0.5, rng.random()]) for _ in range(40)]
    made = store.resources.create(
        [NewResource("model", Content({"metrics": {"auc": a}})) for a in areas]
    )
    area = {model.id: value for model, value in zip(made, areas, strict=True)}
    newest = [*area][::-1]
    assert (listed(store), listed(store, "created_at")) == (newest, newest[::-1])
    for sort, sign in (("auc", 1), ("-auc", -1)):
        in_order = sorted(newest, key=lambda id, s=sign: (area[id] is None, s * (area[id] or 0)))
        assert listed(store, sort) == in_order
    with pytest.raises(InvalidInput, match="Did you mean 'accuracy'"):
        listed(store, "-acuracy")


def test_names_are_sorted_in_any_letter_case_and_the_unnamed_go_by_their_algorithm(store):
    rng = random.Random(1)
    names = [rng.choice([None, "Ant", "ant", "ants", "bee", "Wasp", "鳥" * 200]) for _ in range(40)]
    tree = Content({"learner": {"algorithm": "cart"}})
    made = store.resources.create([NewResource("model", tree, name) for name in names])
    known_as = {model.id: (model.name or "cart").lower() for model in reversed(made)}
    assert listed(store, "name") == sorted(known_as, key=known_as.get)
    assert listed(store, "-name") == sorted(known_as, key=known_as.get, reverse=True)


def test_every_metric_can_be_sorted_by():
    assert set(SORTED_METRICS) == {*METRICS["classification"], *METRICS["regression"]}


def test_words_are_found_in_any_label_and_letter_case_and_mean_only_themselves(store):
    tree = Content({"learner": {"algorithm": "c45"}, "target": "Churn"})
    drafts = [
        NewResource("model", tree, "Große Straße", ["q1"]),
        NewResource("model", Content(), "100% sure", description="Of the ÉTÉ sale"),
        NewResource("model", tree, "1000 rows", ["a_b"]),
    ]
    street, sure, rows = (model.id for model in store.resources.create(drafts))
    expected = {
        "STRASSE q1": [street],
        "été": [sure],
        "100%": [sure],
        "_": [rows],
        "100": [rows, sure],
        "q1 sure": [],
        "C45 churn rows": [rows],
        "\\": [],
    }
    assert {q: listed(store, q=q) for q in expected} == expected
    assert listed(store, algorithm="c45", target="churn", tag="q1") == [street]
    store.resources.relabel("model", street, {"tags": [], "description": "Retired"})
    assert (listed(store, q="q1"), listed(store, q="retired")) == ([], [street])
