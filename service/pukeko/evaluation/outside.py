"""Evaluations that train nothing: a stored model on new rows, and predictions made elsewhere."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput, TooLarge, listed, quoted
from pukeko.evaluation.held_out import HeldOut, Splits
from pukeko.evaluation.own_costs import own_costs
from pukeko.evaluation.pitfalls import overlap, row_hashes
from pukeko.evaluation.splits import MAX_PROBABILITIES
from pukeko.evaluation.training import TrainingFacts
from pukeko.io.by_schema import encode_table, encode_target
from pukeko.io.encoder import Ways
from pukeko.io.raw import raw_table
from pukeko.learners import Learner
from pukeko.models import Model
from pukeko.notices import Notice
from pukeko.serving.predictor import Predicted, predict_finite, require_finite
from pukeko.table import Column, Dataset, Schema, Task
from pukeko.table.cells.reader import by_class, class_index, find_class
from pukeko.table.cells.words import natural_order
from pukeko.table.labels import Label, default_positive
from pukeko.table.prepared import (
    MAX_CLASSES,
    as_nominal,
    row_weights,
    usable_rows,
)
from pukeko.table.tasks import MAX_GUESSED_CLASSES

# Enough for probabilities that were rounded to two decimals.
SLACK_PER_CLASS = 0.005


class TestSet(NamedTuple):
    """The rows with a known target and some weight. `target` includes classes new to the model."""

    target: Column
    rows: Ints
    x: Floats
    y: Floats
    weights: Floats
    notices: list[Notice]
    ways: Ways


def read_test_set(schema: Schema, dataset: Dataset, weight: str | None) -> TestSet:
    """Encode a dataset's text with the model's schema. A long one's `x` is a `LazyMatrix`."""
    table = raw_table(dataset).data_rows()
    target = encode_target(schema.target, table)
    weights = row_weights(dataset, weight)
    rows, notices = usable_rows(target.column, target.cells, weights)
    _require_room(target.column, len(rows))
    encoded = encode_table(schema.features, table, lazily=True)
    notices += encoded.notices
    x, y = encoded.x[rows], target.source[rows]
    return TestSet(target.column, rows, x, y, weights[rows], notices, encoded.ways)


def evaluate_model(
    model: Model,
    dataset: Dataset,
    positive: str | None = None,
    facts: TrainingFacts | None = None,
    hashes: bytes | None = None,
    weight: str | None = None,
    learner: Learner | None = None,
    predicted: Predicted | None = None,
) -> HeldOut:
    """Test a stored model on a dataset.

    facts, hashes: from `training`. Without them the test rows supply the baseline.
    learner: the one that made the model, which may know costs that the model does not keep.
    predicted: its answers for every row of the dataset, if they have been worked out already.
    """
    schema = model.schema
    target, rows, x, y, weights, notices, _ = read_test_set(schema, dataset, weight)
    if predicted is None:
        outputs, labels = predict_finite(model, x)
    else:
        outputs, labels = require_finite(predicted.outputs[rows]), predicted.labels[rows]
    if unseen := target.values[len(schema.classes) :]:
        message = (
            f"The model never saw the class {listed(unseen)}, so it gets all such rows wrong. "
            "Mend the label if it is misspelt, or train again with these rows."
        )
        notices.append(Notice(code="unseen_class", message=message, column=target.name))
        outputs = np.pad(outputs, ((0, 0), (0, len(unseen))))
    held = _held_out("test_set", target, positive, rows, y, weights, outputs, labels, notices)
    prior = held.splits.prior[0, : schema.outputs] if facts is None else np.array(facts.prior)
    if (costs := own_costs(model, learner, prior)) is not None:
        # Missing a class that the model never saw costs as much as its most costly error.
        held = replace(held, costs=np.pad(costs, (0, len(unseen)), constant_values=costs.max()))
    if facts is None:
        return held
    held = replace(held, splits=Splits.single(np.pad(prior, (0, len(unseen))), facts.rows))
    trained_on = np.frombuffer(hashes or b"", "<u8")
    return held.warned(*overlap(row_hashes(x, y), rows, trained_on))


