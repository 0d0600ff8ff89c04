"""The condition that leads from a node to each of its children."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pukeko.arrays import Floats
from pukeko.models.trees.nodes import AT_MOST, EQUALS, ROUTED, Nodes, children
from pukeko.table import Column, Schema


@dataclass(frozen=True)
class Branch:
    """A nominal cell is among `codes`, or with `negated` is not; a number is in (above, at_most].

    takes_missing: the rows that lack the value all come this way.
    band: for a soft cut, the values between which a row takes this branch only in part.
    """

    column: Column
    codes: tuple[int, ...] = ()
    negated: bool = False
    above: float = -math.inf
    at_most: float = math.inf
    takes_missing: bool = False
    band: tuple[float, float] | None = None

    @property
    def operator(self) -> str:
        if self.column.is_coded:
            if len(self.codes) == 1:
                return "!=" if self.negated else "="
            return "in" if self.codes else "is missing"
        if self.above == math.inf:
            return "is missing"
        if self.above == -math.inf:
            return "is known" if self.at_most == math.inf else "<="
        return ">" if self.at_most == math.inf else "between"

    def cells(self) -> list[float]:
        if self.column.is_coded:
            return list(self.codes)
        return [cell for cell in (self.above, self.at_most) if math.isfinite(cell)]


def branches_of(
    nodes: Nodes, node: int, schema: Schema, bands: Floats | None = None
) -> list[Branch]:
    """One for each child of an inner node. bands: those of a `SoftTree`."""
    column = schema.features[nodes.feature[node]]
    test, offset, threshold = nodes.test[node], nodes.offset[node], float(nodes.threshold[node])
    below = children(nodes, node)
    if test == EQUALS:
        found = [Branch(column, (int(threshold),), negated) for negated in (False, True)]
    elif test == ROUTED:
        groups: list[list[int]] = [[] for _ in below]
        for code, branch in enumerate(nodes.routes[offset : offset + len(column.values)].tolist()):
            groups[branch].append(code)
        found = [Branch(column, tuple(group)) for group in groups]
    else:
        cuts = [threshold] if test == AT_MOST else nodes.cuts[offset:][: len(below) - 1].tolist()
        band = None
        if test == AT_MOST and bands is not None:
            start, middle, end = bands[node].tolist()
            cuts, band = [middle], (start, end)
        ranges = zip([-math.inf, *cuts], [*cuts, math.inf], strict=True)
        found = [Branch(column, above=low, at_most=high, band=band) for low, high in ranges]
    takers = np.flatnonzero(nodes.share[below.start : below.stop])
    if len(takers) == 1:
        found[takers[0]] = replace(found[takers[0]], takes_missing=True)
    return found
