"""Turn the server's errors and warnings into Python exceptions and warnings.

The client raises the exceptions of `pukeko.errors`, and adds three:

PukekoError
├── Unavailable
│   └── Unreachable   no answer came
├── WorkFailed
│   └── Cancelled     someone stopped the work
└── StillRunning      a wait ran out, and the work goes on
"""

import inspect
import re
import warnings
from collections.abc import Mapping
from typing import Any

import httpx

from pukeko import errors
from pukeko.errors import Option, PukekoWarning, printable, respelt


class Unreachable(errors.Unavailable):
    pass


class Cancelled(errors.WorkFailed):
    pass


class StillRunning(errors.PukekoError):
    pass


_BY_STATUS: dict[int, type[errors.PukekoError]] = {
    401: errors.Unauthorized,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
    422: errors.InvalidInput,
    429: errors.TooMany,
    502: errors.Unavailable,
    503: errors.Unavailable,
    504: errors.Unavailable,
}


def refusal(response: httpx.Response) -> errors.PukekoError:
    kind = _BY_STATUS.get(response.status_code, errors.PukekoError)
    try:
        problem = response.json()
        return kind(problem["code"], *as_keywords(problem["detail"], problem))
    except (ValueError, KeyError, TypeError):
        return kind("unexpected_answer", unexpected(response))


def as_keywords(message: str, about: Mapping[str, Any]) -> tuple[str, tuple[Option, ...]]:
    """Return an error's or a warning's text, with its options written as keyword arguments."""
    options = (Option(o["name"], o["value"], o["text"]) for o in about.get("options", ()))
    return respelt(
        message, options, lambda o: f"{o.name}={'…' if o.value is None else repr(o.value)}"
    )


def unexpected(response: httpx.Response) -> str:
    place = without_password(str(response.url))
    return (
        f"{place} answered {response.status_code} {response.reason_phrase}, and not as pukeko "
        "does. Check the URL, and any proxy on the way."
    )


def without_password(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)


def warnings_in(answer: Mapping[str, Any]) -> list[PukekoWarning]:
    return [_warning(found) for found in answer.get("warnings", ())]


def _warning(found: Mapping[str, Any]) -> PukekoWarning:
    message, options = as_keywords(found["message"], found)
    rows = found.get("rows", ())
    return PukekoWarning(printable(message), found["code"], found.get("column"), rows, options)


def issue_warnings(answer: Mapping[str, Any]) -> None:
    """Issue a response's warnings, each attributed to the user's line outside this package."""
    for warning in warnings_in(answer):
        frame, level = inspect.currentframe(), 1
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(warning, stacklevel=level)
