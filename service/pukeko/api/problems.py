"""Every error as RFC 9457 problem details, or under /v2 in that protocol's shape."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from pukeko.errors import PukekoError, quoted
from pukeko.problems import Problem
from pukeko.validation import invalid_request

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 5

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


class ProblemResponse(Response):
    """It takes its shape as it is sent, so whoever refuses need not know which API was called."""

    def __init__(self, problem: Problem, headers: Mapping[str, str] | None = None) -> None:
        headers = headers or _HEADERS.get(problem.status)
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


def answer_errors_as_problems(app: FastAPI) -> None:
    @app.exception_handler(PukekoError)
    @app.exception_handler(ClientDisconnect)
    @app.exception_handler(Exception)
    async def ours(request: Request, error: Exception) -> Response:
        return answer_to(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return ProblemResponse(Problem.of(invalid_request(error.errors())))

    @app.exception_handler(HTTPException)
    async def from_the_framework(request: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, PukekoError):  # FastAPI wraps what reading a body raises.
            return ProblemResponse(Problem.of(error.__cause__))
        route = f"{request.method} {quoted(request.scope['path'], 200)}"
        status, code, detail = {
            400: (422, "invalid_request", f"The body cannot be read: {error.detail}"),
            404: (404, "no_such_route", f"There is no route {route}; /docs lists those there are."),
            405: (405, "method_not_allowed", f"There is no route {route}, with that method."),
        }.get(error.status_code, (error.status_code, "http_error", str(error.detail)))
        return ProblemResponse(Problem.with_status(status, code, detail), error.headers)


def answer_to(error: Exception) -> Response:
    if isinstance(error, PukekoError):
        return ProblemResponse(Problem.of(error))
    if isinstance(error, ClientDisconnect):
        return ProblemResponse(Problem.with_status(400, "disconnected", "The body was cut short."))
    detail = "This is a fault in pukeko, and the server's log has its details."
    return ProblemResponse(Problem.with_status(500, "internal_error", detail))
