"""Warnings about data that makes a result look better, or surer, than it is."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Bools, Floats, Ints
from pukeko.errors import listed, quoted
from pukeko.notices import MAX_ROWS_LISTED, Notice
from pukeko.table import Table
from pukeko.table.folds import holdout_rows
from pukeko.table.prepared import PreparedData
from pukeko.table.texts import comparable_cells

Hashes = NDArray[np.uint64]

LEAK_SAMPLE = 20_000
MAX_LEAKS_LISTED = 5
# A leak leaves at most this share of the disorder that a useless column would.
LEAK_CLASS_DISORDER = 0.05
LEAK_NUMBER_DISORDER = 0.002
LEAK_RUNS_PER_CLASS = 3
LEAK_HELD_OUT_ERROR = 0.2
MIN_ROWS_FOR_LEAK = 20
MIN_DUPLICATE_SHARE = 0.05
MIN_OVERLAP_SHARE = 0.02


def rare_classes(table: Table, needed: int) -> list[Notice]:
    """Warn of classes with fewer than the rows `needed` to be on both sides of every split."""
    if not (classes := table.schema.classes):
        return []
    counts = np.bincount(table.labels)
    if not len(rare := np.flatnonzero((counts > 0) & (counts < needed))):
        return []
    names = listed(classes[code] for code in rare)
    subject = f"The class {names} has" if len(rare) == 1 else f"The classes {names} have"
    message = (
        f"{subject} fewer than {needed} rows (as few as {counts[rare].min()}), too few to be "
        "learnt and tested in every split, so the figures for them say little. Add rows, merge "
        "classes or use fewer folds."
    )
    return [Notice(code="rare_class", message=message, column=table.schema.target.name)]


def leaks(table: Table) -> list[Notice]:
    """Warn of columns that predict the target almost perfectly on their own.

    With the rows sorted by such a column, each has the target of its neighbours.
    """
    if len(table) < MIN_ROWS_FOR_LEAK or np.ptp(table.y) == 0:
        return []
    # The shuffle also breaks ties, so that the order of the file tells nothing.
    sample = np.random.default_rng(0).permutation(len(table))[:LEAK_SAMPLE]
    y = table.y[sample]
    if classes := table.schema.classes:
        shares = np.bincount(table.labels[sample]) / len(y)
        strays_by_chance = len(y) * float(shares @ (1 - shares) ** 2)
    else:
        y = np.searchsorted(np.sort(y), y).astype(np.float64)
    notices = []
    for position, column in enumerate(table.schema.features):
        if column.type == "text":
            continue
        cells = table.x[sample, position]
        in_order = y[np.argsort(cells, kind="stable")]
        if classes:
            follows = _classes_follow(in_order, strays_by_chance, column.is_coded)
        else:
            follows = _ranks_follow(in_order)
        if follows and (not table.has_row_roles or _holds_when_held_out(table, position)):
            message = (
                f"{quoted(column.name)} alone predicts {quoted(table.schema.target.name)} almost "
                "perfectly. If it is filled in after the outcome is known, it leaks the answer: "
                "name it in 'ignore'."
            )
            notices.append(Notice(code="target_leak", message=message, column=column.name))
    return notices[:MAX_LEAKS_LISTED]


def _holds_when_held_out(table: Table, position: int) -> bool:
    """Whether a column also gives away the target of other groups, or of later rows.

    A date or a customer's number may follow the target closely, and yet say nothing of new rows.
    """
    train, test = holdout_rows(table.without_features(), 0.3, np.random.default_rng(0))
    cells = table.x[:, position]
    train = train[np.argsort(cells[train], kind="stable")]
    guesses = table.y[train[np.searchsorted(cells[train], cells[test]).clip(max=len(train) - 1)]]
    y = table.y[test]
    if table.schema.classes:
        error, by_chance = np.mean(guesses != y), np.mean(y[:, None] != y[:: len(y) // 50 + 1])
    else:
        error, by_chance = np.mean((guesses - y) ** 2), 2 * y.var()
    return bool(error < LEAK_HELD_OUT_ERROR * by_chance)


def _classes_follow(y: Floats, strays_by_chance: float, is_coded: bool) -> bool:
    changes = np.concatenate([[True], y[1:] != y[:-1], [True]])
    is_stray = changes[1:] & changes[:-1]
    strays, runs = np.count_nonzero(is_stray), np.count_nonzero(np.diff(y[~is_stray])) + 1
    # A leaking number gives each class a range or two. Many short runs are repeated cases.
    if not is_coded and runs > LEAK_RUNS_PER_CLASS * len(np.unique(y)):
        return False
    if not strays:
        return strays_by_chance >= 7
    # The allowance of two keeps a merely strong column in a small table from passing for a leak.
    return bool(strays + 2 <= LEAK_CLASS_DISORDER * strays_by_chance)


def _ranks_follow(ranks: Floats) -> bool:
    steps = np.mean(np.diff(ranks) ** 2)
    perfect = np.mean(np.diff(np.sort(ranks)) ** 2)
    return bool(ranks.var() > 0 and steps - perfect <= LEAK_NUMBER_DISORDER * 2 * ranks.var())


def row_hashes(x: Floats, y: Floats) -> Hashes:
    """Hash each row's features and target, with the same result on any machine."""
    hashes = _mixed(np.zeros(len(y), dtype=np.uint64), y)
    for feature in range(x.shape[1]):
        hashes = _mixed(hashes, comparable_cells(x, feature))
    return hashes


