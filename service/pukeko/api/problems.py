"""Every error as RFC 9457 problem details, or under /v2 in that protocol's shape."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from pukeko.errors import InvalidInput, PukekoError, quoted
from pukeko.store.records import Json, error_record

MEDIA_TYPE = "application/problem+json"
MAX_FAULTS_TOLD = 5
RETRY_AFTER_SECONDS = 5

_STATUSES = {
    "Unauthorized": 401,
    "Forbidden": 403,
    "NotFound": 404,
    "Conflict": 409,
    "TooLarge": 413,
    "InvalidInput": 422,
    "TooMany": 429,
    "WorkFailed": 500,
    "Unavailable": 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(RETRY_AFTER_SECONDS)},
    503: {"Retry-After": str(RETRY_AFTER_SECONDS)},
}


class InferenceError(BaseModel):
    """What went wrong, as the Open Inference Protocol tells it."""

    error: str


def speaks_inference(path: str) -> bool:
    return path == "/v2" or path.startswith("/v2/")


class Problem(BaseModel):
    """What went wrong (RFC 9457)."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="A stable name for this kind of failure.")
    detail: str = Field(description="The cause, and the way out.")

    @classmethod
    def with_status(cls, status: int, code: str, detail: str) -> "Problem":
        return cls(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)

    @classmethod
    def recorded(cls, record: Json) -> "Problem":
        return cls.with_status(_STATUSES[record["class"]], record["code"], record["detail"])

    @classmethod
    def of(cls, error: PukekoError) -> "Problem":
        return cls.recorded(error_record(error))

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        return _Refusal(self, headers or _HEADERS.get(self.status))


class _Refusal(Response):
    """It takes its shape as it is sent, so whoever refuses need not know which API was called."""

    def __init__(self, problem: Problem, headers: Mapping[str, str] | None) -> None:
        super().__init__(problem.model_dump_json(), problem.status, headers, MEDIA_TYPE)
        self._detail, self._own_headers = problem.detail, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not speaks_inference(scope["path"]):
            return await super().__call__(scope, receive, send)
        body = InferenceError(error=self._detail).model_dump_json()
        status = 400 if self.status_code == 422 else self.status_code
        return await Response(body, status, self._own_headers, "application/json")(
            scope, receive, send
        )


def invalid_request(faults: Sequence[Mapping[str, Any]]) -> InvalidInput:
    """pydantic's findings as sentences. They never echo a value, which may be huge or a NaN."""
    told = [_sentence(fault) for fault in faults[:MAX_FAULTS_TOLD]]
    if len(faults) > len(told):
        told.append(f"There are {len(faults) - len(told)} more faults.")
    return InvalidInput("invalid_request", " ".join(told))


def _sentence(fault: Mapping[str, Any]) -> str:
    steps = list(fault["loc"])
    if steps and steps[0] in ("body", "query", "path", "header"):
        del steps[0]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    subject = quoted(place.removeprefix("."), 200) if place else "The body"
    if fault["type"] == "extra_forbidden":
        return f"{subject} is not a known field or parameter; /docs lists those that are."
    if fault["type"] == "missing":
        return f"{subject} is required."
    if not place and isinstance(fault.get("input"), bytes) and fault["type"] != "json_invalid":
        return "Send the body as JSON, with Content-Type: application/json (curl --json)."
    message = fault["msg"].removeprefix("Value error, ")[:600]
    return f"{subject}: {message}" + ("" if message.endswith((".", "?")) else ".")


def answer_errors_as_problems(app: FastAPI) -> None:
    @app.exception_handler(PukekoError)
    async def ours(request: Request, error: PukekoError) -> Response:
        return Problem.of(error).response()

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return Problem.of(invalid_request(error.errors())).response()

    @app.exception_handler(HTTPException)
    async def from_the_framework(request: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, PukekoError):  # FastAPI wraps what reading a body raises.
            return Problem.of(error.__cause__).response()
        route = f"{request.method} {quoted(request.scope['path'], 200)}"
        status, code, detail = {
            400: (422, "invalid_request", f"The body cannot be read: {error.detail}"),
            404: (404, "no_such_route", f"There is no route {route}; /docs lists those there are."),
            405: (405, "method_not_allowed", f"There is no route {route}, with that method."),
        }.get(error.status_code, (error.status_code, "http_error", str(error.detail)))
        return Problem.with_status(status, code, detail).response(error.headers)

    @app.exception_handler(ClientDisconnect)
    async def gone(request: Request, error: ClientDisconnect) -> Response:
        return Problem.with_status(400, "disconnected", "The body was cut short.").response()

    @app.exception_handler(Exception)
    async def unforeseen(request: Request, error: Exception) -> Response:
        detail = "This is a fault in pukeko, and the server's log has its details."
        return Problem.with_status(500, "internal_error", detail).response()
