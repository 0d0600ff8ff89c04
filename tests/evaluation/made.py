"""Evaluations made to order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pukeko.evaluation.held_out import HeldOut, Splits
from pukeko.evaluation.outside import PredictionColumns, evaluate_predictions
from pukeko.evaluation.protocols import parse_protocol
from pukeko.evaluation.running import gather, run_split
from pukeko.evaluation.splits import plan_splits
from pukeko.io import read_file
from pukeko.learners import parse_learner
from pukeko.table import Column, Dataset
from pukeko.table.prepared import Roles, prepare_data
from tests.data import EXAMPLES


def dataset(**columns):
    """Strings make a nominal column, and None is missing."""
    described, cells = [], []
    for name, values in columns.items():
        if any(isinstance(value, str) for value in values):
            codes, labels = pd.factorize(np.array(values, dtype=object), sort=True)
            described.append(Column(name, "nominal", tuple(map(str, labels))))
            cells.append(np.where(codes < 0, np.nan, codes))
        else:
            described.append(Column(name))
            cells.append(np.array(values, dtype=np.float64))
    return Dataset(tuple(described), tuple(cells))


def judged(data, **columns):
    return evaluate_predictions(data, PredictionColumns(actual="actual", **columns))


def scores():
    return judged(read_file(EXAMPLES / "scores.csv").dataset, probabilities={"yes": "p_yes"})


def matrix_example(name):
    """{actual: {predicted: number}}"""
    frame = pd.read_csv(EXAMPLES / f"{name}.csv", dtype={"actual": str}).set_index("actual")
    return frame.rename(columns=lambda column: column.removeprefix("pred_")).to_dict("index")


def confusion_example(name):
    cells = [(a, p, n) for a, line in matrix_example(name).items() for p, n in line.items()]
    actual, predicted, rows = zip(*cells, strict=True)
    data = dataset(actual=actual, predicted=predicted)
    return judged(data.take(np.repeat(np.arange(len(rows)), rows)), predicted="predicted")


def held_out(actual, outputs, weight=None, folds=1):
    """Classes are a, b, c…; one column of outputs makes it a regression."""
    outputs, rows = np.array(outputs, dtype=np.float64), np.arange(len(actual), dtype=np.int32)
    outputs = outputs.reshape(len(actual), -1)
    weight = np.ones(len(actual)) if weight is None else np.array(weight, dtype=np.float64)
    classes = tuple("abcdefgh"[: outputs.shape[1]]) if outputs.shape[1] > 1 else ()
    prior = (
        np.bincount(actual, weight, len(classes)) if classes else [np.average(actual, None, weight)]
    )
    each = np.ones(folds, dtype=np.int32)
    trained = each * (len(rows) - len(rows) // folds)
    return HeldOut(
        protocol={"method": "given_folds" if folds > 1 else "predictions"},
        target="actual",
        classes=classes,
        positive="b" if len(classes) == 2 else None,
        splits=Splits(
            0 * each, each.cumsum() - 1, 1.0 * each, trained, 0.0 * each, np.tile(prior, (folds, 1))
        ),
        split=rows * folds // len(rows),
        row=rows,
        unit=rows,
        weight=weight,
        actual=np.array(actual, dtype=np.float64),
        outputs=outputs,
        label=outputs.argmax(axis=1).astype(np.int32),
    )


def generated(seed, classes=2, rows=200, absent=0, weighted=False, folds=1):
    """Probabilities in coarse steps, so that many tie. The last `absent` classes have no row."""
    rng = np.random.default_rng(seed)
    actual = rng.permutation(rows) % (classes - absent)
    votes = rng.integers(1, 5, (rows, classes)) + 2 * np.eye(classes)[actual]
    weight = rng.uniform(0.1, 5, rows) if weighted else None
    return held_out(actual, votes / votes.sum(axis=1, keepdims=True), weight, folds)


def right_where(right, folds=1):
    actual = np.arange(len(right)) % 2
    return held_out(actual, np.eye(2)[np.where(right, actual, 1 - actual)], folds=folds)


def relabelled(held, classes):
    return replace(held, classes=classes, positive=classes[1])


def noisy_line(rows=100, seed=0, **more):
    """`y` is yes where `x` is high, give or take."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    y = np.where(x + rng.normal(scale=0.7, size=rows) > 0.5, "yes", "no")
    return dataset(x=x, **more, y=y)


def planned(data, method, seed=1, roles=None, **settings):
    protocol = parse_protocol({"method": method, **settings})
    prepared = prepare_data(data, Roles(**roles or {}), reserved=protocol.columns())
    return plan_splits(protocol, data, prepared, seed)


def estimated(data, learner, method="cross_validation", seed=1, **settings):
    learner = parse_learner({"algorithm": learner} if isinstance(learner, str) else learner)
    plan = planned(data, method, seed, **settings)
    return gather(plan, [run_split(learner, plan.prepared.table, split, seed) for split in plan])


def codes(notices):
    return [notice.code for notice in notices]
