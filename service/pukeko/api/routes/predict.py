"""Routes that predict."""

from pathlib import Path
from typing import Any

from fastapi import Request, Response
from starlette.routing import request_response

from pukeko.api.formats import also, response_of, warnings_header
from pukeko.api.requests import read_body
from pukeko.api.routing import PredictCaller, Reader, ScopedRoute, context_of, new_router
from pukeko.api.uploads import FILE_CONTENT, received
from pukeko.app import predicting
from pukeko.app.creating import Upload
from pukeko.app.predicting import PredictDatasetRequest, PredictQuery, Reply, is_request
from pukeko.app.runtime.context import Context
from pukeko.serving.replies import Predictions
from pukeko.validation import parse_values

# What curl and browsers call a body unless told otherwise. There the content must decide.
_UNLABELLED = ("", "application/x-www-form-urlencoded", "text/plain")
_REPEATABLE = ("keep", "missing")


def _query(request: Request) -> PredictQuery | None:
    if not request.scope["query_string"]:
        return None
    given = request.query_params
    values = {name: given.getlist(name) if name in _REPEATABLE else given[name] for name in given}
    return parse_values(PredictQuery, values)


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


class _DirectRoute(ScopedRoute):
    """Calls its endpoint itself, because FastAPI's parameters cost more than a prediction."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.app = request_response(self.guarded(self._call, PredictQuery.model_fields))

    def _call(self, request: Request) -> Any:
        return self.endpoint(context_of(request, self.needs), request, request.path_params["id"])


router = new_router("predict")
# The application puts its route before all others, and not behind an included router.
direct_router = new_router("predict", route_class=_DirectRoute)
_JSON_BODY = {"application/json": {"schema": {"$ref": "#/components/schemas/PredictRequest"}}}


@direct_router.post(
    "/models/{id}/predict",
    response_model=Predictions,
    responses=also("text/csv"),
    openapi_extra={
        "requestBody": {"required": True, "content": _JSON_BODY | FILE_CONTENT},
        "parameters": _query_parameters(),
    },
)
async def predict(context: PredictCaller, request: Request, id: str) -> Response:
    """Answer for each row.

    Send rows as JSON, or a file as for a dataset, with the options in the query. With
    `Accept: text/csv` the answer is CSV, and its warnings are in the header `Pukeko-Warnings`.
    """
    query, wants_csv = _query(request), _wants_csv(request)
    predictor = await predicting.find_predictor(context, id)
    label = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    says_json, body, is_rows = label == "application/json", None, False
    if says_json or (label in _UNLABELLED and _may_be_json(request, context)):
        body = await read_body(request)
        if isinstance(body, bytes):
            is_rows = is_request(body, says_json)
        else:
            is_rows = await context.offload(is_request, body, says_json)
    if body is not None and is_rows:
        reply = await predicting.predict_json(context, predictor, body, query, wants_csv)
    elif isinstance(body, Path):
        file = Upload(body, None)
        reply = await predicting.predict_file(context, predictor, file, query, wants_csv)
    else:
        async with received(request, body) as file:
            reply = await predicting.predict_file(context, predictor, file, query, wants_csv)
    return _response(reply, wants_csv)


@router.post("/datasets/{id}/predict", response_model=Predictions, responses=also("text/csv"))
async def predict_dataset(
    context: Reader, request: Request, id: str, body: PredictDatasetRequest
) -> Response:
    """Answer for each record of a stored dataset, as for its file. Nothing is stored."""
    wants_csv = _wants_csv(request)
    return _response(await predicting.predict_dataset(context, id, body, wants_csv), wants_csv)


def _may_be_json(request: Request, context: Context) -> bool:
    """A body too long to be a JSON request can still be a file."""
    length = request.headers.get("content-length", "")
    return not length.isdecimal() or int(length) <= context.service.settings.max_json_bytes


def _wants_csv(request: Request) -> bool:
    return "text/csv" in request.headers.get("accept", "").lower().partition("application/json")[0]


def _response(reply: Reply, wants_csv: bool) -> Response:
    body, notices = reply
    return (
        response_of(body, "text/csv", warnings_header(notices)) if wants_csv else response_of(body)
    )
