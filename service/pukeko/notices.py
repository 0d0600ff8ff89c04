"""Warnings: things a user should know about a result that was still produced."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from pukeko.errors import Option

MAX_ROWS_LISTED = 20
MAX_OF_A_KIND = 50


Options = Annotated[
    tuple[Option, ...],
    Field(exclude_if=lambda options: not options, description="Those that the text advises."),
]


class Notice(BaseModel):
    """Something to know about a result that was still produced."""

    model_config = ConfigDict(frozen=True, title="Warning")

    code: str = Field(description="A stable name for this kind of warning.")
    message: str
    column: str | None = Field(default=None, exclude_if=lambda column: column is None)
    rows: tuple[int, ...] | None = Field(
        default=None,
        exclude_if=lambda rows: rows is None,
        description=f"The first {MAX_ROWS_LISTED} rows concerned, counted from 0.",
    )
    options: Options = ()


def condensed(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Thousands of columns with the same trouble are told by the first few and a count."""
    counts: Counter[str] = Counter()
    kept = []
    for notice in notices:
        counts[notice.code] += 1
        if counts[notice.code] <= MAX_OF_A_KIND:
            kept.append(notice)
    return (*kept, *the_rest(counts))


def the_rest(counts: Counter[str]) -> Iterator[Notice]:
    """Yield a notice for each code that more columns have than are told one by one."""
    for code, count in counts.items():
        if count > MAX_OF_A_KIND:
            message = f"The same goes for {count - MAX_OF_A_KIND} more columns."
            yield Notice(code=code, message=message)


_collected: ContextVar[list[Notice] | None] = ContextVar("notices", default=None)


def warn(code: str, message: str, column: str | None = None) -> None:
    """Tell whoever is collecting. A hundred ensemble members that agree are heard once."""
    notices = _collected.get()
    if notices is not None and not any((n.code, n.column) == (code, column) for n in notices):
        notices.append(Notice(code=code, message=message, column=column))


@contextmanager
def collect_notices() -> Iterator[list[Notice]]:
    notices: list[Notice] = []
    token = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(token)
