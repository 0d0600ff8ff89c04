"""The settings that make the shared grower build C4.5, CART, CHAID or another tree."""

from typing import NamedTuple

from pukeko.learners.trees.impurity import GAIN

# Ways to split on a nominal feature.
MULTIWAY = 0  # a branch for each value
ONE_VALUE = 1  # one value against the rest
SUBSETS = 2  # two sets of values
MERGED = 3  # CHAID's groups of values that are alike
GROUPED = 4  # C5.0's groups of values, by gain ratio

UNLIMITED = 2**31 - 1

# Scores this close are a tie, which the earlier candidate wins, whatever the rounding.
TIE = 1e-9


class Policy(NamedTuple):
    """Settings for growing a tree. Pass floats as floats: other types make numba recompile.

    min_leaf: the weight that at least two branches of a split must get.
    min_split: the weight that a node needs to be split.
    min_gain: the fall in impurity that a split must bring.
    max_p, merge_p: for chi-square, the p-values above which a split is refused and values merge.
    keep_order: two-way splits and merges keep the order of an ordinal feature.
    release_8: C4.5's extra rules for numeric features and for those with many values.
    route_missing: rows that lack the value go whole to the better side, not in part to each.
    """

    criterion: int = GAIN
    nominal: int = MULTIWAY
    min_leaf: float = 1.0
    min_split: float = 0.0
    min_gain: float = 0.0
    max_depth: int = UNLIMITED
    max_p: float = 1.0
    merge_p: float = 1.0
    keep_order: bool = True
    release_8: bool = False
    route_missing: bool = False


def depth_limit(max_depth: int | None) -> int:
    return UNLIMITED if max_depth is None else max_depth
