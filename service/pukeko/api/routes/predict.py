"""Routes that predict."""

from typing import Any

from fastapi import Request, Response
from starlette.routing import request_response

from pukeko.api.formats import also, response_of, warnings_header
from pukeko.api.routing import PredictCaller, Reader, ScopedRoute, context_of, new_router
from pukeko.api.uploads import FILE_CONTENT, json_or_file
from pukeko.app import predicting
from pukeko.app.creating import Upload
from pukeko.app.predicting import PredictDatasetRequest, PredictQuery, Reply
from pukeko.serving.replies import Predictions
from pukeko.store.aliases import Alias
from pukeko.validation import parse_values

VERSION_HEADER = "Pukeko-Alias-Version"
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
    An alias answers by its own `threshold` or `costs`, unless the call gives either.
    """
    query, wants_csv = _query(request), _wants_csv(request)
    served = await predicting.find_served(context, id)
    sent = await json_or_file(request, context, b'"rows"')
    if not isinstance(sent, Upload):
        reply = await predicting.predict_json(context, served, sent, query, wants_csv)
    else:
        reply = await predicting.predict_file(context, served, sent, query, wants_csv)
    return _response(reply, wants_csv, served.alias)


@router.post("/datasets/{id}/predict", response_model=Predictions, responses=also("text/csv"))
async def predict_dataset(
    context: Reader, request: Request, id: str, body: PredictDatasetRequest
) -> Response:
    """Answer for each record of a stored dataset, as for its file. Nothing is stored."""
    wants_csv, alias = _wants_csv(request), await context.alias(body.model)
    reply = await predicting.predict_dataset(context, id, body, alias, wants_csv)
    return _response(reply, wants_csv, alias)


def _wants_csv(request: Request) -> bool:
    return "text/csv" in request.headers.get("accept", "").lower().partition("application/json")[0]


def _response(reply: Reply, wants_csv: bool, alias: Alias | None) -> Response:
    body, notices = reply
    if not wants_csv:
        return response_of(body)
    version = {VERSION_HEADER: str(alias.version)} if alias else {}
    return response_of(body, "text/csv", warnings_header(notices) | version)
