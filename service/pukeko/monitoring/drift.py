"""Telling whether rows differ from a model's training rows by enough to matter.

A column is cut into parts, such as "below 30", one category or "missing". It has drifted if some
part's share has changed both by a distance of `MIN_DISTANCE` and beyond chance. Without the first,
a large window would always alarm; without the second, a small one would.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from scipy.special import chdtri, rel_entr

from pukeko.arrays import Floats
from pukeko.errors import quoted
from pukeko.monitoring.histograms import Histogram, Shares
from pukeko.monitoring.reference import MeanAnswer, Reference, repeat_rate
from pukeko.table import Column, Schema

# Such as from 0% to 2%, or from 50% to 64%.
MIN_DISTANCE = 0.1
# A mean answer moves less than the columns behind it. This is from 25% to 31%.
MIN_ANSWER_DISTANCE = 0.05
# The chance that noise alone is taken for a change anywhere in a report.
FALSE_ALARMS = 0.02
# However alike a window's rows are, it counts as so many, or a caller stuck on one row would pass.
MIN_INDEPENDENT_ROWS = 100


class Drift(BaseModel):
    distance: float = Field(
        description="From 0 to 1: the Hellinger distance of the share that changed most."
    )
    drifted: bool = Field(description="Whether a change is both large and beyond chance.")
    change: str | None = Field(default=None, description="That change in words, if it drifted.")

    @property
    def severity(self) -> tuple[bool, float]:
        return self.drifted, self.distance


class ColumnDrift(Drift):
    name: str
    missing: float = Field(description="The share of the rows that have no value.")
    unseen: float = Field(
        description="The share that have a new category, or a number far outside training's."
    )


class Window(NamedTuple):
    """Rows that one model answered. bins: (histograms, rows). outputs: (rows, outputs)."""

    schema: Schema
    reference: Reference
    bins: NDArray[np.uint8]
    outputs: Floats


def find_drift(windows: Sequence[Window]) -> tuple[list[ColumnDrift], Drift]:
    """Return the columns, worst first, and the answers. Each is as its worst model finds it."""
    by_name: dict[str, list[tuple[ColumnDrift, int]]] = defaultdict(list)
    answers = [Drift(distance=0, drifted=False)]
    for window in windows:
        size, histograms = _independent_rows(window), window.reference.histograms
        alpha = FALSE_ALARMS / len(windows) / (len(histograms) + 1)
        for column in _columns(window, size, alpha):
            by_name[column.name].append((column, len(window.outputs)))
        answers.append(_answers(window, size, alpha))
    columns = sorted(map(_over_models, by_name.values()), key=lambda c: c.severity, reverse=True)
    return columns, _worst(answers)


def compare_shares(
    parts: Sequence[Shares], worth: Floats, alpha: float, least: float = MIN_DISTANCE
) -> Drift:
    """Test each part by its G statistic, with Bonferroni's allowance for how many there are.

    worth: (2,) what one row counts for, in training and in the window.
    """
    critical = chdtri(1, alpha / max(sum(each.hits.shape[1] for each in parts), 1))
    found = [Drift(distance=0, drifted=False)]
    for hits, totals, describe, only_rises, describe_rest in parts:
        if not (hits.size and totals.all()):
            continue
        shares, sizes = (hits / totals[:, np.newaxis]).clip(0, 1), totals * worth
        pooled = sizes @ shares / sizes.sum()
        g = 2 * sizes @ (rel_entr(shares, pooled) + rel_entr(1 - shares, (1 - pooled).clip(1e-300)))
        overlap = np.sqrt(shares.prod(axis=0)) + np.sqrt((1 - shares).prod(axis=0))
        distance = np.sqrt(np.maximum(1 - overlap, 0)).round(6)
        if only_rises:
            distance[shares[1] <= shares[0]] = 0
        drifted = (distance >= least) & (g > critical)
        part = int((distance + drifted).argmax())
        found.append(Drift(distance=distance[part], drifted=drifted[part]))
        if drifted[part]:
            if describe_rest and shares[1, part] < shares[0, part]:
                describe, shares = describe_rest, 1 - shares
            before, now = map(_percent, shares[:, part])
            found[-1].change = f"{now} of {describe(part)}, against {before} in training."
    return _worst(found)


def _independent_rows(window: Window) -> float:
    """Return what the rows are worth, as retries and customers scored again bring nothing new."""
    rows = len(window.outputs)
    repeats = max(repeat_rate(window.bins) - 2 * window.reference.repeat_rate, 0)
    return max(1 / (1 / rows + repeats), min(rows, MIN_INDEPENDENT_ROWS))


def _columns(window: Window, size: float, alpha: float) -> Iterable[ColumnDrift]:
    columns: dict[int, ColumnDrift] = {}
    for histogram, bins in zip(window.reference.histograms, window.bins, strict=True):
        found = _column(histogram, window.schema.features[histogram.feature], bins, size, alpha)
        # A column's first histogram tells of its missing and unseen values.
        first = columns.setdefault(histogram.feature, found)
        if found.severity > first.severity:
            first.distance, first.drifted, first.change = (
                found.distance,
                found.drifted,
                found.change,
            )
    return columns.values()


def _column(
    histogram: Histogram, column: Column, bins: NDArray[np.uint8], size: float, alpha: float
) -> ColumnDrift:
    counts = np.array([histogram.counts, np.bincount(bins, minlength=histogram.bin_count)])
    worth = np.array([histogram.size, size]) / np.maximum(counts.sum(axis=1), 1)
    return ColumnDrift(
        name=column.name,
        missing=counts[1, -1] / len(bins),
        unseen=histogram.unseen(counts[1]) / len(bins),
        **vars(compare_shares(list(histogram.shares(counts, column)), worth, alpha)),
    )


def _answers(window: Window, size: float, alpha: float) -> Drift:
    """The mean answer must differ from both of training's: a model is surer of its own rows, and
    the held-out rows were answered by its folds' models.
    """
    reference, classes = window.reference, window.schema.classes
    mean = reference.as_shares(window.outputs).mean(axis=0)

    def describe(part: int) -> str:
        if classes:
            return f"the probability goes to {quoted(classes[part])}"
        return f"the training targets lie {('below', 'above')[part]} the average answer"

    def against(known: MeanAnswer) -> Drift:
        shares = Shares(np.array([known.shares, mean]), np.ones(2), describe, only_rises=True)
        return compare_shares([shares], np.array([known.size, size]), alpha, MIN_ANSWER_DISTANCE)

    found = map(against, filter(None, (reference.trained, reference.held_out)))
    return min(found, key=lambda drift: drift.severity)


def _over_models(found: Sequence[tuple[ColumnDrift, int]]) -> ColumnDrift:
    columns, rows = zip(*found, strict=True)
    missing, unseen = np.average([(c.missing, c.unseen) for c in columns], axis=0, weights=rows)
    worst: ColumnDrift = max(columns, key=lambda column: column.severity)
    return worst.model_copy(update={"missing": float(missing), "unseen": float(unseen)})


def _worst(found: Iterable[Drift]) -> Drift:
    return max(found, key=lambda drift: drift.severity)


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.1 else f"{share:.0%}"
