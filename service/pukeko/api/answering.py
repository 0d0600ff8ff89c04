"""From rows to the body of an answer. Nothing here touches the network or the event loop."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, ValidationError
from pydantic_core import to_json

from pukeko.api.problems import Problem, invalid_request
from pukeko.api.requests import Body, without_mark
from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput, TooLarge, listed, printable, quoted
from pukeko.explain.generic import explanation
from pukeko.io.as_written import kept_columns
from pukeko.io.by_schema import encode_table
from pukeko.io.encoder import Encoded, Encoder, flattened
from pukeko.io.limits import Limits
from pukeko.io.raw import RawTable
from pukeko.io.writers import as_text, write_csv
from pukeko.metrics.decisions import Costs, Thresholds, decision_rule
from pukeko.models import Json, Model
from pukeko.notices import Notice, collect_notices
from pukeko.serving.columns import answer_columns, error_column, side_by_side, text_column
from pukeko.table import Dataset
from pukeko.table.cells.words import match_names

MAX_ROWS_EXPLAINED = 10_000

Errors = Mapping[int, InvalidInput]
# For each column in `keep`, its value in each row.
Kept = Mapping[str, Sequence[Any]]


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


class PredictRequest(PredictOptions):
    rows: list[dict[str, Any]] = Field(description="Columns match by name; others are ignored.")


class Answers(NamedTuple):
    """outputs: as `Model.predict` gives them. chosen: each row's class, or None for regression."""

    outputs: Floats
    chosen: Ints | None
    explanations: list[Json]


class Recipient(NamedTuple):
    """may_read: its key may read datasets, so explanations may show it training rows."""

    wants_csv: bool
    may_read: bool


class Reply(NamedTuple):
    body: bytes
    notices: tuple[Notice, ...]


def parse_request(body: bytes, limits: Limits, query: PredictOptions | None) -> PredictRequest:
    """The query may give options too; the body has the last word."""
    try:
        request = PredictRequest.model_validate_json(without_mark(body))
    except ValidationError as error:
        raise invalid_request(error.errors(include_url=False)) from error
    limits.check_predict_rows(len(request.rows))
    if query is None:
        return request
    if for_files := query.model_fields_set - PredictOptions.model_fields.keys():
        raise InvalidInput(
            "invalid_request",
            f"{listed(sorted(for_files))} in the query is for reading a file, and this body is a "
            "JSON request. For a CSV answer, send the header 'Accept: text/csv'.",
        )
    unsaid = query.model_fields_set - request.model_fields_set
    return request.model_copy(update={name: getattr(query, name) for name in unsaid})


class Predictor:
    def __init__(self, model_id: str, model: Model) -> None:
        self.id = model_id
        self.model = model
        self.encoder = Encoder(model.schema.features)
        # As last measured. It tells the route whether an answer is too slow for the event loop.
        self.seconds_a_row = math.inf

    def answer_records(self, request: PredictRequest, recipient: Recipient) -> Reply:
        started = time.thread_time()
        encoded = self.encoder.encode_records(
            request.rows, strict=request.strict, row_errors=request.on_error == "row"
        )
        kept = _kept(request.rows, request.keep) if request.keep else {}
        reply = self.answer(encoded, kept, request, recipient)
        if request.rows and not request.explain:
            self.seconds_a_row = (time.thread_time() - started) / len(request.rows)
        return reply

    def answer_table(self, table: RawTable, options: PredictOptions, recipient: Recipient) -> Reply:
        features, row_errors = self.model.schema.features, options.on_error == "row"
        encoded = encode_table(features, table, strict=options.strict, row_errors=row_errors)
        return self.answer(encoded, kept_columns(table, options.keep), options, recipient)

    def answer(
        self, encoded: Encoded, kept: Kept, options: PredictOptions, recipient: Recipient
    ) -> Reply:
        with collect_notices() as found:
            answers = self.answers(encoded.x, options, recipient.may_read)
        notices = (*encoded.notices, *found)
        if recipient.wants_csv:
            return Reply(self._csv(answers, encoded.errors, kept, options), notices)
        predictions = self._predictions(answers, encoded.errors, kept)
        body = {"model": self.id, "predictions": predictions, "warnings": notices}
        return Reply(to_json(body, inf_nan_mode="null"), notices)

    def answers(self, x: Floats, options: PredictOptions, shows_rows: bool = False) -> Answers:
        if options.explain and len(x) > MAX_ROWS_EXPLAINED:
            raise TooLarge(
                "too_many_rows",
                f"One call explains at most {MAX_ROWS_EXPLAINED:,} rows. Send them in parts.",
            )
        model, classes = self.model, self.model.schema.classes
        rule = decision_rule(classes, options.threshold, options.costs)
        outputs = model.predict(x) if len(x) else np.empty((0, model.schema.outputs))
        chosen = (rule or model.choose)(outputs) if classes else None
        if not options.explain:
            return Answers(outputs, chosen, [])
        labels = [0] * len(x) if chosen is None else chosen.tolist()
        explanations: list[Json] = [
            dict(explanation(model, row, label, shows_rows))
            for row, label in zip(x, labels, strict=True)
        ]
        if rule and chosen is not None:
            decider = "threshold changes" if options.threshold else "costs change"
            for row in np.flatnonzero(chosen != model.choose(outputs)).tolist():
                answer = printable(classes[chosen[row]])
                explanations[row]["text"] += f" The {decider} the answer to {answer}."
        return Answers(outputs, chosen, explanations)

    def _predictions(self, answers: Answers, errors: Errors, kept: Kept) -> list[Json]:
        outputs, chosen, explanations = answers
        classes = self.model.schema.classes
        predictions: list[Json]
        if chosen is None:
            predictions = [{"value": value} for value in outputs[:, 0].tolist()]
        else:
            predictions = [
                {"label": classes[code], "probabilities": dict(zip(classes, line, strict=True))}
                for code, line in zip(chosen.tolist(), outputs.tolist(), strict=True)
            ]
        for row, why in enumerate(explanations):
            predictions[row]["explanation"] = why
        for row, error in errors.items():
            predictions[row] = {"error": Problem.of(error)}
        if kept:
            for row, prediction in enumerate(predictions):
                prediction["kept"] = {name: values[row] for name, values in kept.items()}
        return predictions

    def _csv(self, answers: Answers, errors: Errors, kept: Kept, options: PredictOptions) -> bytes:
        outputs, chosen, explanations = answers
        added = answer_columns(self.model.schema, outputs, chosen, errors)
        if options.explain:
            texts = ["" if row in errors else why["text"] for row, why in enumerate(explanations)]
            added.append(text_column("explanation", texts))
        if options.on_error == "row":
            added.append(error_column(errors, len(outputs)))
        echoed = [text_column(name, [*map(as_text, values)]) for name, values in kept.items()]
        theirs = Dataset(tuple(column for column, _ in echoed), tuple(cells for _, cells in echoed))
        return b"".join(write_csv(side_by_side(theirs, added)))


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
