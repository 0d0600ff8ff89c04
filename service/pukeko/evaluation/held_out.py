"""An evaluation's held-out predictions, from which every metric, curve and test is computed."""

from __future__ import annotations

import io
import json
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput, listed
from pukeko.metrics.measures import Sums
from pukeko.metrics.ranking import auc_by_part
from pukeko.metrics.rows import PredictedRows
from pukeko.models import Json
from pukeko.notices import Notice
from pukeko.table.cells.reader import class_index

VERSION = 1


@dataclass(frozen=True, eq=False)
class Splits:
    """What is known of each split. Every array has a line per split.

    share: what one of its test rows counts for in pooled results.
    training_rows, fit_seconds: 0 where the model was trained elsewhere.
    prior: (splits, outputs) the training rows' class weights, or their mean.
    """

    repeat: Ints
    fold: Ints
    share: Floats
    training_rows: Ints
    fit_seconds: Floats
    prior: Floats

    def __len__(self) -> int:
        return len(self.repeat)

    @classmethod
    def single(cls, prior: Floats, training_rows: int = 0) -> Splits:
        zero = np.zeros(1, dtype=np.int32)
        return cls(zero, zero, np.ones(1), zero + training_rows, np.zeros(1), prior[np.newaxis])


@dataclass(frozen=True, eq=False, kw_only=True)
class HeldOut(PredictedRows):
    """The predictions of an evaluation, split after split.

    protocol: as JSON, less any list of folds. Its method may also be `test_set` or `predictions`.
    row: its place in the dataset.
    has_probabilities: false where only labels were given, and `outputs` is all ones and zeros.
    costs: (actual, predicted) the costs that the model was built to keep low, if any.
    """

    protocol: Json
    target: str
    positive: str | None
    splits: Splits
    split: Ints
    row: Ints
    has_probabilities: bool = True
    notices: tuple[Notice, ...] = ()
    costs: Floats | None = None

    @property
    def method(self) -> str:
        return str(self.protocol["method"])

    @property
    def fit_seconds(self) -> float:
        """The median time of one fit: a worker's first also pays for loading code."""
        return float(np.median(self.splits.fit_seconds))

    @cached_property
    def pooled_weight(self) -> Floats:
        """(predictions,) weights under which sums are averages over repeats."""
        return self.weight * self.splits.share[self.split]

    @cached_property
    def distinct_rows(self) -> Ints:
        return np.flatnonzero(np.bincount(self.row)).astype(np.int32)

    @cached_property
    def minority_units(self) -> int:
        """How many units have a row outside the commonest class."""
        return len(np.unique(self.unit[self.codes != np.bincount(self.codes).argmax()]))

    @cached_property
    def known_classes(self) -> int:
        """How many classes the model can answer. Those that only a test set has come last."""
        if not any(notice.code == "unseen_class" for notice in self.notices):
            return len(self.classes)
        is_known = self.outputs.max(axis=0) > 0
        is_known[: self.label.max() + 1] = True
        if self.splits.training_rows.any():
            is_known |= self.splits.prior.any(axis=0)
        return int(np.flatnonzero(is_known)[-1]) + 1

    def losses(self) -> Sums:
        """Add the losses of a baseline that knows only each split's prior."""
        losses, prior = super().losses(), self.splits.prior
        if not self.classes:
            misses = np.abs(prior[self.split, 0] - self.actual)
            return losses | {"base_absolute": misses, "base_squared": misses**2}
        if not self.has_probabilities:
            losses["log"] = np.full(len(self), np.nan)
        laplace = (prior + 1) / (prior.sum(axis=1, keepdims=True) + len(self.classes))
        right = laplace[self.split, self.codes]
        squared = (laplace**2).sum(axis=1)[self.split] + 1 - 2 * right
        return losses | {"base_absolute": 2 - 2 * right, "base_squared": squared}

    def sums_by_split(self) -> Sums:
        return self.sums_by(self.split, len(self.splits), self.weight)

    def auc_by_split(self) -> Floats:
        return auc_by_part(self, self.split, len(self.splits))

    def warned(self, *notices: Notice) -> HeldOut:
        return replace(self, notices=(*self.notices, *notices))

    def one_repeat(self) -> HeldOut:
        """Return only the first repeat, for estimating variance: repeats bring no new rows.

        The rounds of a bootstrap are one estimate, and stay together.
        """
        if self.method == "bootstrap" or not self.splits.repeat.any():
            return self
        return self._predictions_of_first(int(np.count_nonzero(self.splits.repeat == 0)))

    def out_of_bag(self) -> HeldOut:
        """Drop a bootstrap's last split, which tests on training rows. Leave others unchanged."""
        if self.method != "bootstrap":
            return self
        rounds = self.protocol["rounds"]
        splits = Splits(**{name: getattr(self.splits, name)[:rounds] for name in _PER_SPLIT})
        return replace(self._predictions_of_first(rounds), splits=splits)

    def _predictions_of_first(self, splits: int) -> HeldOut:
        end = np.searchsorted(self.split, splits)
        return replace(self, **{name: getattr(self, name)[:end] for name in _PER_PREDICTION})

    def require_classes(self, view: str) -> None:
        if not self.classes:
            raise InvalidInput(
                "wrong_task",
                f"{view} needs classes, and this evaluation predicts a number. See its residuals.",
            )

    def positive_code(self, chosen: str | None, view: str) -> int:
        self.require_classes(view)
        label = self.positive if chosen is None else chosen
        if label is None:
            raise InvalidInput(
                "no_positive_class",
                f"{view} sets one class against the rest. Name it in 'positive': "
                f"one of {listed(self.classes)}.",
            )
        return class_index(self.classes, label)


_PER_PREDICTION = ("split", "row", "unit", "weight", "actual", "outputs", "label")
_PER_SPLIT = tuple(field.name for field in fields(Splits))
_PLAIN = ("protocol", "target", "classes", "positive", "has_probabilities")


def dump_held_out(held: HeldOut) -> bytes:
    """Serialise to a versioned npz of JSON and arrays, with no pickle."""
    header = {name: getattr(held, name) for name in _PLAIN} | {
        "version": VERSION,
        "notices": [notice.model_dump() for notice in held.notices],
    }
    arrays: dict[str, Any] = {name: getattr(held, name) for name in _PER_PREDICTION}
    arrays |= {name: getattr(held.splits, name) for name in _PER_SPLIT}
    if held.costs is not None:
        arrays["costs"] = held.costs
    buffer = io.BytesIO()
    np.savez(buffer, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return buffer.getvalue()


def load_held_out(data: bytes) -> HeldOut:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        header = json.loads(archive["header"].tobytes())
        if (version := header.pop("version")) > VERSION:
            raise InvalidInput(
                "newer_evaluation",
                f"The evaluation is in format {version}, and this release reads up to {VERSION}. "
                "Upgrade pukeko.",
            )
        header["classes"] = tuple(header["classes"])
        header["notices"] = tuple(map(Notice.model_validate, header["notices"]))
        return HeldOut(
            splits=Splits(**{name: archive[name] for name in _PER_SPLIT}),
            **{name: archive[name] for name in _PER_PREDICTION},
            costs=archive.get("costs"),
            **header,
        )
