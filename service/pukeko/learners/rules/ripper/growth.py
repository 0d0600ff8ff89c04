"""RIPPER's inner loops: growing a rule by FOIL gain, and matching rows against it.

While it is being learnt, a rule is an array (conditions, 3) of feature, low and high. A cell
meets a condition if low < cell <= high, so a missing one never does. Weights are signed: above
zero for the class being learnt, below for the others, and zero for a row that takes no part.
"""

import math

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.discretizers import midpoint
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.table import Table

MAX_CONDITIONS = 64
_AT_MOST, _ABOVE, _EQUAL = 0.0, 1.0, 2.0
_MIN_GAIN = 1e-9
# Cuts are ruled out this many at a time.
_STRETCH = 32
# In a long table, fewer rows than one in this many are quicker to sort than to pick out in order.
_SPARSE, _LONG = 16, 10_000


def grow_rule(table: Table, signed: Floats, min_rows: float) -> Floats:
    """Add the condition of best FOIL gain until no negative row is left or nothing gains."""
    if len(table) > _LONG and 0 < np.count_nonzero(signed) < len(table) / _SPARSE:
        table, signed = table.sample(np.flatnonzero(signed)), signed[signed != 0]
    rule = []
    steps = _grow(table.columns, table.order, table.schema.levels, signed.copy(), min_rows)
    for feature, test, below, above in steps.tolist():
        if test == _EQUAL:
            rule.append((feature, below - 1, below))
        elif test == _AT_MOST:
            rule.append((feature, -math.inf, midpoint(below, above)))
        else:
            rule.append((feature, midpoint(below, above), math.inf))
    return np.array(rule, dtype=np.float64).reshape(-1, 3)


@kernel
def conditions_met(columns: Floats, rule: Floats, rows: Ints) -> Ints:
    """Return how many of the rule's conditions each row meets before it fails one."""
    met, places = np.zeros(len(rows), dtype=np.int32), np.empty(len(rows), dtype=np.uint32)
    passing = len(rows)
    for place in range(passing):
        places[place] = place
    for depth in range(len(rule)):
        cells, low, high = columns[int(rule[depth, 0])], rule[depth, 1], rule[depth, 2]
        tested, passing = passing, 0
        for at in range(tested):
            place = places[passing] = places[at]
            cell = cells[np.uint32(rows[place])]
            passes = (low < cell) & (cell <= high)
            met[place] += passes
            passing += passes
    return met


@kernel
def _gain(right: float, covered: float, accuracy: float, to_beat: float) -> float:
    """FOIL gain in nats over a rule of the given accuracy, or 0 if it cannot win."""
    # ln r <= r - 1 spares nearly every division and logarithm.
    expected = covered * accuracy
    if right * (right - expected) <= to_beat * expected:
        return 0.0
    return right * math.log(right / expected)


@borrowing_kernel
def _keep_covered(source: Ints, size: int, signed: Floats, kept: Ints, weights: Floats) -> int:
    """Copy the rows that take part, and their weights, which later loops then read in order."""
    filled = 0
    for place in range(size):
        row = source[place]
        weight = signed[np.uint32(row)]
        kept[np.uint64(filled)], weights[np.uint64(filled)] = row, weight
        filled += weight != 0
    return filled


@borrowing_kernel
def _best_cut(
    cells: Floats,
    rows: Ints,
    weights: Floats,
    all_right: float,
    all_covered: float,
    accuracy: float,
    min_rows: float,
    best: float,
) -> tuple[float, float, int]:
    """The gain, test and place of the best cut, if it beats `best`. `rows` are known and sorted."""
    best_test, best_place = _AT_MOST, 0
    right, covered = 0.0, 0.0
    for start in range(0, len(rows) - 1, _STRETCH):
        stop = min(start + _STRETCH, len(rows) - 1)
        net, more = 0.0, 0.0
        for place in range(start, stop):
            net += weights[np.uint64(place)]
            more += abs(weights[np.uint64(place)])
        more_right = (more + net) / 2
        # No cut in this stretch beats one that would take its positives and none of its negatives.
        low = _gain(right + more_right, covered + more_right, accuracy, best)
        rest = all_covered - covered - (more - more_right)
        if max(low, _gain(all_right - right, rest, accuracy, best)) <= best:
            right, covered = right + more_right, covered + more
            continue
        for place in range(start + 1, stop + 1):
            right += max(weights[place - 1], 0.0)
            covered += abs(weights[place - 1])
            low = _gain(right, covered, accuracy, best)
            high = _gain(all_right - right, all_covered - covered, accuracy, best)
            if max(low, high) > best and cells[rows[place]] > cells[rows[place - 1]]:
                if low > best and right >= min_rows:
                    best, best_test, best_place = low + _MIN_GAIN, _AT_MOST, place
                if high > best and all_right - right >= min_rows:
                    best, best_test, best_place = high + _MIN_GAIN, _ABOVE, place
    return best, best_test, best_place


