"""The results that enter a comparison, and whether they can be set side by side."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pukeko.errors import InvalidInput, printable, quoted
from pukeko.evaluation.held_out import HeldOut

MAX_ENTRIES = 20

_USE_A_DATASET = "Compare models with 'dataset', which first tests them all on the same rows."
_SAME_TARGET = "Compare only those that predict the same."
_SAME_WEIGHTS = "Compare only those with the same weights, or test on a dataset that has none."


def parts_of(size: Mapping[str, int]) -> float:
    """Return a model's complexity for a reader: the largest of its counts (nodes, rules...)."""
    return max((n for unit, n in size.items() if unit != "bytes"), default=math.inf)


@dataclass(frozen=True, eq=False)
class Entry:
    """size: the model's own counts, and `bytes`; empty where there is no model.

    title: the name that the user gave it.
    """

    id: str
    held: HeldOut
    fit_seconds: float | None = None
    size: Mapping[str, int] = field(default_factory=dict)
    algorithm: str | None = None
    title: str | None = None

    @property
    def name(self) -> str:
        known_as = self.title or self.algorithm
        return f"{printable(known_as)} ({self.id})" if known_as else self.id

    @property
    def parts(self) -> float:
        return parts_of(self.size)

    @property
    def size_in_words(self) -> str:
        unit = next(unit for unit, n in self.size.items() if unit != "bytes" and n == self.parts)
        return f"{unit.replace('_', ' ')}: {self.size[unit]:,}"


def require_comparable(entries: Sequence[Entry]) -> None:
    if not 2 <= len({entry.id for entry in entries}) == len(entries) <= MAX_ENTRIES:
        raise InvalidInput(
            "bad_comparison", f"Name from 2 to {MAX_ENTRIES} different results, each once."
        )
    first = entries[0]
    for other in entries[1:]:
        if reason := _why_not_alike(first.held, other.held):
            raise InvalidInput("not_comparable", f"{first.name} and {other.name} {reason}")


def _why_not_alike(a: HeldOut, b: HeldOut) -> str | None:
    """The reason, and the way out."""
    if (a.target, a.task) != (b.target, b.task):
        return (
            f"predict different targets: {quoted(a.target)} by {a.task}, and "
            f"{quoted(b.target)} by {b.task}. {_SAME_TARGET}"
        )
    if not np.array_equal(a.distinct_rows, b.distinct_rows):
        return f"were tested on different rows. {_USE_A_DATASET}"
    # Two models may code the same labels differently.
    known = {label: code for code, label in enumerate(a.classes)}
    recoded = np.array([known.get(label, -1) for label in b.classes])
    actual, weight = np.zeros((2, a.distinct_rows[-1] + 1))
    actual[a.row], weight[a.row] = a.actual, a.weight
    if not np.array_equal(actual[b.row], recoded[b.codes] if b.classes else b.actual):
        return f"were tested on different rows. {_USE_A_DATASET}"
    if not np.array_equal(weight[b.row], b.weight):
        return f"weigh their test rows differently. {_SAME_WEIGHTS}"
    for method, how in (("training_set", "its training rows"), ("bootstrap", "the bootstrap")):
        if (a.method == method) != (b.method == method):
            return (
                f"cannot be set side by side, as only one was estimated by {how}. {_USE_A_DATASET}"
            )
    return None
