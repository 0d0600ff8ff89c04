"""Predicting: for JSON rows, a file, a stored dataset or tensors, and as a job that scores."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from pukeko.app.catalogue import Labelled
from pukeko.app.creating import Upload, name_after, submit
from pukeko.app.runtime.context import Context
from pukeko.app.runtime.threads import compute
from pukeko.errors import InvalidInput, NotFound, listed, quoted
from pukeko.io import ReadOptions, read_records_for
from pukeko.io.limits import Limits
from pukeko.io.raw import raw_table
from pukeko.jobs.kinds.score import ScoreJob
from pukeko.jobs.kinds.spec import Submission
from pukeko.jobs.task import Result
from pukeko.metrics.decisions import decision_rule
from pukeko.notices import Notice
from pukeko.resources.datasets import DatasetAnswer, DatasetBrief
from pukeko.resources.models import ModelBrief
from pukeko.resources.repository import Repository
from pukeko.serving.inference import InferenceReply, answer_inference
from pukeko.serving.network_query import Evidence, Posteriors, query
from pukeko.serving.predictor import Decisions, Predicted, PredictOptions, Predictor
from pukeko.serving.replies import as_csv, as_json
from pukeko.store.records import NewResource
from pukeko.validation import Body, from_json_text, parse_json

# Past these, work leaves the event loop: for a thread, and for another process.
INLINE_SECONDS = 0.002
IN_PROCESS_BYTES = 2**18


class PredictRequest(PredictOptions):
    rows: list[dict[str, Any]] = Field(description="Columns match by name; others are ignored.")


class PredictQuery(PredictOptions, ReadOptions):
    """How to read a file, and the options that a JSON request would carry in its body."""

    _parsed = field_validator("threshold", "costs", mode="before")(from_json_text)


class PredictDatasetRequest(PredictOptions):
    model: str = Field(description="A model's id or alias.")


class ScoreRequest(Labelled, Decisions):
    dataset: str


class NetworkQuery(Body):
    evidence: Evidence = Field(default={}, description="{node: value}")
    targets: list[str] | None = Field(
        default=None, description="Default: every node that has no evidence."
    )


class Audience(NamedTuple):
    """shows_rows: the caller may read datasets, so explanations may quote training rows."""

    wants_csv: bool
    shows_rows: bool

    @classmethod
    def of(cls, context: Context, wants_csv: bool) -> "Audience":
        return cls(wants_csv, context.caller.may("read"))


class Reply(NamedTuple):
    body: bytes
    notices: tuple[Notice, ...]


async def predict_json(
    context: Context, predictor: Predictor, body: bytes, query: PredictQuery | None, wants_csv: bool
) -> Reply:
    audience, settings = Audience.of(context, wants_csv), context.service.settings
    if len(body) > IN_PROCESS_BYTES:
        work = partial(_answer_body, body, query, settings.limits, audience)
        return await context.offload(_with_predictor, work, predictor.id)
    request = _parse(body, settings, query)
    if not request.explain and predictor.seconds_per_row * len(request.rows) < INLINE_SECONDS:
        return _answer_request(request, audience, predictor)
    return await compute(_answer_request, request, audience, predictor)


async def predict_file(
    context: Context,
    predictor: Predictor,
    file: Upload,
    query: PredictQuery | None,
    wants_csv: bool,
) -> Reply:
    limits, audience = context.service.settings.limits, Audience.of(context, wants_csv)
    work = partial(_answer_file, file, query or PredictQuery(), limits, audience)
    return await context.offload(_with_predictor, work, predictor.id)


async def predict_dataset(
    context: Context, id: str, request: PredictDatasetRequest, wants_csv: bool
) -> Reply:
    await context.finished(DatasetBrief, id)
    model = await context.finished(ModelBrief, request.model)
    limits, audience = context.service.settings.limits, Audience.of(context, wants_csv)
    return await context.offload(_answer_dataset, model.id, id, request, limits, audience)


async def predict_tensors(
    context: Context, predictor: Predictor, name: str, body: bytes, json_length: int
) -> InferenceReply:
    work = partial(answer_inference, name, body, json_length, context.service.settings.limits)
    if len(body) > IN_PROCESS_BYTES:
        return await context.offload(_with_predictor, work, predictor.id)
    return await compute(work, predictor)


async def find_predictor(context: Context, name: str, version: str | None = None) -> Predictor:
    """Return the predictor for an id or alias. With `version`, that must be the model's id."""
    predictor = await context.service.predictors.get(name)
    if version not in (None, predictor.id):
        raise NotFound(
            "version_not_found",
            f"{quoted(name)} has no version {quoted(version)}. Its version is {predictor.id}.",
        )
    return predictor


