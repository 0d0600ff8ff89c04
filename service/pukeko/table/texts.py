"""How free text travels with a matrix of floats."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.table.schema import Column

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Texts:
    """The distinct strings of one text column. Its cells are indices into them."""

    strings: Sequence[str]
    _cache: dict[object, Any] = field(default_factory=dict, repr=False)

    def cached(self, function: Callable[[Sequence[str]], Result]) -> Result:
        """Return `function(strings)`, which all folds and batches then share."""
        if function not in self._cache:
            self._cache[function] = function(self.strings)
        result: Result = self._cache[function]
        return result

    def is_cached(self, function: Callable[..., object]) -> bool:
        return function in self._cache


class _WithTexts(np.ndarray[Any, np.dtype[np.float64]]):
    """A matrix whose rows keep their texts when they are sliced, picked or copied."""

    texts: Mapping[int, Texts]

    def __array_finalize__(self, source: Any) -> None:
        self.texts = getattr(source, "texts", {})

    def __array_wrap__(self, result: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """The results of arithmetic are plain numbers."""
        return result[()] if return_scalar else result.view(np.ndarray)

    def __reduce__(self) -> tuple[Any, ...]:
        return with_texts, (np.asarray(self), self.texts)


def with_texts(x: Floats, texts: Mapping[int, Texts]) -> Floats:
    """Return `x` carrying the `Texts` of its text features, by their positions."""
    if not texts:
        return x
    carrier = x.view(_WithTexts)
    carrier.texts = texts
    return carrier


def set_texts_aside(columns: Sequence[Column]) -> tuple[tuple[Column, ...], dict[int, Texts]]:
    """Part the strings of text columns, which go with the rows, from what a model keeps."""
    texts = {at: Texts(own.values) for at, own in enumerate(columns) if own.type == "text"}
    bare = (replace(own, values=()) if own.type == "text" else own for own in columns)
    return tuple(bare), texts


def texts_in(x: Floats) -> Mapping[int, Texts]:
    return getattr(x, "texts", {})


def texts_of(x: Floats, feature: int) -> tuple[Texts, Ints]:
    """Return the texts of a feature, and (rows,) each row's index among them, or -1 for none."""
    codes = np.fmax(np.asarray(x[:, feature]), -1).astype(np.int32)
    # A matrix that was made by hand can only say that a text is missing.
    return texts_in(x)[feature] if codes.max(initial=-1) >= 0 else Texts(()), codes


def with_only_its_texts(x: Floats) -> Floats:
    """Return the rows without the strings of other rows, which would all be cut into terms."""
    cells, kept = np.array(x), {}
    for feature in texts_in(x):
        texts, codes = texts_of(x, feature)
        used, cells[codes >= 0, feature] = np.unique(codes[codes >= 0], return_inverse=True)
        kept[feature] = Texts([texts.strings[code] for code in used.tolist()])
    return with_texts(cells, kept)


def stacked(parts: Sequence[Floats]) -> Floats:
    """Return the rows of several matrices as one, each with its texts."""
    x, texts = np.concatenate([np.asarray(part) for part in parts]), {}
    for feature in {feature for part in parts for feature in texts_in(part)}:
        owns = [texts_of(part, feature)[0].strings for part in parts]
        starts = np.cumsum([0, *map(len, owns)])[:-1]
        x[:, feature] += np.repeat(starts, [len(part) for part in parts])
        texts[feature] = Texts([string for own in owns for string in own])
    return with_texts(x, texts)


def text_lengths(x: Floats, feature: int) -> Floats:
    """Return (rows,) how many characters each text has."""
    texts, codes = texts_of(x, feature)
    return texts.cached(_lengths)[codes]


def comparable_cells(x: Floats, feature: int) -> Floats:
    """Return a feature's cells, with each text as a checksum that is the same in any table."""
    if feature not in texts_in(x):
        return np.asarray(x[:, feature])
    texts, codes = texts_of(x, feature)
    return texts.cached(_checksums)[codes]


def _lengths(strings: Sequence[str]) -> Floats:
    return np.array([*map(len, strings), 0], dtype=np.float64)


def _checksums(strings: Sequence[str]) -> Floats:
    encoded = (string.casefold().encode(errors="replace") for string in strings)
    return np.array([*map(zlib.crc32, encoded), np.nan])
