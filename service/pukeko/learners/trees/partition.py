"""Distribute a node's rows, and their sorted columns (`Rows.lines`), among its branches.

A loop that looks up where to write, and then writes there, runs several times slower than one
that does either. So such work is done in two loops, or by writing to every candidate place.
"""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.learners.trees.rows import SHARED, Entries, Rows

# A row with a missing value is shared: copied into every branch, which compounds. Once that would
# multiply the rows of a large node by more than this, each goes down a single branch instead.
MAX_COPIES = 8.0
ALWAYS_SHARED_ROWS = 10_000
# Up to this many branches, filling two in each pass over the rows beats filling all in one.
MAX_BRANCHES_BY_PAIRS = 6


class Block(NamedTuple):
    """The rows of all a node's branches. starts, sizes: (branches,) where each one's lie."""

    rows: Rows
    starts: Entries
    sizes: Entries
    line_count: int


@kernel
def partition(rows: Rows, branch: Ints, shares: Floats) -> list[Rows]:
    """Return the rows of each branch, given the result of `assign`. May overwrite `branch`."""
    block = partition_block(rows, branch, shares)
    return [part_of(block, taken) for taken in range(len(shares))]


@kernel
def part_of(block: Block, taken: int) -> Rows:
    row, weight, target, lines, copies = block.rows
    start, stop = block.starts[taken], block.starts[taken] + block.sizes[taken]
    own_lines = lines[block.line_count * start : block.line_count * stop]
    return Rows(row[start:stop], weight[start:stop], target[start:stop], own_lines, copies)


@kernel
def partition_block(rows: Rows, branch: Ints, shares: Floats) -> Block:
    """As `partition`, for a caller that needs the rows of only some branches."""
    count, branches = len(branch), len(shares)
    sizes, shared, copies = _sizes(branch, shares, rows.copies)
    # All go in one block, with a spare place after each branch and at the end.
    starts, filled = np.empty(branches, np.int64), np.empty(branches, np.int64)
    size, line_count = 1, len(rows.lines) // max(count, 1)
    for taken in range(branches):
        starts[taken], filled[taken] = size - 1, shared * (shares[taken] > 0)
        size += sizes[taken] + 1
    row, weight, target = np.empty(size, np.int32), np.empty(size), np.empty(size)
    lines, moves = np.empty(line_count * size, np.int64), np.empty(count, np.int32)

    _find_moves(branch, filled, moves)
    _copy_rows(rows, branch, shares, moves, starts, Rows(row, weight, target, lines, copies))
    for taken in range(branches):
        filled[taken] = line_count * starts[taken]
    if line_count and branches <= MAX_BRANCHES_BY_PAIRS:
        _copy_lines_by_pairs(rows.lines, branch, shares, moves, filled, lines)
    elif line_count:
        _copy_lines_at_once(rows.lines, branch, shares, moves, filled, lines)
    return Block(Rows(row, weight, target, lines, copies), starts, sizes, line_count)


@borrowing_kernel
def _find_moves(branch: Ints, filled: Entries, moves: Ints) -> None:
    """Fill `moves` with each row's new position minus its old one.

    Shared rows take the first places, the same in every branch, and `filled` starts past them.
    """
    left, right, shared = filled[0], filled[-1], 0
    for place in range(len(branch)):
        taken = branch[place]
        if taken == SHARED:
            moves[place] = shared - place
            shared += 1
        elif len(filled) <= 2:
            moves[place] = left + (right - left) * taken - place
            left, right = left + (taken == 0), right + (taken == 1)
        else:
            moves[place] = filled[np.uint32(taken)] - place
            filled[np.uint32(taken)] += 1


@borrowing_kernel
def _copy_rows(
    rows: Rows, branch: Ints, shares: Floats, moves: Ints, starts: Entries, block: Rows
) -> None:
    for place in range(len(branch)):
        taken, new_place = branch[place], place + moves[place]
        row, weight, target = rows.row[place], rows.weight[place], rows.target[place]
        if taken >= 0:
            at = np.uint64(starts[np.uint32(taken)] + new_place)
            block.row[at], block.weight[at], block.target[at] = row, weight, target
        else:
            for each in range(len(shares)):
                if shares[each] > 0:
                    at = np.uint64(starts[each] + new_place)
                    block.row[at], block.target[at] = row, target
                    block.weight[at] = weight * shares[each]


@kernel
def _copy_lines_by_pairs(
    entries: Entries, branch: Ints, shares: Floats, moves: Ints, starts: Entries, out: Entries
) -> None:
    """Each entry is written to two branches, and overwritten in one that does not keep it."""
    keeps = np.empty(2 * len(branch), np.uint8)
    for first in range(0, len(shares), 2):
        has_second = first + 1 < len(shares)
        left, right = starts[first], starts[first + 1] if has_second else len(out) - 1
        left_shares, right_shares = shares[first] > 0, has_second and shares[first + 1] > 0
        for place in range(len(branch)):
            is_shared = branch[place] == SHARED
            keeps[2 * place] = (branch[place] == first) | (is_shared & left_shares)
            keeps[2 * place + 1] = (branch[place] == first + 1) | (is_shared & right_shares)
        for position in range(len(entries)):
            old_place = np.uint32(entries[position])
            moved = entries[position] + moves[old_place]
            on_left, on_right = keeps[2 * old_place], keeps[2 * old_place + 1]
            out[np.uint64(left)] = out[np.uint64(right)] = moved
            left, right = left + on_left, right + on_right


@borrowing_kernel
def _copy_lines_at_once(
    entries: Entries, branch: Ints, shares: Floats, moves: Ints, filled: Entries, out: Entries
) -> None:
    for position in range(len(entries)):
        place = np.uint32(entries[position])
        taken, moved = branch[place], entries[position] + moves[place]
        if taken >= 0:
            out[np.uint64(filled[np.uint32(taken)])] = moved
            filled[np.uint32(taken)] += 1
        else:
            for each in range(len(shares)):
                if shares[each] > 0:
                    out[filled[each]] = moved
                    filled[each] += 1


@borrowing_kernel
def is_too_many(rows: int, once_shared: int, copies: float) -> bool:
    return once_shared > ALWAYS_SHARED_ROWS and copies * once_shared > MAX_COPIES * rows


@kernel
def _sizes(branch: Ints, shares: Floats, copies: float) -> tuple[Entries, int, float]:
    """Return each branch's row count, the number of shared rows, and the new `copies`.

    If sharing would exceed MAX_COPIES, each shared row is assigned to one branch instead.
    """
    count, sizes = len(branch), np.zeros(len(shares), np.int64)
    shared, sharing_branches = 0, 0
    if len(shares) == 2:
        right = 0
        for place in range(count):
            right, shared = right + (branch[place] == 1), shared + (branch[place] == SHARED)
        sizes[0], sizes[1] = count - right - shared, right
    else:
        for taken in branch:
            shared += taken == SHARED
            if taken >= 0:
                sizes[np.uint32(taken)] += 1
    for share in shares:
        sharing_branches += share > 0
    size = count + shared * (sharing_branches - 1)
    if not is_too_many(count, size, copies) or shared == count:
        for taken in range(len(shares)):
            sizes[taken] += shared * (shares[taken] > 0)
        return sizes, shared, copies * size / max(count, 1)
    known, found = np.empty(count, np.int32), 0
    for taken in branch:
        if taken >= 0:
            known[found] = taken
            found += 1
    for place in range(count):
        if branch[place] == SHARED:
            # It follows a row picked by a hash, so branches get their share on average.
            branch[place] = known[place * 2654435761 % found]
            sizes[branch[place]] += 1
    return sizes, 0, copies
