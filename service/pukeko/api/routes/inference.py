"""The Open Inference Protocol, version 2, over REST.

A model's name is its id or an alias, and its one version is its id.
"""

import asyncio
import json
from functools import partial
from typing import Any, Literal, NamedTuple

from fastapi import Request, Response
from pydantic import Field, ValidationError
from pydantic_core import to_json

from pukeko.api.answering import PredictOptions, Predictor
from pukeko.api.formats import also
from pukeko.api.problems import invalid_request
from pukeko.api.requests import json_limited, new_router, without_mark
from pukeko.api.resources import Answer
from pukeko.api.routes import operation
from pukeko.api.routes.predict import IN_PROCESS_BYTES
from pukeko.api.service import Running, Service
from pukeko.api.tensors import (
    InferenceParameters,
    InferenceRequest,
    InferenceResponse,
    OutputTensor,
    TensorMetadata,
    as_bytes,
)
from pukeko.errors import InvalidInput, NotFound, quoted, suggestion
from pukeko.io.limits import Limits
from pukeko.notices import Notice, collect_notices
from pukeko.store.repository import Repository
from pukeko.table import Schema

JSON_LENGTH_HEADER = "Inference-Header-Content-Length"

router = new_router("inference", prefix="/v2")


class ServerMetadata(Answer):
    name: str = "pukeko"
    version: str = operation.Health().version
    extensions: list[str] = ["binary_tensor_data"]


class ServerLive(Answer):
    live: Literal[True] = True


class ServerReady(ServerLive):
    ready: Literal[True] = True


class ModelReady(Answer):
    name: str
    ready: Literal[True] = True


class ModelMetadata(Answer):
    name: str
    versions: list[str] = Field(description="The id of the model that the name stands for.")
    platform: str = "pukeko"
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class _Reply(NamedTuple):
    """binary: the tensors that follow the JSON, or None if none was asked for as bytes."""

    json: bytes
    binary: bytes | None


_INFERS: dict[str, Any] = {
    "response_model": InferenceResponse,
    "responses": also("application/octet-stream"),
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {
                "application/json": {"schema": {"$ref": "#/components/schemas/InferenceRequest"}}
            },
        }
    },
}


@router.get("/", include_in_schema=False)
@router.get("")
async def get_server_metadata() -> ServerMetadata:
    """The server's name and version, and the extensions that it has."""
    return ServerMetadata()


@router.get("/health/live")
async def get_server_live() -> ServerLive:
    """As /health."""
    return ServerLive()


@router.get("/health/ready")
def get_server_ready(service: Running) -> ServerReady:
    """As /ready."""
    operation.ready(service)
    return ServerReady()


@router.get("/models/{id}", response_model_exclude_none=True)
async def get_model_metadata(service: Running, id: str) -> ModelMetadata:
    """Its tensors. Numbers are FP64; categories and dates are BYTES."""
    return _metadata(id, await service.predictors.get(id))


@router.get("/models/{id}/versions/{version}", response_model_exclude_none=True)
async def get_version_metadata(service: Running, id: str, version: str) -> ModelMetadata:
    """Its tensors, if the name stands for the model whose id is `version`."""
    return _metadata(id, await _version(service, id, version))


@router.get("/models/{id}/ready")
async def get_model_ready(service: Running, id: str) -> ModelReady:
    """It is loaded, and can answer; otherwise 404 or 409."""
    await service.predictors.get(id)
    return ModelReady(name=id)


@router.get("/models/{id}/versions/{version}/ready")
async def get_version_ready(service: Running, id: str, version: str) -> ModelReady:
    """The name stands for the model whose id is `version`, and it can answer."""
    await _version(service, id, version)
    return ModelReady(name=id)


@router.post("/models/{id}/infer", **_INFERS)
async def infer(service: Running, request: Request, id: str) -> Response:
    """A tensor for each column in; `label` and `probabilities` out, or for regression `value`."""
    return await _infer(service, request, id, await service.predictors.get(id))


@router.post("/models/{id}/versions/{version}/infer", **_INFERS)
async def infer_version(service: Running, request: Request, id: str, version: str) -> Response:
    """As `infer`, but a 404 once an alias has moved from the model whose id is `version`."""
    return await _infer(service, request, id, await _version(service, id, version))


async def _version(service: Service, name: str, version: str) -> Predictor:
    predictor = await service.predictors.get(name)
    if version != predictor.id:
        raise NotFound(
            "version_not_found",
            f"{quoted(name)} has no version {quoted(version)}. Its version is {predictor.id}.",
        )
    return predictor


