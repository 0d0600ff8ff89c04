"""The report for the rows of a stored dataset, as if they had been logged."""

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput
from pukeko.io.by_schema import read_columns
from pukeko.io.raw import RawTable, Typed, Written
from pukeko.metrics.decisions import Costs, Thresholds
from pukeko.monitoring.answered import Answered, Signature
from pukeko.monitoring.batches import Answers
from pukeko.monitoring.histograms import all_bins
from pukeko.monitoring.reference import Reference
from pukeko.monitoring.report import Report, report_on
from pukeko.notices import MAX_ROWS_LISTED, Notice
from pukeko.serving.predictor import PredictOptions, Predictor
from pukeko.table import Column
from pukeko.table.cells.mismatches import settle
from pukeko.table.cells.words import match_names


def report_on_table(
    predictor: Predictor,
    reference: Reference,
    table: RawTable,
    threshold: Thresholds | None,
    costs: Costs | None,
) -> Report:
    """If the table has the target, that is taken for the outcomes."""
    schema, actual = predictor.model.schema, _outcomes(predictor.model.schema.target, table)
    options = PredictOptions(threshold=threshold, costs=costs, on_error="row")
    predicted = predictor.predict_table(table, options, shows_rows=False)
    columns = {column.name: column for column in table.columns}
    names = match_names((feature.name for feature in schema.features), columns)

    @cache
    def written(feature: int) -> Written:
        column = columns[names[schema.features[feature].name]]
        return column.written() if isinstance(column, Typed) else column

    bins = all_bins(reference.histograms, predicted.x, lambda row, at: written(at).cell(row))
    answers, times = (
        Answers(predicted.labels, predicted.outputs, bins),
        np.zeros(len(table), np.int64),
    )
    signature = Signature.of(schema)
    part = Answered(0, predictor.id, signature, costs, schema, reference, times, answers, actual)
    report = report_on([part.take(np.delete(np.arange(len(table)), [*predicted.errors]))])
    report.warnings += [*predicted.notices, *_left_out(predicted.errors, len(table))]
    return report


def _left_out(errors: Mapping[int, InvalidInput], total: int) -> Iterator[Notice]:
    """A log holds no row that was refused, so nor does this report."""
    if not (rows := sorted(errors)):
        return
    if len(rows) == total:
        raise errors[0]
    message = (
        f"{len(rows):,} of {total:,} rows could not be read, and were left out. {errors[rows[0]]}"
    )
    yield Notice(code="rows_refused", message=message, rows=tuple(rows[:MAX_ROWS_LISTED]))


def _outcomes(target: Column, table: RawTable) -> Floats:
    if (read := read_columns([target], table).get(target.name)) is None:
        return np.full(len(table), np.nan)
    table.notices += settle(read.mismatches, {}, strict=False, row_errors=False, place=table.place)
    return read.cells
