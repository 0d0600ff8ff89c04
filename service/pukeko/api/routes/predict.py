"""The route that predicts.

It reads its own request, because FastAPI's routing and parameters cost more than a prediction.
"""

import asyncio
import json
import re
from functools import partial
from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import from_json
from starlette.routing import Route

from pukeko.api.answering import (
    PredictOptions,
    Predictor,
    PredictRequest,
    Recipient,
    Reply,
    parse_request,
)
from pukeko.api.formats import also
from pukeko.api.middleware.guard import KEY_SCOPE
from pukeko.api.problems import Problem, invalid_request
from pukeko.api.requests import json_limited, new_router
from pukeko.api.service import Running, Service
from pukeko.api.uploads import FILE_CONTENT, Upload, received
from pukeko.io import ReadOptions, read_records_for
from pukeko.io.limits import Limits
from pukeko.io.raw import raw_table
from pukeko.notices import Notice
from pukeko.store.repository import Repository

PATH = "/v1/models/{id}/predict"
# Past these, work leaves the event loop: for a thread, and for another process.
INLINE_SECONDS = 0.002
IN_PROCESS_BYTES = 2**18
WARNINGS_HEADER = "Pukeko-Warnings"
MAX_HEADER_BYTES = 3000

# What curl and browsers call a body unless told otherwise. There the content must decide.
_UNLABELLED = ("", "application/x-www-form-urlencoded", "text/plain")
_OPENS_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[")
_OPENS_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_REPEATABLE = ("keep", "missing")


class PredictQuery(PredictOptions, ReadOptions):
    """How to read a file, and the options that a JSON request would carry in its body."""

    @field_validator("threshold", "costs", mode="before")
    @classmethod
    def _written_as_json(cls, value: object) -> object:
        return from_json(value) if isinstance(value, str) else value


class PredictDatasetRequest(PredictOptions):
    model: str = Field(description="A model's id or alias.")


class Explanation(BaseModel):
    """The other fields depend on the model: the path, the rule, the evidence, the votes."""

    model_config = ConfigDict(extra="allow")

    text: str
    label: str | None = Field(
        default=None, description="The class that it speaks of, which is the class answered."
    )


class Prediction(BaseModel):
    """A classifier gives `label` and `probabilities`; regression gives `value`."""

    label: str | None = None
    probabilities: dict[str, float] | None = None
    value: float | None = None
    explanation: Explanation | None = None
    kept: dict[str, Any] | None = None
    error: Problem | None = Field(default=None, description="In place of an answer.")


class Predictions(BaseModel):
    model: str = Field(description="The id of the model that answered.")
    predictions: list[Prediction] = Field(description="One for each row, in order.")
    warnings: list[Notice]


EXTRA_SCHEMAS: list[type[BaseModel]] = [PredictRequest]


def _query(request: Request) -> PredictQuery | None:
    if not request.scope["query_string"]:
        return None
    given = request.query_params
    values = {name: given.getlist(name) if name in _REPEATABLE else given[name] for name in given}
    try:
        return PredictQuery.model_validate(values)
    except ValidationError as error:
        raise invalid_request(error.errors()) from error


def _query_parameters() -> list[dict[str, Any]]:
    """For OpenAPI. The model's schema types a file's columns, so those options are left out."""
    schemas = PredictQuery.model_json_schema()["properties"]
    for name in ("threshold", "costs"):
        schemas[name] = {"type": "string", "description": f"JSON. {schemas[name]['description']}"}
    return [
        {"name": name, "in": "query", "schema": schema, "description": schema["description"]}
        for name, schema in schemas.items()
        if name not in ("merge_case", "numeric", "nominal", "date", "text")
    ]


router = new_router("predict")
_JSON_BODY = {"application/json": {"schema": {"$ref": "#/components/schemas/PredictRequest"}}}


@router.post(
    PATH.removeprefix(router.prefix),
    response_model=Predictions,
    responses=also("text/csv"),
    openapi_extra={
        "requestBody": {"required": True, "content": _JSON_BODY | FILE_CONTENT},
        "parameters": _query_parameters(),
    },
)
async def predict(request: Request, id: str) -> Response:
    """Answer for each row.

    Send rows as JSON, or a file as for a dataset, with the options in the query. With
    `Accept: text/csv` the answer is CSV, and its warnings are in the header `Pukeko-Warnings`.
    """
    service: Service = request.app.state.service
    query = _query(request)
    predictor = await service.predictors.get(id)
    recipient = _recipient(request)
    label = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    body = None
    if label == "application/json" or (label in _UNLABELLED and _fits_memory(request, service)):
        body = await json_limited(request).body()
    if body is not None and _is_request(body, label):
        reply = await _answer_request(service, predictor, body, query, recipient)
    else:
        async with received(request, body) as upload:
            reading = upload, query or PredictQuery(), service.settings.limits
            reply = await service.chore(partial(_answer_file, predictor.id, *reading, recipient))
    return _response(reply, recipient)


@router.post("/datasets/{id}/predict", response_model=Predictions, responses=also("text/csv"))
async def predict_dataset(
    service: Running, request: Request, id: str, body: PredictDatasetRequest
) -> Response:
    """Answer for each record of a stored dataset, as for its file. Nothing is stored."""
    finished, recipient = service.store.resources.finished, _recipient(request)
    dataset = await asyncio.to_thread(finished, "dataset", id)
    model = await asyncio.to_thread(finished, "model", body.model)
    task = partial(_answer_dataset, model.id, dataset.id, body, service.settings.limits, recipient)
    return _response(await service.chore(task), recipient)


async def _predict_directly(request: Request) -> Response:
    request.scope["route"] = direct_route  # As FastAPI's routes do. The metrics read it.
    return await predict(request, request.path_params["id"])


# This one serves. The route above, which it shadows, is for the OpenAPI document.
direct_route = Route(PATH, _predict_directly, methods=["POST"])


def _fits_memory(request: Request, service: Service) -> bool:
    """A body too long to be a JSON request can still be a file."""
    length = request.headers.get("content-length", "")
    return not length.isdecimal() or int(length) <= service.settings.max_json_bytes


def _is_request(body: bytes, label: str) -> bool:
    """As against a file. A JSON array is a file of records."""
    if label in _UNLABELLED:
        return bool(_OPENS_OBJECT.match(body)) and b'"rows"' in body
    return not _OPENS_ARRAY.match(body)


async def _answer_request(
    service: Service,
    predictor: Predictor,
    body: bytes,
    query: PredictQuery | None,
    recipient: Recipient,
) -> Reply:
    if len(body) > IN_PROCESS_BYTES:
        reading = body, query, service.settings.limits
        return await service.chore(
            partial(_answer_large_request, predictor.id, *reading, recipient)
        )
    parsed = parse_request(body, service.settings, query)
    if not parsed.explain and predictor.seconds_a_row * len(parsed.rows) < INLINE_SECONDS:
        return predictor.answer_records(parsed, recipient)
    return await asyncio.to_thread(predictor.answer_records, parsed, recipient)


def _answer_large_request(
    model_id: str,
    body: bytes,
    query: PredictQuery | None,
    limits: Limits,
    recipient: Recipient,
    repository: Repository,
) -> Reply:
    predictor = Predictor(model_id, repository.model(model_id))
    return predictor.answer_records(parse_request(body, limits, query), recipient)


def _answer_file(
    model_id: str,
    upload: Upload,
    query: PredictQuery,
    limits: Limits,
    recipient: Recipient,
    repository: Repository,
) -> Reply:
    model = repository.model(model_id)
    table = read_records_for(model.schema.features, upload.path, query, limits, upload.filename)
    return Predictor(model_id, model).answer_table(table, query, recipient)


def _answer_dataset(
    model_id: str,
    dataset_id: str,
    options: PredictOptions,
    limits: Limits,
    recipient: Recipient,
    repository: Repository,
) -> Reply:
    table = raw_table(repository.dataset(dataset_id))
    limits.check_predict_rows(len(table))
    return Predictor(model_id, repository.model(model_id)).answer_table(table, options, recipient)


def _recipient(request: Request) -> Recipient:
    before_json = request.headers.get("accept", "").lower().partition("application/json")[0]
    return Recipient("text/csv" in before_json, request.scope.get(KEY_SCOPE) != "predict")


def _response(reply: Reply, recipient: Recipient) -> Response:
    if recipient.wants_csv:
        return Response(reply.body, headers=warnings_header(reply.notices), media_type="text/csv")
    return Response(reply.body, media_type="application/json")


def warnings_header(notices: tuple[Notice, ...]) -> dict[str, str]:
    """As many as a proxy will let through, as JSON in ASCII."""
    warnings = [notice.model_dump(mode="json") for notice in notices[:20]]
    while len(text := json.dumps(warnings).replace("\x7f", "\\u007f")) > MAX_HEADER_BYTES:
        warnings[-1:] = [] if len(warnings) > 1 else [{"code": notices[0].code, "message": "…"}]
    return {WARNINGS_HEADER: text} if warnings else {}
