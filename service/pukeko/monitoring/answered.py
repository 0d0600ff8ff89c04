"""The rows that one version of an alias answered, with all that a report needs to know of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from pydantic import BaseModel

from pukeko.arrays import Floats
from pukeko.metrics.decisions import Costs
from pukeko.monitoring.batches import Answers, Chosen, Times
from pukeko.monitoring.drift import Window
from pukeko.monitoring.performance import Judged
from pukeko.monitoring.reference import Reference
from pukeko.table import Column, Schema
from pukeko.table.reading import UNKNOWN, Reading
from pukeko.table.schema import ColumnType


class Signature(BaseModel):
    """What a version remembers of its model, which may be deleted before its log is."""

    target: str
    classes: tuple[str, ...]
    features: list[tuple[str, ColumnType]]
    target_reading: Reading = UNKNOWN

    @staticmethod
    def of(schema: Schema) -> "Signature":
        features = [(feature.name, feature.type) for feature in schema.features]
        return Signature(
            target=schema.target.name,
            classes=schema.classes,
            features=features,
            target_reading=schema.target.reading,
        )

    def target_column(self, name: str) -> Column:
        kind: ColumnType = "nominal" if self.classes else "numeric"
        return Column(name, kind, self.classes, reading=self.target_reading)

    def predicts_as(self, other: "Signature") -> bool:
        same_name = self.target.casefold() == other.target.casefold()
        return same_name and bool(self.classes) == bool(other.classes)


@dataclass(frozen=True, eq=False)
class Answered:
    """The rows are in order of time. schema, reference: None if the model has no summary."""

    version: int
    model: str
    signature: Signature
    costs: Costs | None
    schema: Schema | None
    reference: Reference | None
    times: Times
    answers: Answers
    actual: Floats

    def __len__(self) -> int:
        return len(self.times)

    def take(self, rows: Chosen) -> "Answered":
        answers = self.answers.take(rows)
        return replace(self, times=self.times[rows], answers=answers, actual=self.actual[rows])

    def between(self, start: int, end: int) -> "Answered":
        return self.take(slice(*self.times.searchsorted([start, end])))

    def judged(self, classes: tuple[str, ...]) -> Judged:
        """Return its rows, coded by `classes`, which include its own."""
        labels, outputs, _ = self.answers
        chances = self.reference.calibrated(outputs) if self.reference else outputs
        if classes == self.signature.classes:
            return Judged(classes, labels, outputs, chances, self.actual)
        codes = np.array([classes.index(label) for label in self.signature.classes], np.int32)
        widened = np.zeros((2, len(self), len(classes)))
        widened[:, :, codes] = outputs, chances
        actual = np.append(codes, np.nan)[np.fmax(self.actual, -1).astype(np.intp)]
        return Judged(classes, codes[labels], widened[0], widened[1], actual)


def all_classes(parts: Sequence[Answered]) -> tuple[str, ...]:
    """The newest version's come first."""
    return tuple(dict.fromkeys(c for part in reversed(parts) for c in part.signature.classes))


def judged_together(parts: Sequence[Answered]) -> Judged:
    classes = all_classes(parts)
    judged = [part.judged(classes) for part in parts]
    if len(judged) == 1:
        return judged[0]
    labels, outputs, chances, actual = map(np.concatenate, list(zip(*judged, strict=True))[1:])
    return Judged(classes, labels, outputs, chances, actual)


def windows_by_model(parts: Sequence[Answered]) -> list[Window]:
    windows = []
    for _, group in groupby(sorted(parts, key=lambda part: part.model), lambda part: part.model):
        first, *others = group
        if first.schema and first.reference:
            answers = (
                Answers.joined([p.answers for p in (first, *others)]) if others else first.answers
            )
            windows.append(Window(first.schema, first.reference, answers.bins, answers.outputs))
    return windows
