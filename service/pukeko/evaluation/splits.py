"""From a protocol to the training and test rows of each split."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pukeko.arrays import Bools, Ints
from pukeko.errors import InvalidInput, TooLarge, quoted
from pukeko.evaluation import protocols
from pukeko.evaluation.pitfalls import rare_classes
from pukeko.evaluation.protocols import MAX_SPLITS, Protocol
from pukeko.notices import Notice
from pukeko.table import Dataset, Table
from pukeko.table.folds import (
    assign_folds,
    draw_counts,
    holdout_rows,
    rows_where,
    stretch_rows,
    time_cuts,
)
from pukeko.table.prepared import PreparedData
from pukeko.table.row_roles import complete_column, left_out_rows, require_order, with_row_roles

MAX_PREDICTIONS = 20_000_000
MAX_PROBABILITIES = 200_000_000
OUT_OF_BAG_SHARE = 0.632

# Splitting and fitting draw from separate streams of one seed.
_SPLITTING, _FITTING = 0, 1


@dataclass(frozen=True, eq=False)
class Split:
    """train, test: rising positions in the problem's table.

    share: what a test row counts for in pooled results, so that repeats are averaged.
    draws: (train,) how often a bootstrap sample holds each training row.
    """

    index: int
    repeat: int
    fold: int
    train: Ints
    test: Ints
    share: float = 1.0
    draws: Ints | None = None

    def training_table(self, table: Table) -> Table:
        taken = table.take(self.train).with_full_weight()
        return taken if self.draws is None else taken.reweighted(taken.weights * self.draws)

    def rng(self, seed: int) -> np.random.Generator:
        return _stream(seed, _FITTING, self.index)


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """A sequence of splits, each worked out when it is asked for.

    groups: (table rows,) a code for each row's group, where the protocol has groups.
    """

    protocol: Protocol
    prepared: PreparedData
    count: int
    make: Callable[[int], Split]
    notices: tuple[Notice, ...] = ()
    groups: Ints | None = None

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Split:
        return self.make(range(self.count)[index])

    def __iter__(self) -> Iterator[Split]:
        return map(self.make, range(self.count))


def plan_splits(
    protocol: Protocol, dataset: Dataset, prepared: PreparedData, seed: int
) -> SplitPlan:
    """Plan the splits, the same for every learner. Raise if the rows cannot serve the protocol."""
    match protocol:
        case protocols.CrossValidation():
            return _cross_validation(protocol, dataset, prepared, seed)
        case protocols.Holdout():
            return _holdout(protocol, dataset, prepared, seed)
        case protocols.Bootstrap():
            return _bootstrap(protocol, prepared, seed)
        case protocols.LeaveOneOut():
            return _leave_one_out(protocol, prepared)
        case protocols.GivenFolds():
            return _given_folds(protocol, dataset, prepared)
        case protocols.TrainingSet():
            return _training_set(protocol, prepared)


def _cross_validation(
    protocol: protocols.CrossValidation, dataset: Dataset, prepared: PreparedData, seed: int
) -> SplitPlan:
    table, folds, repeats = _to_split(protocol, dataset, prepared), protocol.folds, protocol.repeats
    available, unit = table.units, "usable rows"
    if protocol.group is not None:
        unit = f"groups in {quoted(protocol.group)}"
    if table.times is not None and (moments := len(time_cuts(table.times, folds))) < available:
        available, unit = moments, "different times after the first"
    if folds > available:
        advice = f"Set 'folds' to {available} or fewer" if available > 1 else "Use a holdout"
        advice = "Leave out 'group'" if table.units == 1 else advice
        raise InvalidInput(
            "too_many_folds",
            f"{folds} folds need at least {folds} {unit}, and there are {available}. {advice}.",
        )
    require_room(table, folds * repeats, len(table) * repeats)
    notices = tuple(rare_classes(table, folds))
    if table.times is not None:
        cuts = time_cuts(table.times, folds)

        def stretch(index: int) -> Split:
            train, test = stretch_rows(table, cuts, index, _stream(seed, _SPLITTING, index))
            require_order(table, train, test, "too_many_folds")
            return Split(index, 0, index, train, test)

        plan = SplitPlan(protocol, prepared, folds, stretch, notices, table.groups)
        if table.groups is not None:
            deque(plan, maxlen=0)  # Any fold may be refused.
        return plan

    @lru_cache(maxsize=1)
    def assignment(repeat: int) -> Ints:
        return assign_folds(table, folds, _stream(seed, _SPLITTING, repeat))

    def make(index: int) -> Split:
        repeat, fold = divmod(index, folds)
        return _split(index, repeat, fold, assignment(repeat) == fold, 1 / repeats)

    return SplitPlan(protocol, prepared, folds * repeats, make, notices, table.groups)


def _holdout(
    protocol: protocols.Holdout, dataset: Dataset, prepared: PreparedData, seed: int
) -> SplitPlan:
    table = _to_split(protocol, dataset, prepared)
    tested = round(protocol.test * len(table))
    if not 0 < tested < len(table):
        raise InvalidInput(
            "bad_holdout",
            f"A 'test' share of {protocol.test} leaves none of the {len(table)} rows to "
            f"{'train' if tested else 'test'} on. Choose a share nearer 0.5.",
        )
    _require_two_groups(table)
    require_room(table, protocol.repeats, tested * protocol.repeats)

    def make(index: int) -> Split:
        train, test = holdout_rows(table, protocol.test, _stream(seed, _SPLITTING, index))
        require_order(table, train, test, "bad_holdout")
        return Split(index, index, 0, train, test, 1 / protocol.repeats)

    if table.times is None:
        notices = rare_classes(table, int(np.ceil(1 / min(protocol.test, 1 - protocol.test))))
    else:
        only = make(0)
        notices = left_out_rows(len(table), only.train, only.test)
    return SplitPlan(protocol, prepared, protocol.repeats, make, tuple(notices), table.groups)


def _to_split(
    protocol: protocols.CrossValidation | protocols.Holdout,
    dataset: Dataset,
    prepared: PreparedData,
) -> Table:
    """The problem's rows, with the protocol's own groups and times."""
    _require_two_rows(prepared.table)
    table, roles = prepared.table.without_features(), prepared.roles
    if (protocol.group, protocol.ordered) == (roles.group, roles.time or False):
        return table
    return with_row_roles(
        table, dataset, prepared.rows, protocol.group, protocol.ordered, "bad_holdout"
    )


def _ignoring_time(table: Table) -> list[Notice]:
    if table.times is None:
        return []
    message = (
        "This protocol learns from later rows than it tests on, so its figures are optimistic. "
        "Use cross_validation or holdout, which keep to 'time'."
    )
    return [Notice(code="optimistic_estimate", message=message)]


def _bootstrap(protocol: protocols.Bootstrap, prepared: PreparedData, seed: int) -> SplitPlan:
    table, rounds = prepared.table, protocol.rounds
    _require_two_rows(table)
    _require_two_groups(table)
    require_room(table, rounds, round(len(table) * (1 + rounds * (1 - OUT_OF_BAG_SHARE))))

    def make(index: int) -> Split:
        if index == rounds:
            everything = np.arange(len(table), dtype=np.int32)
            return Split(index, index, 0, everything, everything, 1 - OUT_OF_BAG_SHARE)
        rng = _stream(seed, _SPLITTING, index)
        draws = np.ones(len(table), dtype=np.int32)
        while draws.all():
            draws = draw_counts(table.units, 1, rng).astype(np.int32)[table.group_codes]
        train, test = rows_where(draws > 0), rows_where(draws == 0)
        # Every round counts the same, however many rows it left out.
        share = OUT_OF_BAG_SHARE / rounds * table.weights.sum() / table.weights[test].sum()
        return Split(index, index, 0, train, test, float(share), draws[train])

    return SplitPlan(
        protocol, prepared, rounds + 1, make, tuple(_ignoring_time(table)), table.groups
    )


def _leave_one_out(protocol: protocols.LeaveOneOut, prepared: PreparedData) -> SplitPlan:
    table = prepared.table
    _require_two_rows(table)
    _require_two_groups(table)
    require_room(table, table.units, len(table))
    return SplitPlan(
        protocol,
        prepared,
        table.units,
        lambda index: _split(index, 0, index, table.group_codes == index),
        (*rare_classes(table, 2), *_ignoring_time(table)),
        table.groups,
    )


def _given_folds(
    protocol: protocols.GivenFolds, dataset: Dataset, prepared: PreparedData
) -> SplitPlan:
    given = protocol.assignment or ()
    if protocol.column is not None:
        cells = complete_column(dataset, prepared.rows, protocol.column, "bad_folds")
    elif len(given) == len(dataset):
        cells = np.array(given, dtype=np.float64)[prepared.rows]
    else:
        raise InvalidInput(
            "bad_folds",
            f"'assignment' has {len(given)} fold numbers, and the dataset has {len(dataset)} "
            "rows. Give one for each row.",
        )
    folds = np.unique(cells)
    if len(folds) < 2:
        raise InvalidInput(
            "bad_folds", "Every row is in the same fold, so none is left to train on. Give two."
        )
    require_room(prepared.table, len(folds), len(cells))
    own_numbers = bool(np.all((folds % 1 == 0) & (np.abs(folds) < 2**31)))

    def make(index: int) -> Split:
        return _split(index, 0, int(folds[index]) if own_numbers else index, cells == folds[index])

    notices = rare_classes(prepared.table, len(folds))
    return SplitPlan(protocol, prepared, len(folds), make, tuple(notices), prepared.table.groups)


def _training_set(protocol: protocols.TrainingSet, prepared: PreparedData) -> SplitPlan:
    everything = np.arange(len(prepared.table), dtype=np.int32)
    notice = Notice(
        code="optimistic_estimate",
        message="The model was tested on the rows that it learnt from, so these figures are "
        "optimistic. Use cross_validation to learn how it does on new rows.",
    )
    return SplitPlan(
        protocol, prepared, 1, lambda _: Split(0, 0, 0, everything, everything), (notice,)
    )


def _split(index: int, repeat: int, fold: int, tested: Bools, share: float = 1.0) -> Split:
    return Split(index, repeat, fold, rows_where(~tested), rows_where(tested), share)


def _stream(seed: int, purpose: int, number: int) -> np.random.Generator:
    return np.random.default_rng([seed, purpose, number])


def _require_two_groups(table: Table) -> None:
    if table.units < 2:
        raise InvalidInput(
            "too_few_rows", "All rows are of one group, so none can be tested. Leave out 'group'."
        )


def _require_two_rows(table: Table) -> None:
    if len(table) < 2:
        raise InvalidInput(
            "too_few_rows", "One usable row cannot be split to train and test. Add more rows."
        )


def require_room(table: Table, splits: int, predictions: int) -> None:
    if splits > MAX_SPLITS:
        raise InvalidInput(
            "too_many_folds",
            f"This protocol would train {splits:,} models, and the limit is {MAX_SPLITS:,}. "
            "Use cross_validation with fewer folds or repeats.",
        )
    limit = min(MAX_PREDICTIONS, MAX_PROBABILITIES // table.schema.outputs)
    if predictions > limit:
        raise TooLarge(
            "too_many_predictions",
            f"This protocol would keep {predictions:,} predictions, and the limit is {limit:,}. "
            "Use fewer repeats or rounds, or a holdout.",
        )
