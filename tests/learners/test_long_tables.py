"""Learners that read a column at a time learn the same from a table that is left in the store."""

from dataclasses import replace

import numpy as np
import pytest

from pukeko.evaluation.protocols import Holdout
from pukeko.evaluation.running import gather, run_split
from pukeko.evaluation.splits import plan_splits
from pukeko.evaluation.training import training_facts, training_hashes
from pukeko.io.storage import load_dataset
from pukeko.learners import parse_learner
from pukeko.learners.fitting import check_learner, fit_model
from pukeko.monitoring.summarizing import summarize
from pukeko.table import Dataset, lazy
from pukeko.table.prepared import Roles, prepare_data
from pukeko.table.samples import business_table
from pukeko.table.texts import texts_in
from tests.io.storing import dumped


def business_dataset():
    table = business_table(rows=1500)
    note, *others = table.schema.features
    note = replace(note, values=texts_in(table.x)[0].strings)
    return Dataset((note, *others, table.schema.target), (*np.asarray(table.x).T.copy(), table.y))


def results(learner, dataset, roles):
    prepared = prepare_data(dataset, roles, lazily=True)
    table = prepared.table
    check_learner(learner, table)
    model = fit_model(learner, table, np.random.default_rng(1))
    plan = plan_splits(Holdout().following(roles), dataset, prepared, 1)
    held = gather(plan, [run_split(learner, table, split, 1) for split in plan])
    facts = training_facts(table), training_hashes(table), summarize(table, model).model_dump()
    return lazy.as_lazy(table.x) is not None, (facts, held.outputs.tolist(), held.notices)


@pytest.mark.parametrize("roles", [Roles(), Roles(group="shop")], ids=["plain", "grouped"])
@pytest.mark.parametrize(
    "spec",
    [
        {"algorithm": "gradient_boosting", "rounds": 5, "early_stopping": True},
        {"algorithm": "naive_bayes"},
        {"algorithm": "naive_bayes", "numeric": "kernel"},
    ],
    ids=str,
)
def test_the_table_is_never_whole_in_memory(spec, roles, monkeypatch):
    learner, dataset = parse_learner(spec), business_dataset()
    assert learner.reads_by_column()
    # Samples are smaller than a row group, as they are at full size.
    monkeypatch.setattr("pukeko.features.derived.fit.MAX_ROWS_SAMPLED", 800)
    monkeypatch.setattr("pukeko.monitoring.summarizing.MAX_ROWS_COUNTED", 800)
    _, expected = results(learner, dataset, roles)
    monkeypatch.setattr(lazy, "GROUP_ROWS", 1000)
    monkeypatch.setattr(lazy.LazyMatrix, "__array__", None)
    assert results(learner, load_dataset(dumped(dataset)), roles) == (True, expected)
