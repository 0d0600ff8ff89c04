"""Each row's strongest contributions, as columns to put beside its answer."""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.explain import Explainer
from pukeko.explain.explainer import leading_words
from pukeko.explain.records import Finding
from pukeko.io.writers import as_text

MAX_REASONS = 10


class TopReasons(NamedTuple):
    """One row's. reasons: for each the column, the row's value in it, and its contribution."""

    scale: str
    sampling_error: float
    reasons: list[tuple[str, str, float]]


NO_REASONS = TopReasons("", np.nan, [])


def top_reasons(explainer: Explainer, x: Floats, labels: Ints, most: int) -> list[TopReasons]:
    """Return the first `most` of the contributions that each row's explanation has."""
    pairs = zip(x, labels.tolist(), strict=True)
    return [
        TopReasons(found["scale"], found["sampling_error"], [*map(_reason, found["contributions"])])
        for found in (explainer.contributions(row, label, most) for row, label in pairs)
    ]


def _reason(finding: Finding) -> tuple[str, str, float]:
    """A text is in the row already, so the words that mattered stand in for it."""
    value = ", ".join(leading_words(finding)) or as_text(finding["value"])
    return finding["feature"], value, finding["contribution"]


def reason_cells(rows: list[TopReasons], most: int) -> dict[str, list[str] | Floats]:
    """Return the columns by name. They are empty where a row has fewer reasons."""
    columns: dict[str, list[str] | Floats] = {}
    for place in range(most):
        own = [row.reasons[place] if place < len(row.reasons) else ("", "", np.nan) for row in rows]
        name = f"reason_{place + 1}"
        columns[name] = [feature for feature, _, _ in own]
        columns[f"{name}_value"] = [value for _, value, _ in own]
        columns[f"{name}_contribution"] = np.array([amount for _, _, amount in own], np.float64)
    columns["reason_scale"] = [row.scale for row in rows]
    columns["reason_sampling_error"] = np.array([row.sampling_error for row in rows], np.float64)
    return columns
