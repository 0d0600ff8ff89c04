"""Predictions as a caller gets them: as JSON, as CSV, or as columns of a dataset."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, NotRequired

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

# As Python objects, a number in an answer takes over 100 bytes.
CELLS_AT_ONCE = 100_000

FilledColumn = tuple[Column, Floats]


class Prediction(TypedDict, total=False):
    """A classifier gives `label` and `probabilities`; regression gives `value`.

    A row that was refused has an `error` in their place.
    """

    id: Annotated[str, Field(description="Where the alias logs: what its outcome is sent under.")]
    label: str
    probabilities: dict[str, float]
    value: float | None
    explanation: Explanation
    kept: dict[str, Any]
    error: Problem


class Predictions(TypedDict):
    model: Annotated[str, Field(description="The id of the model that answered.")]
    alias_version: NotRequired[Annotated[int, Field(description="If an alias was called.")]]
    predictions: Annotated[list[Prediction], Field(description="One for each row, in order.")]
    warnings: Sequence[Notice]


def as_json(predictor: Predictor, predicted: Predicted) -> Iterable[bytes]:
    """Return `Predictions` in pieces."""
    if predicted.outputs.size > CELLS_AT_ONCE:
        return _long_json(predictor, predicted)
    rows = _predictions(predictor.model.schema.classes, predicted, 0, len(predicted.labels))
    body: Predictions = {"model": predictor.id, "predictions": rows, "warnings": predicted.notices}
    if predicted.alias_version:
        body["alias_version"] = predicted.alias_version
    return (to_json(body, inf_nan_mode="null"),)


def _long_json(predictor: Predictor, predicted: Predicted) -> Iterator[bytes]:
    schema = predictor.model.schema
    version = b'"alias_version":%d,' % predicted.alias_version if predicted.alias_version else b""
    yield b'{"model":%b,%b"predictions":[' % (to_json(predictor.id), version)
    step = max(CELLS_AT_ONCE // schema.outputs, 1)
    for start in range(0, len(predicted.labels), step):
        rows = _predictions(schema.classes, predicted, start, start + step)
        yield (b"," if start else b"") + to_json(rows, inf_nan_mode="null")[1:-1]
    yield b'],"warnings":%b}' % to_json(predicted.notices)


def _predictions(
    classes: tuple[str, ...], predicted: Predicted, start: int, stop: int
) -> list[Prediction]:
    outputs, labels, _, explanations, errors, kept, _, ids, _ = predicted
    if stop - start < len(labels):
        outputs, labels = outputs[start:stop], labels[start:stop]
    rows: list[Prediction]
    if classes:
        rows = [
            {"label": classes[code], "probabilities": dict(zip(classes, line, strict=True))}
            for code, line in zip(labels.tolist(), outputs.tolist(), strict=True)
        ]
    else:
        rows = [{"value": value} for value in outputs[:, 0].tolist()]
    for row, prediction in enumerate(rows, start) if explanations or errors or kept or ids else ():
        if row in errors:
            rows[row - start] = prediction = {"error": Problem.of(errors[row])}
        elif explanations:
            prediction["explanation"] = explanations[row]
        if ids and ids[row]:
            prediction["id"] = ids[row]
        if kept:
            prediction["kept"] = {name: values[row] for name, values in kept.items()}
    return rows


def as_csv(schema: Schema, predicted: Predicted, options: PredictOptions) -> Iterable[bytes]:
    kept = [_text_column(name, [*map(as_text, cells)]) for name, cells in predicted.kept.items()]
    theirs = Dataset(tuple(column for column, _ in kept), tuple(cells for _, cells in kept))
    return write_csv(with_predictions(theirs, schema, predicted, options))


def with_predictions(
    theirs: Dataset,
    schema: Schema,
    predicted: Predicted,
    options: PredictOptions,
    reasons: Mapping[str, list[str] | Floats] | None = None,
) -> Dataset:
    """Return the dataset with `label` and a `probability_` for each class, or with `value`.

    reasons: further columns of words or numbers, by name.
    """
    outputs, labels, _, explanations, errors = predicted[:5]
    if schema.classes:
        columns = [Column("label", "nominal", schema.classes)]
        columns += [Column(f"probability_{label}") for label in schema.classes]
        cells = np.ascontiguousarray(np.vstack([labels, outputs.T]))
    else:
        columns, cells = [Column("value")], np.where(np.isfinite(outputs.T), outputs.T, np.nan)
    cells[:, list(errors)] = np.nan
    added: list[FilledColumn] = list(zip(columns, cells, strict=True))
    for name, own in (reasons or {}).items():
        added.append(_text_column(name, own) if isinstance(own, list) else (Column(name), own))
    if options.explain:
        texts = ["" if row in errors else why["text"] for row, why in enumerate(explanations)]
        added.append(_text_column("explanation", texts))
    if options.on_error == "row":
        added.append(_text_column("error", [str(errors.get(r, "")) for r in range(len(labels))]))
    if predicted.ids is not None:
        added.append(_text_column("id", predicted.ids))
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