@borrowing_kernel
def _best_category(
    cells: Floats,
    rows: Ints,
    weights: Floats,
    tally: Floats,
    accuracy: float,
    min_rows: float,
    best: float,
) -> tuple[float, int]:
    """The gain and code of the best category, or -1. `tally` is zeroed scratch, (levels, 2)."""
    for place in range(len(rows)):
        cell = cells[np.uint32(rows[place])]
        if not np.isnan(cell):
            tally[np.uint32(cell), np.uint8(weights[place] < 0)] += abs(weights[place])
    best_code = -1
    for code in range(len(tally)):
        gain = _gain(tally[code, 0], tally[code, 0] + tally[code, 1], accuracy, best)
        if gain > best and tally[code, 0] >= min_rows:
            best, best_code = gain + _MIN_GAIN, code
        tally[code, 0] = tally[code, 1] = 0.0
    return best, best_code


@kernel
def _grow(columns: Floats, order: Ints, levels: Ints, signed: Floats, min_rows: float) -> Floats:
    """(conditions, 4) feature, test, and the cells on either side of the cut. Alters `signed`.

    Each numeric feature keeps its covered rows in sorted order, so nothing is sorted here.
    """
    rows, size = np.empty(len(signed), dtype=np.int32), len(signed)
    for row in range(size):
        rows[row] = row
    weights, ranked_weights = np.empty(size), np.empty(size)
    ranked = np.empty(order.shape, dtype=np.int32)
    sizes = np.empty(len(order), dtype=np.int64)
    max_levels = 0
    for count in levels:
        max_levels = max(max_levels, count)
    tally = np.zeros((max_levels, 2))
    steps = np.empty((MAX_CONDITIONS, 4))

    for depth in range(MAX_CONDITIONS):
        size = _keep_covered(rows, size, signed, rows, weights)
        right, wrong = 0.0, 0.0
        for weight in weights[:size]:
            right += max(weight, 0.0)
            wrong -= min(weight, 0.0)
        if right == 0 or wrong == 0:
            return steps[:depth]
        accuracy = right / (right + wrong)

        best, chosen, test, below, above, line = _MIN_GAIN, -1, _EQUAL, 0.0, 0.0, 0
        for feature in range(len(columns)):
            cells = columns[feature]
            if levels[feature]:
                scratch = tally[: levels[feature]]
                best, code = _best_category(
                    cells, rows[:size], weights, scratch, accuracy, min_rows, best
                )
                if code >= 0:
                    chosen, test, below = feature, _EQUAL, float(code)
                continue
            kept = ranked[line]
            source, length = (kept, sizes[line]) if depth else (order[line], len(signed))
            known = sizes[line] = _keep_covered(source, length, signed, kept, ranked_weights)
            line += 1
            known_right, known_weight = right, right + wrong
            while known and np.isnan(cells[kept[known - 1]]):
                known -= 1
                known_right -= max(ranked_weights[known], 0.0)
                known_weight -= abs(ranked_weights[known])
            best, side, place = _best_cut(
                cells,
                kept[:known],
                ranked_weights,
                known_right,
                known_weight,
                accuracy,
                min_rows,
                best,
            )
            if place:
                chosen, test = feature, side
                below, above = cells[kept[place - 1]], cells[kept[place]]
        if chosen < 0:
            return steps[:depth]

        steps[depth, 0], steps[depth, 1] = chosen, test
        steps[depth, 2], steps[depth, 3] = below, above
        for row in rows[:size]:
            signed[row] *= _passes(columns[chosen, row], test, below)
    return steps


@kernel
def _passes(cell: float, test: float, value: float) -> bool:
    if test == _EQUAL:
        return cell == value
    return cell <= value if test == _AT_MOST else cell > value
