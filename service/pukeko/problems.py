"""A failure as data: as it is stored with a job, and as a caller gets it."""

from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field

from pukeko.errors import Option, PukekoError
from pukeko.notices import Options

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


class Problem(BaseModel):
    """What went wrong (RFC 9457)."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="A stable name for this kind of failure.")
    detail: str = Field(description="The cause, and the way out.")
    options: Options = ()

    @classmethod
    def with_status(cls, status: int, code: str, detail: str) -> "Problem":
        return cls(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)

    @classmethod
    def recorded(cls, record: dict[str, Any]) -> "Problem":
        problem = cls.with_status(_STATUSES[record["class"]], record["code"], record["detail"])
        problem.options = tuple(Option(**option) for option in record.get("options", ()))
        return problem

    @classmethod
    def of(cls, error: PukekoError) -> "Problem":
        return cls.recorded(error_record(error))


def error_record(error: PukekoError) -> dict[str, Any]:
    about = {"code": error.code, "detail": error.detail, "options": [*map(asdict, error.options)]}
    return {"class": type(error).__name__, **about}
