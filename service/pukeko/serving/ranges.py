"""Warning of numbers far beyond those that a model was trained on."""

from collections.abc import Iterable, Mapping

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import quoted
from pukeko.notices import MAX_ROWS_LISTED, Notice, condensed
from pukeko.table import Column
from pukeko.table.lazy import as_lazy

Range = tuple[float, float]


def far_bounds(trained: Range) -> Range:
    """Return the bounds past which a number is far out: by more than the range is wide."""
    low, high = trained
    width = high - low or abs(high) or 1.0
    return low - width, high + width


class TrainingRanges:
    """trained: by the position of a numeric feature, roughly where its training values lay."""

    def __init__(self, features: tuple[Column, ...], trained: Mapping[int, Range]) -> None:
        self._features = features
        self._trained = trained
        self._low, self._high = np.full(len(features), -np.inf), np.full(len(features), np.inf)
        for feature, ends in trained.items():
            self._low[feature], self._high[feature] = far_bounds(ends)

    def notices(self, x: Floats) -> tuple[Notice, ...]:
        suspects: Iterable[int] = self._trained
        if as_lazy(x) is None:
            x = np.asarray(x)
            is_far = (x < self._low) | (x > self._high)
            if not np.count_nonzero(is_far):
                return ()
            suspects = np.flatnonzero(is_far.any(axis=0)).tolist()
        return condensed(filter(None, (self._notice(at, x[:, at]) for at in suspects)))

    def _notice(self, feature: int, cells: Floats) -> Notice | None:
        rows = np.flatnonzero((cells < self._low[feature]) | (cells > self._high[feature]))
        if not len(rows):
            return None
        column = self._features[feature]
        low, high = map(column.short_label, self._trained[feature])
        others = f", as in {len(rows):,} rows in all" if len(rows) > 1 else ""
        return Notice(
            code="outside_training_range",
            message=f"The column {quoted(column.name)} holds {column.label(cells[rows[0]])} in row "
            f"{rows[0]} (counted from 0), far outside the {low} to {high} that the model was "
            f"trained on{others}. Check its unit: the answer cannot be relied on.",
            column=column.name,
            rows=tuple(rows[:MAX_ROWS_LISTED].tolist()),
        )
