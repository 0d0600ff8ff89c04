"""The Open Inference Protocol, version 2, over REST.

A model's name is its id or an alias, and its one version is its id.
"""

from typing import Any, Literal

from fastapi import Request, Response
from pydantic import Field

from pukeko.api.formats import also, response_of
from pukeko.api.requests import read_body
from pukeko.api.routes import operation
from pukeko.api.routing import PredictCaller, new_router
from pukeko.app.predicting import find_served, predict_tensors
from pukeko.app.runtime.context import Context
from pukeko.app.runtime.predictors import Served
from pukeko.errors import InvalidInput
from pukeko.resources.base import Answer
from pukeko.serving.inference import id_tensor, input_tensors, output_tensors
from pukeko.serving.tensors import (
    InferenceResponse,
    TensorMetadata,
)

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
async def get_server_metadata(context: PredictCaller) -> ServerMetadata:
    """The server's name and version, and the extensions that it has."""
    return ServerMetadata()


@router.get("/health/live")
async def get_server_live(context: PredictCaller) -> ServerLive:
    """As /health."""
    return ServerLive()


@router.get("/health/ready")
def get_server_ready(context: PredictCaller) -> ServerReady:
    """As /ready."""
    context.service.ready_workers()
    return ServerReady()


@router.get("/models/{id}", response_model_exclude_none=True)
async def get_model_metadata(context: PredictCaller, id: str) -> ModelMetadata:
    """Its tensors. Numbers are FP64; categories and dates are BYTES."""
    return _metadata(id, await find_served(context, id))


@router.get("/models/{id}/versions/{version}", response_model_exclude_none=True)
async def get_version_metadata(context: PredictCaller, id: str, version: str) -> ModelMetadata:
    """Its tensors, if the name stands for the model whose id is `version`."""
    return _metadata(id, await find_served(context, id, version))


@router.get("/models/{id}/ready")
async def get_model_ready(context: PredictCaller, id: str) -> ModelReady:
    """It is loaded, and can answer; otherwise 404 or 409."""
    await find_served(context, id)
    return ModelReady(name=id)


@router.get("/models/{id}/versions/{version}/ready")
async def get_version_ready(context: PredictCaller, id: str, version: str) -> ModelReady:
    """The name stands for the model whose id is `version`, and it can answer."""
    await find_served(context, id, version)
    return ModelReady(name=id)


@router.post("/models/{id}/infer", **_INFERS)
async def infer(context: PredictCaller, request: Request, id: str) -> Response:
    """A tensor for each column in; `label` and `probabilities` out, or for regression `value`."""
    return await _infer(context, request, id, await find_served(context, id))


@router.post("/models/{id}/versions/{version}/infer", **_INFERS)
async def infer_version(
    context: PredictCaller, request: Request, id: str, version: str
) -> Response:
    """As `infer`, but a 404 once an alias has moved from the model whose id is `version`."""
    return await _infer(context, request, id, await find_served(context, id, version))


def _metadata(name: str, served: Served) -> ModelMetadata:
    predictor, alias = served
    schema = predictor.model.schema
    inputs, outputs = input_tensors(schema), output_tensors(schema, rows=-1)
    if alias and alias.log:
        outputs.append(id_tensor(rows=-1))
    return ModelMetadata(name=name, versions=[predictor.id], inputs=inputs, outputs=list(outputs))


async def _infer(context: Context, request: Request, name: str, served: Served) -> Response:
    if request.headers.get("content-encoding", "identity") != "identity":
        raise InvalidInput("invalid_request", "The body is compressed. Send it as it is.")
    body = await read_body(request)
    size = len(body) if isinstance(body, bytes) else body.stat().st_size
    length = request.headers.get(JSON_LENGTH_HEADER, str(size))
    if not (length.isdecimal() and len(length) < 20 and int(length) <= size):
        raise InvalidInput(
            "invalid_request",
            f"{JSON_LENGTH_HEADER} must be the number of bytes of JSON at the start of the body.",
        )
    reply, json_length = await predict_tensors(context, served, name, body, int(length))
    if json_length is None:
        return response_of(reply)
    return response_of(reply, "application/octet-stream", {JSON_LENGTH_HEADER: str(json_length)})
