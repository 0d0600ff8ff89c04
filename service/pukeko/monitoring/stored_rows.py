"""The report for the rows of a stored dataset, as if they had been logged."""

from functools import cache

import numpy as np

from pukeko.arrays import Floats
from pukeko.io.by_schema import read_columns
from pukeko.io.raw import RawTable, Typed, Written
from pukeko.metrics.decisions import Costs, Thresholds
from pukeko.monitoring.answered import Answered, Signature
from pukeko.monitoring.batches import Answers
from pukeko.monitoring.histograms import all_bins
from pukeko.monitoring.reference import Reference
from pukeko.monitoring.report import Report, report_on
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
    options = PredictOptions(threshold=threshold, costs=costs)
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
    report = report_on(
        [Answered(0, predictor.id, signature, costs, schema, reference, times, answers, actual)]
    )
    report.warnings += predicted.notices
    return report


def _outcomes(target: Column, table: RawTable) -> Floats:
    if (read := read_columns([target], table).get(target.name)) is None:
        return np.full(len(table), np.nan)
    table.notices += settle(read.mismatches, {}, strict=False, row_errors=False, place=table.place)
    return read.cells
