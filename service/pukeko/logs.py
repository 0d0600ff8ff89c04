"""Log lines with named fields, as JSON or for a terminal."""

import asyncio
import logging
import sys
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json

from pukeko.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_BUILT_IN_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}
_logger = logging.getLogger("pukeko")


class _Formatter(logging.Formatter):
    as_json = True

    def format(self, record: logging.LogRecord) -> str:
        fields = {name: v for name, v in vars(record).items() if name not in _BUILT_IN_FIELDS}
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return self.line(record.levelname.lower(), record.getMessage(), fields)

    def line(self, level: str, message: str, fields: dict[str, Any]) -> str:
        if identifier := request_id.get():
            fields["request_id"] = identifier
        time = datetime.now(UTC)
        if self.as_json:
            whole = {"time": time, "level": level, "message": message, **fields}
            return to_json(whole, fallback=repr, ensure_ascii=True).decode()
        trace = fields.pop("traceback", None)
        line = " ".join([f"{time:%T}", level, message, *(f"{k}={v!r}" for k, v in fields.items())])
        return f"{line}\n{trace}" if trace else line


_formatter = _Formatter()
_request_lines: list[str] = []


def configure_logging(settings: Settings) -> None:
    log_format = settings.log_format or ("text" if sys.stderr.isatty() else "json")
    _formatter.as_json = log_format == "json"
    handler = logging.StreamHandler()
    handler.setFormatter(_formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _logger.setLevel(settings.log_level.upper())


def log_request(fields: dict[str, Any]) -> None:
    """Written directly: making and routing a `LogRecord` costs as much as a prediction.

    The requests that end in one round of the event loop share one write.
    """
    if _logger.isEnabledFor(logging.INFO):
        if not _request_lines:
            asyncio.get_running_loop().call_soon(_write_request_lines)
        _request_lines.append(_formatter.line("info", "request", fields) + "\n")


def _write_request_lines() -> None:
    text = "".join(_request_lines)
    _request_lines.clear()
    with suppress(OSError):
        sys.stderr.write(text)
