"""HTTP requests to one server, retried where that is safe."""

import io
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from time import sleep
from typing import Any, NoReturn
from urllib.parse import quote

import httpx
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    retry_if_result,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)
from tqdm import tqdm
from tqdm.utils import CallbackIOWrapper

from pukeko.client._encoding import Source, to_file, to_json, to_query
from pukeko.client._errors import Unreachable, refusal, unexpected, without_password
from pukeko.client._options import Json
from pukeko.errors import PukekoError

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30
LARGEST_PAGE = 1000

_backoff = wait_exponential(FIRST_PAUSE_SECONDS) + wait_random(0, FIRST_PAUSE_SECONDS / 2)
_TRANSIENT_STATUSES = (429, 502, 503, 504)
_TRANSIENT_ERRORS = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)


@dataclass(frozen=True, repr=False)
class Session:
    http: httpx.Client
    url: str
    key: str | None
    retries: int
    progress: bool
    project: str | None = None

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        json: object = None,
        file: "Source | None" = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        sent = httpx.Headers({"Authorization": f"Bearer {self.key}"} if self.key else {})
        if self.project:
            sent["Pukeko-Project"] = quote(self.project)
        if method == "POST":
            # Every try carries the same key, so the server makes the resource only once.
            sent["Idempotency-Key"] = str(uuid.uuid4())
        parts: Json = {"headers": sent, "params": to_query(params) if params else None}
        if json is not None:
            sent["Content-Type"] = "application/json"
            parts["content"] = to_json(json)
        sent.update(headers)
        if file is None:
            return self._send(method, path, parts)
        with self._uploading(file) as files:
            return self._send(method, path, parts | {"files": files})

    def call(self, method: str, path: str, **parts: Any) -> Json:
        response = self.request(method, path, **parts)
        try:
            answer: Json = response.json()
        except ValueError:
            raise PukekoError("unexpected_answer", unexpected(response)) from None
        return answer

    def items(self, path: str, limit: int | None = None, **params: Any) -> list[Json]:
        """Fetch a listing's items from all its pages, up to `limit`."""
        return [item for page in self.pages(path, limit, **params) for item in page["items"]]

    def pages(self, path: str, limit: int | None = None, **params: Any) -> Iterator[Json]:
        fetched = 0
        while (size := LARGEST_PAGE if limit is None else limit - fetched) > 0:
            page = self.call("GET", path, params=params | {"limit": min(size, LARGEST_PAGE)})
            yield page
            if page["next"] is None:
                break
            fetched, params["after"] = fetched + len(page["items"]), page["next"]

    def bar(self, **style: Any) -> "tqdm[NoReturn]":
        return tqdm(disable=not self.progress, leave=False, dynamic_ncols=True, **style)

    @contextmanager
    def _uploading(self, source: "Source") -> Iterator[Json]:
        name, file = to_file(source)
        size = file.seek(0, io.SEEK_END)
        with file, self.bar(desc="Uploading", total=size, unit="B", unit_scale=True) as bar:
            yield {
                "file": (name, CallbackIOWrapper(lambda _: bar.update(file.tell() - bar.n), file))
            }

    def _send(self, method: str, path: str, parts: Json) -> httpx.Response:
        retrying = Retrying(
            retry=retry_if_exception_type(_TRANSIENT_ERRORS)
            | retry_if_result(lambda response: response.status_code in _TRANSIENT_STATUSES),
            stop=stop_after_attempt(self.retries + 1),
            wait=_pause,
            sleep=sleep,
            retry_error_callback=lambda last: last.outcome and last.outcome.result(),
        )
        try:
            response: httpx.Response = retrying(self.http.request, method, self.url + path, **parts)
        except (httpx.RequestError, httpx.InvalidURL) as fault:
            cause = str(fault).rstrip(".") or type(fault).__name__
            detail = f"No answer came from {without_password(self.url)}: {cause}."
            raise Unreachable("unreachable", detail) from fault
        was_retried = retrying.statistics["attempt_number"] > 1
        # An earlier attempt, whose response was lost, may have deleted it.
        if response.is_success or (
            was_retried and (method, response.status_code) == ("DELETE", 404)
        ):
            return response
        raise refusal(response)


def _pause(last: RetryCallState) -> float:
    """Return the seconds to wait: the server's Retry-After, or else exponential backoff."""
    answer = None if last.outcome is None or last.outcome.failed else last.outcome.result()
    asked = "" if answer is None else answer.headers.get("Retry-After", "")
    return min(int(asked) if asked.isdecimal() else _backoff(last), LONGEST_PAUSE_SECONDS)
