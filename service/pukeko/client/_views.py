"""Results that are data and a picture at once."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pukeko.client._encoding import format_named_by
from pukeko.client._errors import issue_warnings
from pukeko.client._frames import records_frame
from pukeko.client._options import Json
from pukeko.client._session import Session
from pukeko.errors import InvalidInput, TooLarge, printable

if TYPE_CHECKING:
    from pandas import DataFrame


class View(Mapping[str, Any]):
    """A curve, a matrix, a ranking or a model's structure. It reads as the server's JSON does,
    as in `roc["auc"]`, and draws itself in a notebook.
    """

    def __init__(
        self,
        session: Session,
        path: str,
        table: str | Callable[[Json], DataFrame] | None,
        params: Mapping[str, Any] | None = None,
        body: Json | None = None,
    ) -> None:
        """Fetch the view. `table` is the JSON field with its rows, or a function to make them."""
        self._session, self._table = session, table
        self._address = ("GET" if body is None else "POST", path)
        self._params, self._body = dict(params or {}), body
        self.json = session.call(*self._address, params=params, json=body)

    def __getitem__(self, name: str) -> Any:
        return self.json[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.json)

    def __len__(self) -> int:
        return len(self.json)

    def __repr__(self) -> str:
        if self._table is None:
            return self.render("text").decode()
        facts = [f"{name}: {v}" for name, v in self.items() if isinstance(v, str | int | float)]
        frame = self.to_frame().map(_shown).rename(index=_shown, columns=_shown)
        return "\n".join(map(printable, [*facts, *repr(frame).split("\n")]))

    def to_frame(self) -> DataFrame:
        """Its points, its matrix or its items."""
        if self._table is None:
            raise TypeError("A model's structure is not a table. Print it, or read its `json`.")
        if isinstance(self._table, str):
            return records_frame(self.json[self._table])
        return self._table(self.json)

    def render(self, format: str = "svg") -> bytes:
        """As `svg` or `png`, or in any other format that its route has."""
        params = self._params | {"format": format}
        return self._session.request(*self._address, params=params, json=self._body).content

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Save the view in the format that the path's suffix names."""
        path = Path(path)
        path.write_bytes(self.render(format_named_by(path)))
        return path

    def _repr_svg_(self) -> str | None:
        try:
            return self.render("svg").decode()
        except (InvalidInput, TooLarge):
            return None  # Some models have no picture, and then a notebook shows their text.

    def _with_warnings_issued(self) -> View:
        issue_warnings(self.json)
        return self


def _shown(cell: object) -> object:
    return printable(cell) if isinstance(cell, str) else cell
