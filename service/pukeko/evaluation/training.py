"""What is kept of a model's training rows, so that it can be judged once they are gone."""

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Floats
from pukeko.evaluation.pitfalls import row_hashes
from pukeko.evaluation.running import prior_of
from pukeko.table import Column, Schema, Table
from pukeko.table.cells.dates import EARLIEST, LATEST
from pukeko.table.folds import choose_share
from pukeko.table.rounding import round_middle, round_range

MAX_SAMPLE_ROWS, MIN_SAMPLE_ROWS, MAX_SAMPLE_CELLS = 400, 20, 20_000
MAX_ROWS_FOR_TYPICAL = 100_000


class TrainingFacts(BaseModel):
    """Plain JSON, with cells coded as in the model's schema."""

    rows: int
    prior: list[float] = Field(description="The class weights, or the mean.")
    typical: list[float | None] = Field(description="Each feature's median or commonest value.")
    sample: list[list[float | None]] = Field(
        default=[], description="Some rows, by their numeric features. An export has none."
    )
    sample_targets: list[float] = []
    ranges: list[tuple[float, float] | None] = Field(
        default=[], description="In place of a sample: roughly where each numeric feature lies."
    )


def training_facts(table: Table) -> TrainingFacts:
    schema, rng = table.schema, np.random.default_rng(0)
    room = MAX_SAMPLE_CELLS // max(len(schema.numeric), 1)
    wanted = np.clip(room, MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS)
    sample = choose_share(table, min(wanted / len(table), 1), rng)
    many = table.x[rng.permutation(len(table))[:MAX_ROWS_FOR_TYPICAL]]
    numbers = np.asarray(table.x[sample])[:, schema.numeric]
    return TrainingFacts(
        rows=len(table),
        prior=prior_of(table).tolist(),
        typical=[_typical(*pair) for pair in zip(schema.features, many.T, strict=True)],
        sample=np.where(np.isfinite(numbers), numbers.astype(object), np.array(None)).tolist(),
        sample_targets=table.y[sample].tolist(),
    )


def without_rows(facts: TrainingFacts, schema: Schema) -> TrainingFacts:
    """Return facts that are safe to export: no sample, and rounded numbers in place of cells.

    An exact median, minimum or maximum would reveal some row's value.
    """
    if not facts.sample:
        return facts
    typical, ranges = list(facts.typical), []
    sample = np.array(facts.sample, dtype=np.float64)
    for feature, cells in zip(schema.numeric, sample.T, strict=True):
        known, middle = cells[~np.isnan(cells)], typical[feature]
        ranges.append(round_range(known) if len(known) else None)
        if middle is not None:
            middle = round_middle(middle, known)
            is_date = schema.features[feature].type == "date"
            typical[feature] = min(max(middle, EARLIEST), LATEST) if is_date else middle
    return TrainingFacts(
        rows=facts.rows,
        prior=facts.prior,
        typical=typical,
        ranges=ranges,
    )


def training_hashes(table: Table) -> bytes:
    """Return an 8-byte hash per row, for detecting a test set's overlap with these rows."""
    return row_hashes(table.x, table.y).astype("<u8").tobytes()


def _typical(column: Column, cells: Floats) -> float | None:
    known = cells[~np.isnan(cells)]
    if not len(known) or column.type == "text":
        return None
    if column.is_coded:
        return float(np.bincount(known.astype(np.intp)).argmax())
    middle = (len(known) - 1) // 2
    return float(np.partition(known, middle)[middle])
