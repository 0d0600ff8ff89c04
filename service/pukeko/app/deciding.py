"""Predicting as an alias says: by its decision rule, and with an entry for its log."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pukeko.io.raw import RawTable
from pukeko.monitoring.entries import Entry, enter, rows_of
from pukeko.serving.predictor import Decisions, Predicted, PredictOptions, Predictor
from pukeko.store.aliases import Alias

Options = TypeVar("Options", bound=Decisions)


def with_rule(options: Options, alias: Alias | None) -> Options:
    """A call's own threshold or costs replace the alias's, whichever of the two it has."""
    if alias is None or options.threshold is not None or options.costs is not None:
        return options
    if alias.threshold is None and alias.costs is None:
        return options
    return options.model_copy(update={"threshold": alias.threshold, "costs": alias.costs})


def predict_records(
    predictor: Predictor,
    alias: Alias | None,
    rows: Sequence[Mapping[str, Any]],
    options: PredictOptions,
    shows_rows: bool,
) -> tuple[Predicted, Entry | None]:
    predicted = predictor.predict_records(rows, with_rule(options, alias), shows_rows)
    if alias is None:
        return predicted, None
    predicted = predicted._replace(alias_version=alias.version)
    return enter(predicted, rows, alias.key) if alias.log else (predicted, None)


def predict_table(
    predictor: Predictor,
    alias: Alias | None,
    table: RawTable,
    options: PredictOptions,
    shows_rows: bool,
) -> tuple[Predicted, Entry | None]:
    predicted = predictor.predict_table(table, with_rule(options, alias), shows_rows)
    predicted = predicted._replace(alias_version=alias.version if alias else None)
    if alias is None or not alias.log:
        return predicted, None
    return enter(predicted, rows_of(table), alias.key, table.is_data)
