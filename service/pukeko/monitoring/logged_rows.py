"""Logged rows as a dataset: what each model read, what else was sent, and the outcomes."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic_core import from_json

from pukeko.arrays import Floats
from pukeko.io.columns.inference import type_columns
from pukeko.io.encoder import flattened
from pukeko.io.limits import Limits
from pukeko.io.options import ColumnOptions, ReadAs
from pukeko.io.raw import RawTable, Typed, Written, dataset_of, spell, unique_names
from pukeko.monitoring.answered import Signature
from pukeko.monitoring.batches import Batch, Times
from pukeko.monitoring.entries import prediction_id
from pukeko.notices import Notice, condensed
from pukeko.table import Column, Dataset
from pukeko.table.cells.words import fold_case, match_names
from pukeko.table.schema import UNSEEN_BITS

# Some rows of one column: numbers or dates as a model read them, or Arrow strings.
_Piece = Any


class LoggedRows:
    """Gathers batches, which may be of several versions and have different columns.

    columns: the current model's features and target, whose types and readings the dataset takes.
    """

    def __init__(self, columns: Sequence[Column], with_predictions: bool, limits: Limits) -> None:
        self._features = {column.name: column for column in columns[:-1]}
        self._target = columns[-1]
        self._with_predictions = with_predictions
        self._limits = limits
        self._times: list[Times] = []
        self._rows = 0
        self._sent: dict[str, dict[int, _Piece]] = defaultdict(dict)
        self._ours: dict[str, dict[int, _Piece]] = defaultdict(dict)
        self._outcomes: dict[int, _Piece] = {}

    def __len__(self) -> int:
        return self._rows

    def add(self, batch: Batch, actual: Floats, version: int, signature: Signature) -> None:
        at = len(self._times)
        self._times.append(batch.lookup.times)
        self._rows += len(batch.lines)
        for name, piece in self._columns(batch, signature).items():
            self._sent[name][at] = piece
        self._outcomes[at] = _answer_piece(actual, signature.classes)
        for name, piece in (
            _predictions(batch, version, signature).items() if self._with_predictions else ()
        ):
            self._ours[name][at] = piece

    def dataset(self) -> tuple[Dataset, tuple[Notice, ...]]:
        """Return the rows in order of time, with the outcome last."""
        target = self._target
        # A target that came with a row is no outcome: it was sent before the truth was known.
        sent = {n: p for n, p in self._sent.items() if fold_case(n) != fold_case(target.name)}
        last, *names = unique_names([target.name, *sent, *self._ours])
        pieces = [*sent.values(), *self._ours.values(), self._outcomes]
        order = np.argsort(np.concatenate(self._times), kind="stable").astype(np.int32)
        known = self._features | {last: target}
        columns = [
            self._joined(name, own, known.get(name)).take(order)
            for name, own in zip([*names, last], pieces, strict=True)
        ]
        table = RawTable(columns, np.arange(len(order)), "row", ReadAs(format="jsonl"))
        for column in columns:
            if isinstance(column, Written) and (own := known.get(column.name)) and own.is_coded:
                table.options[column.name] = ColumnOptions(
                    type=own.type, missing=own.reading.missing, merge_case=own.reading.merge_case
                )
        return dataset_of(type_columns(table), table), condensed(table.notices)

    def _columns(self, batch: Batch, signature: Signature) -> dict[str, _Piece]:
        sent: dict[str, dict[int, Any]] = defaultdict(dict)
        types, names = dict(signature.features), dict[tuple[str, ...], list[str]]()
        for number, line in enumerate(batch.lines):
            row = from_json(line)
            row = dict(flattened(row)) if dict in map(type, row.values()) else row
            if (shape := tuple(row)) not in names:
                ours = match_names(types | self._features, row)
                by_given = {given: name for name, given in ours.items()}
                names[shape] = [by_given.get(given, given) for given in shape]
            for name, value in zip(names[shape], row.values(), strict=True):
                sent[name][number] = value
        self._limits.check_shape(self._rows, len({*self._sent, *sent, *types}))
        pieces = dict.fromkeys(sent)
        for (name, kind), cells in zip(signature.features, batch.x.T, strict=True):
            if kind in ("numeric", "date"):
                pieces[name] = Typed(Column(name, kind), cells.copy())
            else:
                is_missing = np.isnan(cells) & (cells.view(np.int64) != UNSEEN_BITS)
                pieces[name] = _strings(sent[name], len(cells), is_missing)
        return {
            name: _strings(sent[name], len(batch.lines)) if piece is None else piece
            for name, piece in pieces.items()
        }

    def _joined(self, name: str, pieces: dict[int, _Piece], own: Column | None) -> Typed | Written:
        lengths = list(map(len, self._times))
        kinds = {p.column.type if isinstance(p, Typed) else None for p in pieces.values()}
        if len(kinds) == 1 and (kind := kinds.pop()):
            cells = [
                pieces[at].cells if at in pieces else np.full(length, np.nan)
                for at, length in enumerate(lengths)
            ]
            column = own if own and own.type == kind else Column(name, kind)
            return Typed(replace(column, name=name), np.concatenate(cells))
        strings = [
            _as_strings(pieces[at]) if at in pieces else pa.nulls(length, pa.large_string())
            for at, length in enumerate(lengths)
        ]
        return Written.of_strings(name, pa.chunked_array(strings))


def _predictions(batch: Batch, version: int, signature: Signature) -> dict[str, _Piece]:
    (times, numbers, _), (labels, outputs, _) = batch.lookup, batch.answers
    ids = map(prediction_id, times.tolist(), numbers.tolist())
    pieces = {
        "prediction_id": pa.array(list(ids), pa.large_string()),
        "predicted_at": Typed(Column("", "date"), times // 1000 / 1000),
        "alias_version": Typed(Column(""), np.full(len(times), float(version))),
    }
    if not signature.classes:
        return pieces | {"value": _answer_piece(outputs[:, 0], ())}
    pieces["label"] = _answer_piece(labels.astype(np.float64), signature.classes)
    for label, cells in zip(signature.classes, outputs.T, strict=True):
        pieces[f"probability_{label}"] = Typed(Column(""), cells.copy())
    return pieces


def _answer_piece(cells: Floats, classes: tuple[str, ...]) -> _Piece:
    return (
        _as_strings(Typed(Column("", "nominal", classes), cells))
        if classes
        else Typed(Column(""), cells)
    )


def _as_strings(piece: _Piece) -> pa.Array:
    if not isinstance(piece, Typed):
        return piece
    written = piece.written()
    return written.words.take(written.codes)


def _strings(values: Mapping[int, Any], rows: int, is_missing: Any = None) -> pa.Array:
    words = [
        json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else spell(value)
        for value in map(values.get, range(rows))
    ]
    return pa.array(words, pa.large_string(), mask=is_missing)