class PredictionColumns(BaseModel):
    """Where a dataset holds predictions that were made elsewhere."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    actual: str = Field(description="The column of true answers.")
    predicted: str | None = Field(
        default=None, description="The column of predictions. Default: the most probable class."
    )
    probabilities: dict[str, str] | None = Field(
        default=None,
        min_length=1,
        description="The column of each class's probability. One class may be left out, and gets "
        "what remains.",
    )
    positive: Label | None = Field(
        default=None, description="Default, of two: the class that reads as a yes, else the rarer."
    )
    weight: str | None = Field(default=None, description="A numeric column of row weights.")
    task: Task | None = Field(
        default=None,
        description="Default: regression where both columns are numeric, unless they hold only a "
        "few whole numbers.",
    )

    @model_validator(mode="after")
    def _something_to_judge(self) -> Self:
        if self.predicted is None and self.probabilities is None:
            raise ValueError("Give 'predicted', 'probabilities' or both.")
        return self


def evaluate_predictions(dataset: Dataset, columns: PredictionColumns) -> HeldOut:
    actual, y = dataset[columns.actual]
    weights = row_weights(dataset, columns.weight)
    rows, notices = usable_rows(actual, y, weights)
    named = [] if columns.predicted is None else [columns.predicted]
    for name in (*named, *(columns.probabilities or {}).values()):
        if len(missing := rows[np.isnan(dataset[name][1][rows])]):
            raise InvalidInput(
                "missing_prediction",
                f"{quoted(name)} is missing in row {missing[0]} (counted from 0) and in "
                f"{len(missing) - 1} more. Every row with an answer needs a prediction: fill "
                "them in, or remove those rows.",
            )
    judged = [(dataset[name][0], dataset[name][1][rows]) for name in (columns.actual, *named)]
    weights = weights[rows]
    if _is_regression(columns, judged):
        outputs, labels = judged[1][1][:, np.newaxis], np.zeros(len(rows), dtype=np.int32)
        return _held_out(
            "predictions", actual, None, rows, y[rows], weights, outputs, labels, notices
        )

    target, codes = _shared_classes(judged, tuple(columns.probabilities or ()))
    _require_room(target, len(rows))
    if columns.probabilities is None:
        outputs = np.eye(len(target.values))[codes[1]]
    else:
        outputs = _probabilities(dataset, rows, target.values, columns.probabilities, codes)
    labels = codes[1] if named else outputs.argmax(axis=1).astype(np.int32)
    y = codes[0].astype(np.float64)
    held = _held_out(
        "predictions", target, columns.positive, rows, y, weights, outputs, labels, notices
    )
    return replace(held, has_probabilities=columns.probabilities is not None)


def _is_regression(columns: PredictionColumns, judged: list[tuple[Column, Floats]]) -> bool:
    about_classes = columns.probabilities is not None or columns.positive is not None
    could_be = not about_classes and all(column.type == "numeric" for column, _ in judged)
    if columns.task == "regression" and not could_be:
        raise InvalidInput(
            "wrong_task",
            "Regression needs numeric 'actual' and 'predicted' columns, and takes neither "
            "'probabilities' nor 'positive'.",
        )
    if columns.task is not None or not could_be:
        return columns.task == "regression"
    distinct = np.unique(np.concatenate([cells for _, cells in judged]))
    return len(distinct) > MAX_GUESSED_CLASSES or bool(np.any(distinct % 1))


def _shared_classes(
    judged: list[tuple[Column, Floats]], with_probability: tuple[str, ...]
) -> tuple[Column, list[Ints]]:
    """One list of classes for the actual and predicted columns, and each coded by it."""
    first, *others = (as_nominal(column, cells) for column, cells in judged)
    target, codes = first[0], [first[1].astype(np.int32)]
    for column, cells in others:
        renamed = Dataset((replace(column, name=target.name),), (cells,))
        recoded = encode_target(target, raw_table(renamed))
        target = recoded.column
        codes.append(recoded.cells.astype(np.int32))
        if len(target.values) > 2 and not np.isin(codes[1], codes[0]).any():
            raise InvalidInput(
                "unknown_class",
                f"{quoted(column.name)} holds {listed(column.values, 5)}, none of which is among "
                f"the classes in {quoted(target.name)}: {listed(first[0].values, 5)}. Spell them "
                "alike, or name a column of scores in 'probabilities'.",
            )
    absent = [label for label in with_probability if find_class(target.values, label) is None]
    # A class may be absent from the test rows, but not while another lacks its probability.
    if absent and len(target.values) > max(1, len(with_probability) - len(absent)):
        class_index(target.values, absent[0])
    values = (*target.values, *absent)
    if values != first[0].values and list(first[0].values) == natural_order(first[0].values):
        # Classes that were not declared in an order of their own stay in natural order.
        ordered = tuple(natural_order(values))
        place = {label: code for code, label in enumerate(ordered)}
        moved = np.array([place[label] for label in values], dtype=np.int32)
        values, codes = ordered, [moved[line] for line in codes]
    return replace(target, values=values), codes


def _probabilities(
    dataset: Dataset,
    rows: Ints,
    classes: tuple[str, ...],
    sources: dict[str, str],
    codes: list[Ints],
) -> Floats:
    outputs = np.zeros((len(rows), len(classes)))
    named = by_class(classes, sources)
    for code, name in named.items():
        column, cells = dataset[name][0], dataset[name][1][rows]
        if len(bad := np.flatnonzero((cells < 0) | (cells > 1) | (column.type != "numeric"))):
            raise InvalidInput(
                "bad_probability",
                f"{quoted(name)} holds {quoted(column.label(cells[bad[0]]))} in row "
                f"{rows[bad[0]]} (counted from 0). A probability is a number from 0 to 1.",
            )
        outputs[:, code] = cells
    left_out = [code for code in range(len(classes)) if code not in named]
    if len(left_out) > 1:
        left_out = np.intersect1d(left_out, np.concatenate(codes)).tolist()
    if len(left_out) > 1:
        raise InvalidInput(
            "bad_probability",
            f"'probabilities' has no column for {listed(classes[code] for code in left_out)}. "
            "Name one for every class, or for all but one.",
        )
    outputs[:, left_out] = np.maximum(1 - outputs.sum(axis=1, keepdims=True), 0)
    totals = outputs.sum(axis=1)
    if len(bad := np.flatnonzero(np.abs(totals - 1) > SLACK_PER_CLASS * len(classes) + 1e-9)):
        raise InvalidInput(
            "bad_probability",
            f"The probabilities in row {rows[bad[0]]} (counted from 0) add up to "
            f"{totals[bad[0]]:.4g}. Scale them to add up to 1, and name a column for each class.",
        )
    return outputs


def _require_room(target: Column, rows: int) -> None:
    classes = len(target.values)
    if classes > MAX_CLASSES:
        raise InvalidInput(
            "too_many_classes",
            f"{quoted(target.name)} comes to {classes} classes, and the limit is {MAX_CLASSES}. "
            "Check that it is the right column.",
        )
    if rows * classes > MAX_PROBABILITIES:
        raise TooLarge(
            "too_many_predictions",
            f"{rows:,} rows of {classes} classes are too many to keep. Test on at most "
            f"{MAX_PROBABILITIES // classes:,} rows.",
        )


def _held_out(
    method: str,
    target: Column,
    positive: str | None,
    rows: Ints,
    y: Floats,
    weights: Floats,
    outputs: Floats,
    labels: Ints,
    notices: list[Notice],
) -> HeldOut:
    """Build a `HeldOut` whose baseline is fitted on the test rows themselves."""
    prior = np.array([np.average(y, weights=weights)])
    if classes := target.values:
        prior = np.bincount(y.astype(np.intp), weights, len(classes)).astype(np.float64)
        if positive is None:
            positive = default_positive(classes, prior)
        else:
            positive = classes[class_index(classes, positive)]
    return HeldOut(
        protocol={"method": method},
        target=target.name,
        classes=classes,
        positive=positive,
        splits=Splits.single(prior),
        split=np.zeros(len(rows), dtype=np.int32),
        row=rows,
        unit=rows,
        weight=weights,
        actual=y,
        outputs=outputs,
        label=labels,
        notices=tuple(notices),
    )
