"""The rows inside a graph, and reading its inputs into them as the model reads cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats
from pukeko.export.onnx.tensors import (
    Tensor,
    apply,
    concat,
    constant,
    graph_input,
    looked_up,
    side_by_side,
    where,
)
from pukeko.export.refusals import CannotHold
from pukeko.export.spellings import UNSEEN, exact_codes, has_outer_spaces, loose_codes
from pukeko.table import Column
from pukeko.table.cells.reader import CellReader


class Feature(NamedTuple):
    """The column at `place` in a (rows, columns) block. NaN is missing.

    codes: (rows,) for an input of categories, with `BLANK` and `UNSEEN` where its cell is NaN.
    """

    block: Tensor
    place: int
    codes: Tensor | None = None


@dataclass(frozen=True)
class Rows:
    """A feature that a graph cannot compute is refused only once something needs it."""

    count: Tensor
    features: Sequence[Feature | CannotHold]

    @classmethod
    def of(cls, block: Tensor, width: int) -> "Rows":
        return cls(block.length(), [Feature(block, place) for place in range(width)])

    def feature(self, position: int) -> Feature:
        if isinstance(found := self.features[position], CannotHold):
            raise found
        return found

    def vector(self, position: int) -> Tensor:
        block, place, _ = self.feature(position)
        return block.take(place, axis=1)

    def matrix(self, positions: Iterable[int] | None = None) -> Tensor:
        """Return (rows, positions) the cells of some features, by default of all."""
        chosen = [*map(self.feature, range(len(self.features)) if positions is None else positions)]
        blocks: dict[Tensor, list[int]] = {}
        for at, feature in enumerate(chosen):
            blocks.setdefault(feature.block, []).append(at)
        if not blocks:
            return self.repeated(np.empty(0))
        parts = (
            block.take(np.array([chosen[at].place for at in own]), axis=1)
            for block, own in blocks.items()
        )
        order = np.argsort(np.concatenate([*blocks.values()]))
        joined = concat(parts, axis=1)
        return joined if (np.diff(order) > 0).all() else joined.take(order, axis=1)

    def repeated(self, line: Floats) -> Tensor:
        return constant(line).expand(self.count, len(line))


def read_inputs(columns: Sequence[Column]) -> tuple[list[Tensor], Rows]:
    """Return an input for each column, and the rows that they make."""
    inputs = [graph_input(own.name, object if own.is_coded else float) for own in columns]
    codes = {at: _codes(own, inputs[at]) for at, own in enumerate(columns) if own.values}
    numbers = {
        at: _without_markers(own, inputs[at]) for at, own in enumerate(columns) if not own.is_coded
    }
    features: list[Feature | CannotHold] = [CannotHold("text")] * len(columns)
    if codes:
        block = side_by_side(codes.values()).astype(float)
        block = where(block < 0, np.nan, block)
        for place, at in enumerate(codes):
            features[at] = Feature(block, place, codes[at])
    if numbers:
        block = side_by_side(numbers.values())
        block = where(apply("IsInf", block, dtype=bool), np.nan, block)
        for place, at in enumerate(numbers):
            features[at] = Feature(block, place)
    return inputs, Rows(inputs[0].length(), features)


def _without_markers(column: Column, numbers: Tensor) -> Tensor:
    for marker in sorted(CellReader(column).missing_values) if column.reading.missing else ():
        numbers = where(numbers.equals(marker), np.nan, numbers)
    return numbers


def _codes(column: Column, words: Tensor) -> Tensor:
    def codes_in(table: dict[str, int], keys: Tensor) -> Tensor:
        return looked_up(keys, np.array([*table], object), np.array([*table.values()]), UNSEEN)

    # Neither operator takes a tensor that has no word, so one is added.
    padded = concat([words, constant(["x"], object)])
    trimmed = apply("StringSplit", padded, maxsplit=0).reshape(-1)
    # The default locale is one that few systems have.
    lowered = apply(
        "StringNormalizer", trimmed, case_change_action="LOWER", is_case_sensitive=1, locale="C"
    )
    exact = codes_in(exact_codes(column), padded if has_outer_spaces(column) else trimmed)
    loose = codes_in(loose_codes(column, endings=("", ".", ".0")), lowered)
    return where(exact.equals(UNSEEN), loose, exact).slice(0, -1)
