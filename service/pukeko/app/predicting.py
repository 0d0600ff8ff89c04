"""Predicting: for JSON rows, a file, a stored dataset or tensors, and as a job that scores."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from pukeko.app import deciding, views
from pukeko.app.catalogue import Labelled
from pukeko.app.creating import Upload, name_after, submit
from pukeko.app.placing import Worked, explained, in_helper, is_short, placed, produced
from pukeko.app.runtime.context import Context
from pukeko.app.runtime.parcels import Payload, Received, bytes_of
from pukeko.app.runtime.predictors import Served
from pukeko.errors import InvalidInput, NotFound, TooLarge, listed, quoted
from pukeko.io import ReadOptions, read_records_for
from pukeko.io.limits import Limits
from pukeko.io.raw import RawTable, raw_table
from pukeko.jobs.kinds.score import ScoreJob
from pukeko.jobs.kinds.spec import Submission
from pukeko.metrics.decisions import decision_rule
from pukeko.notices import Notice
from pukeko.resources.datasets import DatasetAnswer, DatasetBrief
from pukeko.resources.log.writing import Destination
from pukeko.resources.models import ModelBrief
from pukeko.resources.repository import Repository
from pukeko.serving.inference import as_inference, inference_options, parse_inference
from pukeko.serving.network_query import Evidence, Posteriors, query
from pukeko.serving.predictor import Decisions, Predicted, PredictOptions, Predictor
from pukeko.serving.replies import as_csv, as_json
from pukeko.serving.tensors import InferenceRequest
from pukeko.serving.top_reasons import MAX_REASONS
from pukeko.store.aliases import Alias
from pukeko.store.records import NewResource
from pukeko.validation import Body, from_json_text, parse_json

Reply = tuple[Payload, tuple[Notice, ...]]
_Pieces = Worked[tuple[Notice, ...]]


class PredictRequest(PredictOptions):
    rows: list[dict[str, Any]] = Field(description="Columns match by name; others are ignored.")


class PredictQuery(PredictOptions, ReadOptions):
    """How to read a file, and the options that a JSON request would carry in its body."""

    _parsed = field_validator("threshold", "costs", mode="before")(from_json_text)


class PredictDatasetRequest(PredictOptions):
    model: str = Field(description="A model's id or alias.")


class ScoreRequest(Labelled, Decisions):
    dataset: str
    reasons: int = Field(
        default=0,
        ge=0,
        le=MAX_REASONS,
        description="Add this many of each row's largest contributions, as columns.",
    )


class NetworkQuery(Body):
    evidence: Evidence = Field(default={}, description="{node: value}")
    targets: list[str] | None = Field(
        default=None, description="Default: every node that has no evidence."
    )


class Audience(NamedTuple):
    """shows_rows: the caller may read datasets, so explanations may quote training rows.

    alias: the one that it called, if any.
    """

    wants_csv: bool
    shows_rows: bool
    alias: Alias | None

    @classmethod
    def of(cls, context: Context, wants_csv: bool, alias: Alias | None) -> "Audience":
        return cls(wants_csv, context.caller.may("read"), alias)


async def predict_json(
    context: Context,
    served: Served,
    body: Received,
    query: PredictQuery | None,
    wants_csv: bool,
) -> Reply:
    audience, settings = Audience.of(context, wants_csv, served.alias), context.service.settings
    if isinstance(body, bytes) and is_short(body):
        request = _parse(body, query, settings, served.predictor)
        work = partial(_answer_request, request, audience)
        if request.explain:
            return await explained(context, served, work, len(request.rows))
        return await placed(context, served, work, request.rows, len(request.keep))
    work = partial(_answer_body, body, query, settings.limits, audience)
    return await in_helper(context, served, work)


async def predict_file(
    context: Context,
    served: Served,
    file: Upload,
    query: PredictQuery | None,
    wants_csv: bool,
) -> Reply:
    limits, audience = (
        context.service.settings.limits,
        Audience.of(context, wants_csv, served.alias),
    )
    work = partial(_answer_file, file, query or PredictQuery(), limits, audience)
    return await in_helper(context, served, work)


async def predict_dataset(
    context: Context, id: str, request: PredictDatasetRequest, alias: Alias | None, wants_csv: bool
) -> Reply:
    limits, audience = context.service.settings.limits, Audience.of(context, wants_csv, alias)
    return await produced(context, alias, partial(_answer_dataset, id, request, limits, audience))


async def predict_tensors(
    context: Context, served: Served, name: str, body: Received, json_length: int
) -> tuple[Payload, int | None]:
    """Return the answer, and the length of its JSON if tensors follow that as bytes."""
    settings = context.service.settings
    if isinstance(body, bytes) and is_short(body):
        request = parse_inference(body[:json_length], settings, served.predictor)
        work = partial(_answer_inference, name, request, body[json_length:], served.alias)
        names = {tensor.name for tensor in request.inputs}
        return await placed(context, served, work, [names] * request.inputs[0].shape[0])
    work = partial(_answer_tensors, name, body, json_length, settings.limits, served.alias)
    return await in_helper(context, served, work)


async def find_served(context: Context, name: str, version: str | None = None) -> Served:
    """Return what an id or alias stands for. With `version`, that must be the model's id."""
    served = await context.served(name)
    if version not in (None, model := served.predictor.id):
        raise NotFound(
            "version_not_found",
            f"{quoted(name)} has no version {quoted(version)}. Its version is {model}.",
        )
    return served


