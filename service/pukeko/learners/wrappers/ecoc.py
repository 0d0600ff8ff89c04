import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from pukeko.arrays import Bools, Ints
from pukeko.errors import InvalidInput, listed
from pukeko.learners.wrappers.multiclass import Decomposition
from pukeko.models.ensembles.output_codes import least_distance
from pukeko.table import Table
from pukeko.table.cells.reader import by_class, find_class
from pukeko.table.prepared import MAX_CLASSES

MAX_BITS = 1000
BITS_PER_DOUBLING = 10
CODES_TRIED = 30
MAX_CLASSES_ENUMERATED = 12

Codeword = Annotated[str, Field(pattern="^[01]+$", max_length=MAX_BITS)]
Codewords = Annotated[dict[str, Codeword], Field(min_length=2, max_length=MAX_CLASSES)]


class Ecoc(Decomposition):
    """Error-correcting output codes: a model for each bit, and the nearest codeword wins.

    After Dietterich and Bakiri (1995). The code is exhaustive where `bits` allows, and otherwise
    the best separated of several random ones.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Ecoc()).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["ecoc"] = "ecoc"
    bits: int | None = Field(
        default=None,
        ge=1,
        le=MAX_BITS,
        description=f"The most bits in a codeword. Default: {BITS_PER_DOUBLING} log2(classes).",
    )
    codewords: Codewords | None = Field(
        default=None,
        description='A code of your own, such as {"a": "110", "b": "011", "c": "101"}.',
    )

    @model_validator(mode="after")
    def _code_is_sound(self) -> Self:
        if self.codewords is None:
            return self
        words = list(self.codewords.values())
        if self.bits is not None:
            raise ValueError("Give 'bits' or 'codewords', not both.")
        if len(set(map(len, words))) > 1 or len(set(words)) < len(words):
            raise ValueError("Codewords must be equally long, and all different.")
        code = _read(words)
        if len(wasted := np.setdiff1d(np.arange(code.shape[1]), _useful_bits(code))):
            raise ValueError(
                f"Bit {wasted[0]} (counted from 0) is the same for all classes, or repeats or "
                "mirrors an earlier bit, so it corrects nothing. Leave it out."
            )
        return self

    def members(self, classes: int) -> int:
        if self.codewords:
            return len(next(iter(self.codewords.values())))
        usual = math.ceil(BITS_PER_DOUBLING * math.log2(classes))
        return min(self.bits or usual, int(2 ** (classes - 1)) - 1)

    def check(self, table: Table) -> None:
        by_class(table.schema.classes, self.codewords or {})
        super().check(table)

    def code_matrix(self, classes: list[str], rng: np.random.Generator) -> Ints:
        if self.codewords:
            words = {find_class(tuple(classes), label): w for label, w in self.codewords.items()}
            if lacking := [label for code, label in enumerate(classes) if code not in words]:
                raise InvalidInput(
                    "bad_codewords", f"'codewords' has none for {listed(lacking)}. Add them."
                )
            # A fold that lacks a class may have no use for some bits.
            code = _read([words[code] for code in range(len(classes))])
            return _signs(code[:, _useful_bits(code)])
        count, bits = len(classes), self.members(len(classes))
        if bits == 2 ** (count - 1) - 1:
            return _signs(_exhaustive(count))
        if 2**bits < count:
            raise InvalidInput(
                "bad_codewords",
                f"{bits} bits cannot tell {count} classes apart. "
                f"Raise 'bits' to {(count - 1).bit_length()} or more.",
            )
        tried = (_signs(_random(count, bits, rng)) for _ in range(CODES_TRIED))
        return max(tried, key=least_distance)


def _exhaustive(classes: int) -> Bools:
    """Every way to split the classes in two, once."""
    splits = np.arange(2 ** (classes - 1) - 1) + 2 ** (classes - 1)
    return _binary(splits, classes).T


def _random(classes: int, bits: int, rng: np.random.Generator) -> Bools:
    """The first bits number the classes, so that codewords differ however few bits there are."""
    numbering = _binary(rng.permutation(classes), (classes - 1).bit_length())
    if classes <= MAX_CLASSES_ENUMERATED:
        others = rng.permutation(_exhaustive(classes), axis=1)
    else:
        halves = np.tile(np.arange(classes)[:, np.newaxis] % 2 == 0, 4 * bits)
        others = rng.permuted(halves, axis=0)
    code = np.hstack([numbering, others])
    return code[:, _useful_bits(code)[:bits]]


def _useful_bits(code: Bools) -> list[int]:
    """Return the bits that are not constant, nor a copy or complement of an earlier bit."""
    splits = np.packbits(code != code[0], axis=0).T
    first: dict[bytes, int] = {}
    for bit in np.flatnonzero(splits.any(axis=1)).tolist():
        first.setdefault(splits[bit].tobytes(), bit)
    return list(first.values())


def _binary(numbers: NDArray[np.integer[Any]], digits: int) -> Bools:
    return (numbers[:, np.newaxis] >> np.arange(digits)[::-1] & 1).astype(np.bool_)


def _read(words: list[str]) -> Bools:
    return np.array([[digit == "1" for digit in word] for word in words])


def _signs(code: Bools) -> Ints:
    return np.ascontiguousarray(np.where(code, 1, -1), dtype=np.int32)
