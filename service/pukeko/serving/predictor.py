"""The one predictor. JSON, files, `score`, `/v2` and evaluation all get their answers here."""

import math
import time
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput, TooLarge, printable, quoted
from pukeko.explain import Explainer, Explanation
from pukeko.io.as_written import kept_columns
from pukeko.io.by_schema import encode_table
from pukeko.io.encoder import Encoded, Encoder, flattened
from pukeko.io.limits import Limits
from pukeko.io.raw import RawTable
from pukeko.metrics.decisions import Costs, Thresholds, decision_rule
from pukeko.models import Model
from pukeko.notices import Notice, collect_notices
from pukeko.serving.ranges import TrainingRanges
from pukeko.table.cells.words import match_names
from pukeko.table.lazy import row_groups
from pukeko.validation import Body

MAX_ROWS_EXPLAINED = 10_000
# A call that would explain for longer than the first is refused, once the second shows its pace.
MAX_SECONDS_EXPLAINING, SECONDS_TO_FIND_PACE = 600, 10


class Decisions(Body):
    threshold: Thresholds | None = Field(
        default=None, description="{class: p}: say that class when its probability is at least p."
    )
    costs: Costs | None = Field(
        default=None,
        description="{actual: {predicted: cost}}: say the class of least expected cost.",
    )
    strict: bool = Field(
        default=False, description="Refuse an absent column or an unseen category."
    )
    on_error: Literal["fail", "row"] = Field(
        default="fail", description="With `row`, a bad row gets an `error` and the rest answers."
    )


class PredictOptions(Decisions):
    explain: bool = Field(default=False, description="Say why each row gets its answer.")
    keep: tuple[str, ...] = Field(default=(), description="Columns, such as an id, to echo.")


DEFAULT_OPTIONS = PredictOptions()


class Predicted(NamedTuple):
    """A model's answers for some rows.

    outputs: (rows, outputs) as `Model.predict` gives them.
    labels: (rows,) the class answered; 0 for regression.
    errors: by row, why it was refused. Its other entries then mean nothing.
    kept: for each column in `keep`, its value in each row.
    x: the rows as the model read them.
    ids: if the rows are logged, each one's id, or nothing for a row that is left out.
    alias_version: the version of the alias that was called, if one was.
    """

    outputs: Floats
    labels: Ints
    notices: tuple[Notice, ...] = ()
    explanations: Sequence[Explanation] = ()
    errors: Mapping[int, InvalidInput] = {}
    kept: Mapping[str, Sequence[Any]] = {}
    x: Floats = np.empty((0, 0))
    ids: Sequence[str] | None = None
    alias_version: int | None = None