async def query_network(context: Context, id: str, request: NetworkQuery) -> Posteriors:
    model = (await find_predictor(context, id)).model
    return await compute(query, model, request.evidence, request.targets)


async def score(context: Context, id: str, request: ScoreRequest) -> DatasetAnswer:
    return await submit(context, DatasetAnswer, partial(_prepare_score, id), request)


def _prepare_score(id: str, request: ScoreRequest, repository: Repository) -> Submission:
    model = repository.finished(ModelBrief, id)
    source = repository.finished(DatasetBrief, request.dataset)
    decision_rule(tuple(model.classes), request.threshold, request.costs)
    asked = request.model_dump(include={"dataset", "threshold", "costs", "strict"})
    job = ScoreJob(model=model.id, row_errors=request.on_error == "row", **asked)
    job.rows = len(job.encoded(repository).x)
    content = DatasetAnswer.content(source=source.id, model=model.id)
    name = request.name or name_after(source.name, "scored")
    return NewResource("dataset", content, name, request.tags, [source.id, model.id]), job


def _parse(body: bytes, limits: Limits, query: PredictOptions | None) -> PredictRequest:
    """The query may give options too; the body has the last word."""
    request = parse_json(PredictRequest, body)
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


def _with_predictor(work: Callable[[Predictor], Result], id: str, repository: Repository) -> Result:
    return work(repository.predictor(id))


def _answer_request(request: PredictRequest, audience: Audience, predictor: Predictor) -> Reply:
    started = time.thread_time()
    predicted = predictor.predict_records(request.rows, request, audience.shows_rows)
    reply = _reply(predictor, predicted, request, audience)
    if request.rows and not request.explain:
        predictor.seconds_per_row = (time.thread_time() - started) / len(request.rows)
    return reply


def _answer_body(
    body: bytes,
    query: PredictQuery | None,
    limits: Limits,
    audience: Audience,
    predictor: Predictor,
) -> Reply:
    return _answer_request(_parse(body, limits, query), audience, predictor)


def _answer_file(
    file: Upload, query: PredictQuery, limits: Limits, audience: Audience, predictor: Predictor
) -> Reply:
    features = predictor.model.schema.features
    table = read_records_for(features, file.path, query, limits, file.filename)
    predicted = predictor.predict_table(table, query, audience.shows_rows)
    return _reply(predictor, predicted, query, audience)


def _answer_dataset(
    model_id: str,
    dataset_id: str,
    options: PredictOptions,
    limits: Limits,
    audience: Audience,
    repository: Repository,
) -> Reply:
    predictor, table = repository.predictor(model_id), raw_table(repository.dataset(dataset_id))
    limits.check_predict_rows(len(table))
    predicted = predictor.predict_table(table, options, audience.shows_rows)
    return _reply(predictor, predicted, options, audience)


def _reply(
    predictor: Predictor, predicted: Predicted, options: PredictOptions, audience: Audience
) -> Reply:
    if audience.wants_csv:
        return Reply(as_csv(predictor.model.schema, predicted, options), predicted.notices)
    return Reply(as_json(predictor, predicted), predicted.notices)
