"""Every way of setting rows aside, for evaluation and inside learners.

Splits are stratified. If the table has groups, a group is never on both sides. If it has times,
the test rows come after the training rows.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.table.table import Table

# The training rows and the test rows, each rising.
RowSplit = tuple[Ints, Ints]

_ROWS_PER_BAND = 10
_MIN_GROUPS_TO_DRAW = 20


def fold_rows(table: Table, folds: int, rng: np.random.Generator) -> Iterator[RowSplit]:
    """Cross-validation inside a learner, with as many of `folds` as the rows allow.

    With times, the latest test rows come first, and the earliest rows are never tested.
    """
    if len(table.splits) == folds:
        # In other folds, a cross-fitted feature would tell of the test rows' own targets.
        yield from table.splits
        return
    if table.times is not None and (cuts := time_cuts(table.times, folds)):
        splits = (stretch_rows(table, cuts, fold, rng) for fold in reversed(range(len(cuts))))
        if usable := [(train, test) for train, test in splits if len(train) and len(test)]:
            yield from usable
            return
    folds = min(folds, table.units if table.units > 1 else len(table))
    if folds > 1:
        assignment = assign_folds(table, folds, rng)
        yield from (_parted(assignment == fold) for fold in range(folds))


def holdout_rows(table: Table, share: float, rng: np.random.Generator) -> RowSplit:
    """About `share` of the rows to test on."""
    tested = round(share * len(table))
    if table.times is not None and tested and np.ptp(table.times) > 0:
        train, test = stretch_rows(table, [_holdout_cut(table, table.times, tested)], 0, rng)
        if len(train) and len(test):
            return train, test
    if table.groups is not None and tested and table.units > 1:
        return _parted(_choose_groups(table, share, rng))
    return _parted(choose_share(table, share, rng))


def describe_folds(table: Table, folds: int) -> str:
    kinds = [("grouped", table.groups), ("forward-chaining", table.times)]
    words = [word for word, role in kinds if role is not None]
    return " ".join([f"{folds}-fold", *words, "cross-validation"])


def assign_folds(table: Table, folds: int, rng: np.random.Generator) -> Ints:
    """(rows,) a fold for each row, whatever its time.

    Without groups, folds differ by at most one row, in all and of each class.
    """
    if table.groups is not None and table.units > 1:
        return _assign_groups(table, folds, rng)
    assignment = np.empty(len(table), dtype=np.int32)
    assignment[_shuffled_within_strata(table, folds, rng)] = np.arange(len(table)) % folds
    return assignment


def time_cuts(times: Floats, folds: int) -> list[float]:
    """Where each test stretch starts: `folds` of them, or fewer if there are too few moments.

    Rows of one moment stay together, or some of it would be learnt before it is tested.
    """
    moments, counts = np.unique(times, return_counts=True)
    folds = min(folds, len(moments) - 1)
    even = np.arange(1, folds + 1) * len(times) / (folds + 1)
    starts = np.searchsorted(np.cumsum(counts) - counts / 2, even)
    # Every stretch gets a moment of its own, however unevenly the rows fall.
    spare = np.maximum.accumulate(np.clip(starts - np.arange(folds), 1, len(moments) - folds))
    return list(moments[spare + np.arange(folds)].tolist())


def stretch_rows(table: Table, cuts: list[float], fold: int, rng: np.random.Generator) -> RowSplit:
    """All that comes before one of the `time_cuts`, and the stretch from there to the next.

    A group with rows on both sides keeps those of one side only.
    """
    assert table.times is not None
    end = cuts[fold + 1] if fold + 1 < len(cuts) else np.inf
    past = table.times < cuts[fold]
    tested = ~past & (table.times < end)
    if table.groups is not None and table.units > 1:
        groups = table.group_codes
        before, within = (np.bincount(groups, side, table.units) for side in (past, tested))
        both = rng.permutation(np.flatnonzero((before > 0) & (within > 0)))
        both = both[np.argsort(before[both] / within[both], kind="stable")]
        is_tested = (within > before) & (before > 0)
        is_tested[both[: len(both) // 3 or int(len(both) > 1)]] = True
        is_tested[both[len(both) - len(both) // 3 :]] = False
        past &= ~is_tested[groups]
        tested &= (is_tested | (before == 0))[groups]
    return rows_where(past), rows_where(tested)


def choose_share(table: Table, share: float, rng: np.random.Generator) -> Bools:
    """(rows,) a sample: true for `round(share * rows)` of them, and that share of each class."""
    rows, wanted = len(table), round(share * len(table))
    # Even steps through the strata: whoever crosses a whole number is chosen.
    crossed = (np.arange(rows + 1) * wanted + rows // 2) // rows
    chosen = np.empty(rows, dtype=np.bool_)
    chosen[_shuffled_within_strata(table, _ROWS_PER_BAND, rng)] = np.diff(crossed) > 0
    return chosen


def bootstrap_counts(table: Table, share: float, rng: np.random.Generator) -> Floats:
    """(rows,) how often each row is drawn for a member of an ensemble.

    Whole groups are drawn, unless they are so few that each member would miss much of the data.
    """
    if table.groups is not None and table.units >= _MIN_GROUPS_TO_DRAW:
        return draw_counts(table.units, share, rng)[table.group_codes]
    return draw_counts(len(table), share, rng)


def is_out_of_bag_fair(table: Table) -> bool:
    """Whether the rows that `bootstrap_counts` leaves out are a test like those of `fold_rows`."""
    return table.times is None and (table.groups is None or table.units >= _MIN_GROUPS_TO_DRAW)


def draw_counts(count: int, share: float, rng: np.random.Generator) -> Floats:
    drawn = rng.integers(count, size=max(round(share * count), 1))
    return np.bincount(drawn, minlength=count).astype(np.float64)


def rows_where(mask: Bools) -> Ints:
    return np.flatnonzero(mask).astype(np.int32)


def _parted(tested: Bools) -> RowSplit:
    return rows_where(~tested), rows_where(tested)


def _holdout_cut(table: Table, times: Floats, tested: int) -> float:
    """The first moment to test on. One nearby that parts no group is preferred."""
    moments, counts = np.unique(times, return_counts=True)
    later = np.cumsum(counts[::-1])[::-1]
    at = max(int(np.flatnonzero(later >= tested)[-1]), 1)
    if table.groups is not None:
        ends = np.full(table.units, -np.inf)
        np.maximum.at(ends, table.group_codes, times)
        order = np.argsort(times, kind="stable")
        reach = np.maximum.accumulate(ends[table.group_codes[order]])[np.cumsum(counts)[:-1] - 1]
        miss = np.where(reach < moments[1:], np.abs(later[1:] - tested), np.inf)
        at = int(miss.argmin()) + 1 if miss.min() <= tested / 4 else at
    return float(moments[at])


def _group_kinds(table: Table, rng: np.random.Generator) -> Ints:
    """(groups,) the class of one of its rows, drawn at random."""
    kinds = np.zeros(table.units, dtype=np.int32)
    if table.schema.classes:
        shuffled = rng.permutation(len(table))
        kinds[table.group_codes[shuffled]] = table.labels[shuffled]
    return kinds


def _assign_groups(table: Table, folds: int, rng: np.random.Generator) -> Ints:
    """Large groups first, each to the fold that has least of its kind."""
    sizes, kinds = np.bincount(table.group_codes), _group_kinds(table, rng)
    # Sizes are blurred, or groups that all differ in size would fall alike in every repeat.
    order = np.argsort(-sizes * rng.uniform(0.6, 1.4, len(sizes)))
    fold_of_group = np.empty(len(sizes), dtype=np.int32)
    loads = [0] * folds
    for kind in np.unique(kinds):
        members = order[kinds[order] == kind]
        lightest = sorted((0, loads[fold], fold) for fold in range(folds))
        for group, size in zip(members.tolist(), sizes[members].tolist(), strict=True):
            of_kind, _, fold = lightest[0]
            fold_of_group[group] = fold
            loads[fold] += size
            heapq.heapreplace(lightest, (of_kind + size, loads[fold], fold))
    return fold_of_group[table.group_codes]


def _choose_groups(table: Table, share: float, rng: np.random.Generator) -> Bools:
    """(rows,) true for some groups but not all, which hold about `share` of each class."""
    sizes, kinds = np.bincount(table.group_codes), _group_kinds(table, rng)
    shuffled = rng.permutation(len(sizes))
    by_kind = shuffled[np.argsort(kinds[shuffled], kind="stable")]
    # Each kind is spread evenly along the order, so that any first part of it has the same mix.
    members = np.bincount(kinds)
    rank = np.arange(len(sizes)) - (np.cumsum(members) - members)[kinds[by_kind]]
    order = by_kind[np.argsort((rank + rng.random(len(sizes))) / members[kinds[by_kind]])]
    count = int(np.abs(np.cumsum(sizes[order])[:-1] - share * len(table)).argmin()) + 1
    return np.isin(table.group_codes, order[:count])


def _shuffled_within_strata(table: Table, band: int, rng: np.random.Generator) -> Ints:
    """A numeric target's strata are bands of neighbouring values."""
    if table.schema.task == "classification":
        strata = table.labels
    else:
        strata = np.empty(len(table), dtype=np.int32)
        width = max(band, _ROWS_PER_BAND)
        strata[np.argsort(table.y, kind="stable")] = np.arange(len(table)) // width
    shuffled = rng.permutation(len(table)).astype(np.int32)
    return shuffled[np.argsort(strata[shuffled], kind="stable")]
