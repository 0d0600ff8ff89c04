"""Whether a target holds classes or amounts, where the user has not said."""

from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput, quoted
from pukeko.notices import Notice
from pukeko.table.names import is_named_amount, is_named_class
from pukeko.table.schema import Column, Task

MAX_GUESSED_CLASSES = 20

_MAX_CLASS_NUMBERS = 200
_MIN_ROWS_PER_CLASS = 3
_MAX_FEATURES_JUDGED = 100
_MAX_VALUES_JUDGED = 30

Feature = tuple[Column, Floats]


def guess_task(
    target: Column, y: Floats, features: Iterable[Feature], tasks: Collection[Task]
) -> tuple[Task, list[Notice]]:
    """`features` are looked at only where whole numbers could be either."""
    distinct = np.unique(y)
    are_few = len(distinct) <= min(MAX_GUESSED_CLASSES, len(y) / 2)
    if target.type == "date" and not are_few:
        raise InvalidInput(
            "wrong_task",
            f"The target {quoted(target.name)} is a date, and each of its {len(distinct):,} values "
            "would be a class. Name another column in 'target', such as a count of days, or say "
            '"task": "classification".',
        )
    if target.type != "numeric":
        return "classification", []
    if len(tasks) == 1:
        return next(iter(tasks)), []
    if np.any(distinct % 1):
        return "regression", []
    if are_few:
        return "classification", []
    if len(distinct) > min(_MAX_CLASS_NUMBERS, len(y) / _MIN_ROWS_PER_CLASS):
        return "regression", []
    if is_named_class(target.name):
        are_classes = True
    else:
        codes = np.searchsorted(distinct, y).astype(np.int32)
        may_be_classes = _are_evenly_spaced(distinct) and not is_named_amount(target.name)
        have_no_order = _have_no_order(codes, features)
        if not (may_be_classes or have_no_order or _are_balanced(codes)):
            return "regression", []
        # Prices that go by product have no order either, so that alone only raises the doubt.
        are_classes = may_be_classes and have_no_order
    task: Task = "classification" if are_classes else "regression"
    other = "regression" if are_classes else "classification"
    message = (
        f"The target {quoted(target.name)} holds {len(distinct)} whole numbers, which were taken "
        f'for {"classes" if are_classes else "amounts"}. If they are not, say "task": "{other}".'
    )
    return task, [Notice(code="guessed_task", message=message, column=target.name)]


def _are_evenly_spaced(distinct: Floats) -> bool:
    """As 101, 102, 103 or 10, 20, 30 are. A few may be absent, or stand apart as 99 for "other"."""
    gaps = np.diff(distinct)
    return bool(np.mean(gaps == gaps.min()) >= 0.8)


def _are_balanced(codes: Ints) -> bool:
    """Amounts thin out towards their ends, where classes often have much the same rows each."""
    counts = np.bincount(codes)
    return bool(counts.max() <= 3 * counts.min())


def _have_no_order(codes: Ints, features: Iterable[Feature]) -> bool:
    """Whether rows differ by their number, but those of 7 are no more like 8 than like any other.

    It compares the features' means for neighbouring numbers with those for all pairs.
    """
    counts = np.bincount(codes)
    shares, pairs = counts / len(codes), np.minimum(counts[1:], counts[:-1])
    spread = steps = noise = 0.0
    for cells in _standardised(features):
        means = np.bincount(codes, cells) / counts
        within = float(np.mean((cells - means[codes]) ** 2))
        # Each is taken beyond what chance would give.
        noise += (chance := within * len(counts) / len(codes))
        spread += float(shares @ means**2) - chance
        gaps = np.diff(means) ** 2 - within * (1 / counts[1:] + 1 / counts[:-1])
        steps += float(np.average(gaps, weights=pairs)) / 2
    return bool(spread > noise and steps > spread / 2)


def _standardised(features: Iterable[Feature]) -> Iterable[Floats]:
    for column, cells in islice(features, _MAX_FEATURES_JUDGED):
        values = range(min(len(column.values), _MAX_VALUES_JUDGED))
        for line in (1.0 * (cells == code) for code in values) if column.is_coded else [cells]:
            known = line[~np.isnan(line)]
            if len(known) and 0 < np.ptp(known) < 1e150:
                yield np.nan_to_num((line - known.mean()) / (known.std() or 1))