async def query_network(context: Context, id: str, request: NetworkQuery) -> Payload:
    model_id = (await find_served(context, id)).predictor.id
    return await views.as_json(context, partial(_query, model_id, request))


def _query(model_id: str, request: NetworkQuery, repository: Repository) -> Posteriors:
    return query(repository.model(model_id), request.evidence, request.targets)


async def score(context: Context, id: str, request: ScoreRequest) -> DatasetAnswer:
    prepare = partial(_prepare_score, id, context.service.settings.max_cells)
    return await submit(context, DatasetAnswer, prepare, request)


def _prepare_score(
    id: str, most_cells: int, request: ScoreRequest, repository: Repository
) -> Submission:
    alias = repository.store.aliases.find(id)
    model = repository.finished(ModelBrief, alias.model if alias else id)
    request, log = (
        deciding.with_rule(request, alias),
        Destination.of(alias) if alias and alias.log else None,
    )
    source = repository.finished(DatasetBrief, request.dataset)
    decision_rule(tuple(model.classes), request.threshold, request.costs)
    asked = request.model_dump(include={"dataset", "threshold", "costs", "strict", "reasons"})
    job = ScoreJob(model=model.id, row_errors=request.on_error == "row", log=log, **asked)
    job.rows, job.ways = source.rows or 0, job.encoded(repository).ways
    added = len(model.classes) + 3 * request.reasons
    if job.rows * added > most_cells:
        raise TooLarge(
            "too_many_rows",
            f"With {added:,} columns of probabilities and reasons, one job scores at most "
            f"{most_cells // added:,} rows (PUKEKO_MAX_CELLS). Score them in parts.",
        )
    content = DatasetAnswer.content(
        source=source.id, model=model.id, alias_version=alias.version if alias else None
    )
    name = request.name or name_after(source.name, "scored")
    return NewResource("dataset", content, name, request.tags, [source.id, model.id]), job


def _parse(
    body: bytes, query: PredictOptions | None, limits: Limits, predictor: Predictor
) -> PredictRequest:
    request = parse_json(PredictRequest, body)
    if query is not None:
        request = _with_query(request, query)
    predictor.check_size(len(request.rows), limits, len(request.keep))
    return request


def _with_query(request: PredictRequest, query: PredictOptions) -> PredictRequest:
    """The query may give options too; the body has the last word."""
    if for_files := query.model_fields_set - PredictOptions.model_fields.keys():
        raise InvalidInput(
            "invalid_request",
            f"{listed(sorted(for_files))} in the query is for reading a file, and this body is a "
            "JSON request. For a CSV answer, send the header 'Accept: text/csv'.",
        )
    unsaid = query.model_fields_set - request.model_fields_set
    return request.model_copy(update={name: getattr(query, name) for name in unsaid})


def _answer_request(request: PredictRequest, audience: Audience, predictor: Predictor) -> _Pieces:
    _, shows_rows, alias = audience
    predicted, entry = deciding.predict_records(predictor, alias, request.rows, request, shows_rows)
    return _reply(predictor, predicted, request, audience), predicted.notices, entry


def _answer_body(
    body: Received,
    query: PredictQuery | None,
    limits: Limits,
    audience: Audience,
    predictor: Predictor,
) -> _Pieces:
    return _answer_request(_parse(bytes_of(body), query, limits, predictor), audience, predictor)


def _answer_tensors(
    name: str,
    body: Received,
    json_length: int,
    limits: Limits,
    alias: Alias | None,
    predictor: Predictor,
) -> Worked[int | None]:
    body = bytes_of(body)
    request = parse_inference(body[:json_length], limits, predictor)
    return _answer_inference(name, request, body[json_length:], alias, predictor)


def _answer_inference(
    name: str, request: InferenceRequest, binary: bytes, alias: Alias | None, predictor: Predictor
) -> Worked[int | None]:
    rows, options = request.rows(binary), inference_options(request)
    predicted, entry = deciding.predict_records(predictor, alias, rows, options, shows_rows=False)
    return *as_inference(name, request, predictor, predicted), entry


def _answer_file(
    file: Upload, query: PredictQuery, limits: Limits, audience: Audience, predictor: Predictor
) -> _Pieces:
    features = predictor.model.schema.features
    table = read_records_for(features, file.path, query, limits, file.filename)
    return _answer_table(table, query, limits, audience, predictor)


def _answer_dataset(
    id: str,
    request: PredictDatasetRequest,
    limits: Limits,
    audience: Audience,
    repository: Repository,
) -> _Pieces:
    repository.finished(DatasetBrief, id)
    model = audience.alias.model if audience.alias else request.model
    predictor = repository.predictor(repository.finished(ModelBrief, model).id)
    return _answer_table(raw_table(repository.dataset(id)), request, limits, audience, predictor)


def _answer_table(
    table: RawTable,
    options: PredictOptions,
    limits: Limits,
    audience: Audience,
    predictor: Predictor,
) -> _Pieces:
    predictor.check_size(len(table), limits, len(options.keep))
    _, shows_rows, alias = audience
    predicted, entry = deciding.predict_table(predictor, alias, table, options, shows_rows)
    return _reply(predictor, predicted, options, audience), predicted.notices, entry


def _reply(
    predictor: Predictor, predicted: Predicted, options: PredictOptions, audience: Audience
) -> Iterable[bytes]:
    if audience.wants_csv:
        return as_csv(predictor.model.schema, predicted, options)
    return as_json(predictor, predicted)