def _mixed(hashes: Hashes, cells: Floats) -> Hashes:
    # NaN and zero each have more than one bit pattern.
    mixed = hashes ^ np.where(np.isnan(cells), np.inf, cells + 0.0).view(np.uint64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed ^= mixed >> np.uint64(31)
        mixed *= np.uint64(multiplier)
    return mixed


def _duplicates_by_chance(table: Table) -> float:
    """The share of rows that would have a duplicate anyway, as few discrete columns must.

    It is the share that have one once the columns are shuffled apart within each class.
    """
    order = np.random.default_rng(0).permutation(len(table))
    if table.schema.classes:
        order = order[np.argsort(table.labels[order], kind="stable")]
    hashes = _mixed(np.zeros(len(table), dtype=np.uint64), table.y[order])
    for shift, cells in enumerate(table.x.T, start=1):
        hashes = _mixed(hashes, np.roll(cells[order], shift))
    counts = np.unique(hashes, return_counts=True)[1]
    return float(counts[counts > 1].sum() / len(table))


def duplicates_across_folds(prepared: PreparedData, tests: Sequence[Ints]) -> list[Notice]:
    """Warn if many test rows have a training copy. `tests`: each split's; all other rows train."""
    table = prepared.table
    if table.groups is not None:
        return []  # Copies in different groups are different cases.
    tests = tests if table.times is None else tests[-1:]  # Only the last learns from all others.
    _, kinds, copies = np.unique(
        row_hashes(table.x, table.y), return_inverse=True, return_counts=True
    )
    tested, duplicated = np.zeros((2, len(table)), dtype=np.bool_)
    for test in tests:
        _, own_kinds, here = np.unique(kinds[test], return_inverse=True, return_counts=True)
        tested[test] = True
        duplicated[test[copies[kinds[test]] > here[own_kinds]]] = True
    share = duplicated.sum() / tested.sum()
    if share < MIN_DUPLICATE_SHARE or not _beyond_chance(share, _duplicates_by_chance(table)):
        return []
    message = (
        f"{duplicated.sum()} of the {tested.sum()} test rows have an exact copy among their "
        "training rows. If those are one case entered twice, the figures are optimistic: remove "
        "the copies, or keep them together with 'group'."
    )
    return [Notice(code="duplicate_rows", message=message, rows=_first(prepared.rows, duplicated))]


def overlap(test: Hashes, rows: Ints, training: Hashes) -> list[Notice]:
    """Warn if more test rows equal a training row than chance explains. Takes `row_hashes`.

    A new row equals some training row about as often as a training row equals another (Good, 1953).
    """
    if not len(training):
        return []
    seen = np.isin(test, training)
    copies = np.unique(training, return_counts=True)[1]
    share, by_chance = float(seen.mean()), float(copies[copies > 1].sum() / len(training))
    # Duplicates come in pairs, which doubles the variance of their share.
    spread = np.sqrt(by_chance * (1 - by_chance) * (1 / len(test) + 2 / len(training)))
    same_rows = len(test) == len(training) and np.array_equal(np.sort(test), np.sort(training))
    if not same_rows and share < by_chance + max(MIN_OVERLAP_SHARE, 4 * spread):
        return []
    expected = round(by_chance * len(test)) * (not same_rows)
    beyond = f", where chance would explain about {expected}" if expected else ""
    message = (
        f"{seen.sum()} of the {len(test)} test rows equal a training row of the model{beyond}, so "
        "the figures are optimistic. Test on rows that it has not seen."
    )
    return [Notice(code="test_overlaps_training", message=message, rows=_first(rows, seen))]


def _beyond_chance(share: float, by_chance: float) -> bool:
    """Whether the odds of having a duplicate are three times those of chance."""
    return share * (1 - by_chance) > 3 * by_chance * (1 - share) and by_chance < 0.8


def _first(rows: Ints, chosen: Bools) -> tuple[int, ...]:
    return tuple(rows[chosen][:MAX_ROWS_LISTED].tolist())
