"""Predictions as a caller gets them: as JSON, as CSV, or as columns of a dataset."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from pydantic_core import to_json
from typing_extensions import TypedDict

from pukeko.arrays import Floats
from pukeko.explain import Explanation
from pukeko.io.raw import Typed, dataset_of, raw_table
from pukeko.io.writers import as_text, write_csv
from pukeko.notices import Notice
from pukeko.problems import Problem
from pukeko.serving.predictor import Predicted, PredictOptions, Predictor
from pukeko.table import Column, Dataset, Schema

FilledColumn = tuple[Column, Floats]


class Prediction(TypedDict, total=False):
    """A classifier gives `label` and `probabilities`; regression gives `value`.

    A row that was refused has an `error` in their place.
    """

    label: str
    probabilities: dict[str, float]
    value: float | None
    explanation: Explanation
    kept: dict[str, Any]
    error: Problem


class Predictions(TypedDict):
    model: Annotated[str, Field(description="The id of the model that answered.")]
    predictions: Annotated[list[Prediction], Field(description="One for each row, in order.")]
    warnings: Sequence[Notice]


def as_json(predictor: Predictor, predicted: Predicted) -> bytes:
    outputs, labels, notices, explanations, errors, kept = predicted
    rows: list[Prediction]
    if classes := predictor.model.schema.classes:
        rows = [
            {"label": classes[code], "probabilities": dict(zip(classes, line, strict=True))}
            for code, line in zip(labels.tolist(), outputs.tolist(), strict=True)
        ]
    else:
        rows = [{"value": value} for value in outputs[:, 0].tolist()]
    for row, why in enumerate(explanations):
        rows[row]["explanation"] = why
    for row, error in errors.items():
        rows[row] = {"error": Problem.of(error)}
    for row, prediction in enumerate(rows) if kept else ():
        prediction["kept"] = {name: values[row] for name, values in kept.items()}
    body: Predictions = {"model": predictor.id, "predictions": rows, "warnings": notices}
    return to_json(body, inf_nan_mode="null")


def as_csv(schema: Schema, predicted: Predicted, options: PredictOptions) -> bytes:
    kept = [_text_column(name, [*map(as_text, cells)]) for name, cells in predicted.kept.items()]
    theirs = Dataset(tuple(column for column, _ in kept), tuple(cells for _, cells in kept))
    return b"".join(write_csv(with_predictions(theirs, schema, predicted, options)))


def with_predictions(
    theirs: Dataset, schema: Schema, predicted: Predicted, options: PredictOptions
) -> Dataset:
    """Return the dataset with `label` and a `probability_` for each class, or with `value`."""
    outputs, labels, _, explanations, errors, _ = predicted
    if schema.classes:
        columns = [Column("label", "nominal", schema.classes)]
        columns += [Column(f"probability_{label}") for label in schema.classes]
        cells = np.ascontiguousarray(np.vstack([labels, outputs.T]))
    else:
        columns, cells = [Column("value")], np.where(np.isfinite(outputs.T), outputs.T, np.nan)
    cells[:, list(errors)] = np.nan
    added: list[FilledColumn] = list(zip(columns, cells, strict=True))
    if options.explain:
        texts = ["" if row in errors else why["text"] for row, why in enumerate(explanations)]
        added.append(_text_column("explanation", texts))
    if options.on_error == "row":
        added.append(_text_column("error", [str(errors.get(r, "")) for r in range(len(labels))]))
    return _side_by_side(theirs, added)


def _text_column(name: str, words: Sequence[str]) -> FilledColumn:
    """An empty word is missing."""
    values = tuple(filter(None, dict.fromkeys(words)))
    codes = {value: float(code) for code, value in enumerate(values)} | {"": np.nan}
    return Column(name, "text", values), np.array([codes[word] for word in words], np.float64)


def _side_by_side(theirs: Dataset, ours: Iterable[FilledColumn]) -> Dataset:
    """The user's columns keep their names, so ours give way: `label` becomes `predicted_label`."""
    table, names = raw_table(theirs), set(theirs.positions)
    added = []
    for column, cells in ours:
        while column.name in names:
            column = replace(column, name=f"predicted_{column.name}")
        names.add(column.name)
        added.append(Typed(column, cells))
    table.columns += added
    return dataset_of([*map(Typed, theirs.columns, theirs.cells), *added], table)