def _metadata(name: str, predictor: Predictor) -> ModelMetadata:
    schema = predictor.model.schema
    inputs = [
        TensorMetadata(name=f.name, datatype="FP64" if f.type == "numeric" else "BYTES", shape=[-1])
        for f in schema.features
    ]
    outputs = _outputs(schema, rows=-1)
    return ModelMetadata(name=name, versions=[predictor.id], inputs=inputs, outputs=list(outputs))


def _outputs(schema: Schema, rows: int) -> list[OutputTensor]:
    if not schema.classes:
        return [OutputTensor(name="value", datatype="FP64", shape=[rows])]
    return [
        OutputTensor(name="label", datatype="BYTES", shape=[rows]),
        OutputTensor(
            name="probabilities",
            datatype="FP64",
            shape=[rows, len(schema.classes)],
            parameters={"classes": json.dumps(schema.classes)},
        ),
    ]


async def _infer(service: Service, request: Request, name: str, predictor: Predictor) -> Response:
    if request.headers.get("content-encoding", "identity") != "identity":
        raise InvalidInput("invalid_request", "The body is compressed. Send it as it is.")
    body = await json_limited(request).body()
    length = request.headers.get(JSON_LENGTH_HEADER, str(len(body)))
    if not (length.isdecimal() and len(length) < 20 and int(length) <= len(body)):
        raise InvalidInput(
            "invalid_request",
            f"{JSON_LENGTH_HEADER} must be the number of bytes of JSON at the start of the body.",
        )
    asked = name, body, int(length), service.settings.limits
    if len(body) > IN_PROCESS_BYTES:
        reply = await service.chore(partial(_answer_apart, predictor.id, asked))
    else:
        reply = await asyncio.to_thread(_answer, predictor, *asked)
    if reply.binary is None:
        return Response(reply.json, media_type="application/json")
    headers = {JSON_LENGTH_HEADER: str(len(reply.json))}
    return Response(reply.json + reply.binary, 200, headers, "application/octet-stream")


def _answer_apart(
    model_id: str, asked: tuple[str, bytes, int, Limits], repository: Repository
) -> _Reply:
    return _answer(Predictor(model_id, repository.model(model_id)), *asked)


def _answer(predictor: Predictor, name: str, body: bytes, length: int, limits: Limits) -> _Reply:
    try:
        request = InferenceRequest.model_validate_json(without_mark(body[:length]))
    except ValidationError as error:
        raise invalid_request(error.errors(include_url=False)) from error
    limits.check_predict_rows(request.inputs[0].shape[0])
    parameters = request.parameters or InferenceParameters()
    tensors, notices = _predict(predictor, request.rows(body[length:]), parameters)

    outputs, binary = [], []
    for output, as_binary in _wanted(request, tensors, parameters.binary_data_output):
        if as_binary:
            binary.append(as_bytes(output.data or (), output.datatype))
            output.parameters = {**(output.parameters or {}), "binary_data_size": len(binary[-1])}
            output.data = None
        outputs.append(output)
    response = InferenceResponse(
        model_name=name,
        model_version=predictor.id,
        id=request.id,
        parameters={"warnings": to_json(notices).decode()} if notices else None,
        outputs=outputs,
    )
    text = response.model_dump_json(exclude_none=True).encode()
    return _Reply(text, b"".join(binary) if binary else None)


def _predict(
    predictor: Predictor, rows: list[dict[str, Any]], parameters: InferenceParameters
) -> tuple[dict[str, OutputTensor], tuple[Notice, ...]]:
    schema = predictor.model.schema
    encoded = predictor.encoder.encode_records(rows, strict=parameters.strict)
    options = PredictOptions(threshold=parameters.threshold, costs=parameters.costs)
    with collect_notices() as found:
        answers = predictor.answers(encoded.x, options)
    tensors = _outputs(schema, len(rows))
    tensors[-1].data = answers.outputs.ravel().tolist()
    if answers.chosen is not None:
        tensors[0].data = [schema.classes[code] for code in answers.chosen.tolist()]
    return {tensor.name: tensor for tensor in tensors}, (*encoded.notices, *found)


def _wanted(
    request: InferenceRequest, tensors: dict[str, OutputTensor], binary_by_default: bool
) -> list[tuple[OutputTensor, bool]]:
    """In the order asked for, each with whether it goes as bytes."""
    wanted = []
    for output in request.outputs or ():
        if output.name not in tensors:
            detail = f"There is no output {quoted(output.name)}. {suggestion(output.name, tensors)}"
            raise InvalidInput("unknown_output", detail)
        binary = output.parameters.binary_data if output.parameters else None
        wanted.append((tensors[output.name], binary_by_default if binary is None else binary))
    return wanted or [(tensor, binary_by_default) for tensor in tensors.values()]