class Predictor:
    """Reads rows as a model's columns, predicts, decides and explains. Threads may share one.

    `shows_rows` says that the caller may read datasets, so explanations may quote training rows.
    """

    def __init__(
        self, model: Model, model_id: str = "", ranges: TrainingRanges | None = None
    ) -> None:
        self.model = model
        self.id = model_id
        self._ranges = ranges
        # As last measured. It tells a server whether a call is too slow for its event loop.
        self.seconds_per_row = math.inf
        self.slow_calls = 0
        self.seemed_slow = False
        self.cells_per_row = len(model.schema.features) + model.schema.outputs

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.model.schema.features)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.model)

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(feature.name for feature in self.model.schema.features)

    def absent_cells(self, rows: Sequence[Collection[str]]) -> int:
        """Count the features that rows with these names do not give under their exact names."""
        return sum(len(self._names.difference(row)) for row in rows)

    def check_size(self, rows: int, limits: Limits, kept: int = 0) -> None:
        """Refuse a call past the limits. A short request can ask for a great deal."""
        limits.check_predict_rows(rows)
        schema = self.model.schema
        if rows * schema.outputs > limits.max_predict_cells:
            raise TooLarge(
                "too_many_rows",
                f"With {schema.outputs:,} numbers in each answer, one call predicts at most "
                f"{limits.max_predict_cells // schema.outputs:,} rows (PUKEKO_MAX_PREDICT_CELLS). "
                "Send them in parts, or upload them as a dataset and score that.",
            )
        if kept > limits.max_columns or rows * kept > limits.max_cells:
            raise TooLarge(
                "limit_exceeded",
                f"'keep' names {kept:,} columns of {rows:,} rows, which is more than a file may "
                "hold (PUKEKO_MAX_COLUMNS and PUKEKO_MAX_CELLS). Name fewer.",
            )

    def predict_records(
        self, rows: Sequence[Mapping[str, Any]], options: PredictOptions, shows_rows: bool = False
    ) -> Predicted:
        row_errors = options.on_error == "row"
        encoded = self._encoder.encode_records(rows, strict=options.strict, row_errors=row_errors)
        kept = _kept(rows, options.keep) if options.keep else {}
        return self._predict_encoded(self._checked(encoded), kept, options, shows_rows)

    def predict_table(
        self, table: RawTable, options: PredictOptions, shows_rows: bool
    ) -> Predicted:
        encoded, kept = self.encode_table(table, options), kept_columns(table, options.keep)
        return self._predict_encoded(encoded, kept, options, shows_rows)

    def encode_table(self, table: RawTable, options: Decisions, lazily: bool = False) -> Encoded:
        features, row_errors = self.model.schema.features, options.on_error == "row"
        encoded = encode_table(
            features, table, strict=options.strict, row_errors=row_errors, lazily=lazily
        )
        return self._checked(encoded)

    def _checked(self, encoded: Encoded) -> Encoded:
        far = self._ranges.notices(encoded.x) if self._ranges else ()
        return encoded._replace(notices=encoded.notices + far) if far else encoded

    def predict(
        self, x: Floats, options: PredictOptions = DEFAULT_OPTIONS, shows_rows: bool = False
    ) -> Predicted:
        """Answer for (rows, features) that are already coded by the model's schema."""
        if options.explain and len(x) > MAX_ROWS_EXPLAINED:
            raise TooLarge(
                "too_many_rows",
                f"One call explains at most {MAX_ROWS_EXPLAINED:,} rows. Send them in parts.",
            )
        model, classes = self.model, self.model.schema.classes
        rule = decision_rule(classes, options.threshold, options.costs)
        with collect_notices() as notices:
            outputs = model.predict(x) if len(x) else np.empty((0, model.schema.outputs))
            labels = (rule or model.choose)(outputs) if classes else np.zeros(len(x), np.int32)
            if not options.explain:
                return Predicted(outputs, labels, tuple(notices))
            explanations = self._explanations(x, labels, shows_rows)
        decider = "threshold changes" if options.threshold else "costs change"
        for row in np.flatnonzero(labels != model.choose(outputs)).tolist() if rule else ():
            answer = printable(classes[labels[row]])
            explanations[row]["text"] += f" The {decider} the answer to {answer}."
        return Predicted(outputs, labels, tuple(notices), explanations)

    def _explanations(self, x: Floats, labels: Ints, shows_rows: bool) -> list[Explanation]:
        explanations, started = [], time.thread_time()
        for row, label in zip(x, labels.tolist(), strict=True):
            explanations.append(self.explainer.explain(row, label, shows_rows))
            spent = time.thread_time() - started
            if spent > SECONDS_TO_FIND_PACE:
                most = max(int(MAX_SECONDS_EXPLAINING * len(explanations) / spent), 1)
                if len(x) > most:
                    raise TooLarge(
                        "too_many_rows",
                        f"One call has time to explain about {most:,} rows of this model. Send "
                        "them in parts, or upload them as a dataset and score it with 'reasons'.",
                    )
        return explanations

    def _predict_encoded(
        self,
        encoded: Encoded,
        kept: Mapping[str, Sequence[Any]],
        options: PredictOptions,
        shows_rows: bool,
    ) -> Predicted:
        outputs, labels, notices, explanations = self.predict(encoded.x, options, shows_rows)[:4]
        notices = encoded.notices + notices
        return Predicted(outputs, labels, notices, explanations, encoded.errors, kept, encoded.x)


def predict_finite(model: Model, x: Floats) -> tuple[Floats, Ints]:
    """Return the outputs and labels that are to be measured, refusing any that is not a number."""
    predictor = Predictor(model)
    parts = [predictor.predict(x[rows]) for rows in row_groups(len(x)) or [slice(0)]]
    outputs = np.concatenate([part.outputs for part in parts])
    return require_finite(outputs), np.concatenate([part.labels for part in parts])


def require_finite(outputs: Floats) -> Floats:
    if not np.isfinite(outputs).all():
        raise InvalidInput(
            "undefined_prediction",
            "The model's answer for some rows is not a number, so it cannot be measured. "
            "Look for extreme values in the data, or choose milder parameters.",
        )
    return outputs


def _kept(rows: Sequence[Mapping[str, Any]], names: tuple[str, ...]) -> dict[str, list[Any]]:
    kept: dict[str, list[Any]] = {name: [] for name in names}
    found: set[str] = set()
    for row in rows:
        matches = {name: name for name in kept if name in row}
        if len(matches) < len(kept):
            row = dict(flattened(row)) | dict(row)
            matches = match_names(kept, row)
        found.update(matches)
        for name, values in kept.items():
            values.append(row[matches[name]] if name in matches else None)
    if rows and (absent := [name for name in names if name not in found]):
        raise InvalidInput(
            "unknown_column", f"'keep' names {quoted(absent[0])}, and no row has that column."
        )
    return kept
