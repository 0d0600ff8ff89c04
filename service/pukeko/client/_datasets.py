"""Datasets."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, Unpack

from pukeko.client import _notebook
from pukeko.client._encoding import Source, route
from pukeko.client._errors import issue_warnings
from pukeko.client._frames import frame, from_parquet
from pukeko.client._options import ColumnType, Json, Label, Labels, ReadingOptions, Retyping
from pukeko.client._resources import Field, Resource
from pukeko.client._session import Session
from pukeko.client._views import View

if TYPE_CHECKING:
    from pandas import DataFrame

_PROFILE = ["name", "type", "missing", "min", "max", "mean", "sd", "values"]


class Dataset(Resource):
    """A table on the server. It never changes: `retype`, `split` and `discretize` make others."""

    _collection = "datasets"

    rows = Field[int]()
    columns = Field[list[Json]]()
    read_as = Field[Json | None]()
    cuts = Field[dict[str, list[float | str]] | None]()

    def describe(self) -> DataFrame:
        """A row for each column: its type, how often it is missing, and its range or values."""
        return frame(self.columns, columns=_PROFILE).set_index("name")

    def head(self, n: int | None = 5, *, filled: str | None = None) -> DataFrame:
        """The first `n` rows, or all for None, indexed by their place in the dataset.

        `filled` keeps only those with a value in that column, such as a scored dataset's "error".
        """
        pages = [*self._session.pages(self._route("rows"), n, filled=filled)]
        places = None if filled is None else [row for page in pages for row in page["rows"]]
        names = [column["name"] for column in self.columns]
        return frame([item for page in pages for item in page["items"]], places, names)

    def to_frame(self, *, as_written: bool = False) -> DataFrame:
        """Every row, with nominal columns as categoricals; or `as_written`, the file's own text."""
        params = {"format": "parquet", "as_written": as_written}
        return from_parquet(
            self._session.request("GET", self._route("export"), params=params).content
        )

    def export(
        self, path: str | os.PathLike[str], format: Literal["csv", "arff", "parquet"] | None = None
    ) -> Path:
        """Save the dataset, by default in the format that the path's suffix names."""
        return self._export(Path(path), format)

    def attributes(self, target: str | None = None) -> View:
        """How much each column says about the target."""
        return View(self._session, self._route("attributes"), "items", {"target": target})

    def retype(
        self,
        types: Mapping[str, ColumnType] | None = None,
        *,
        ordinal: Mapping[str, Sequence[Label]] | None = None,
        readings: Mapping[str, ReadingOptions] | None = None,
        **labels: Unpack[Retyping],
    ) -> Dataset:
        """A copy whose text is read again. Reading options, such as `decimal`, are for all columns.

        `ordinal` gives a column's values from least to greatest, and `readings` its own options.
        """
        by_column = {"types": types or {}, "ordinal": ordinal or {}, "readings": readings or {}}
        return self._derive("retype", {**by_column, **labels})

    def split(
        self,
        test: float = 0.3,
        *,
        target: str | None = None,
        seed: int = 1,
        group: str | None = None,
        ordered: bool | str = False,
        **labels: Unpack[Labels],
    ) -> tuple[Dataset, Dataset]:
        """Training and test rows, with the same mix of classes.

        `group` keeps each of a column's values on one side, and `ordered` tests on the latest rows.
        """
        body = {"test": test, "target": target, "seed": seed, "group": group, "ordered": ordered}
        parts = self._session.call("POST", self._route("split"), json={**body, **labels})
        issue_warnings(parts["train"])
        return Dataset(self._session, parts["train"]), Dataset(self._session, parts["test"])

    def discretize(
        self,
        method: str = "mdl",
        *,
        columns: Sequence[str] | None = None,
        bins: int = 10,
        target: str | None = None,
        **labels: Unpack[Labels],
    ) -> Dataset:
        """A copy with numbers in bins, whose edges are its `cuts`."""
        body = {"method": method, "columns": columns, "bins": bins, "target": target, **labels}
        return self._derive("discretize", body)

    def _derive(self, how: str, body: Json) -> Dataset:
        return Dataset(
            self._session, self._session.call("POST", self._route(how), json=body)
        ).wait()

    def _facts(self) -> list[str]:
        return [f"{self.rows:,} rows"]

    def _display(self) -> list[str]:
        return [_notebook.table(self.describe())]


# Anything but a dataset is uploaded first.
Data: TypeAlias = "Dataset | Source"


def upload(session: Session, source: Source, options: Json) -> Dataset:
    options["tag"] = options.pop("tags", None)
    answer = session.call("POST", route("datasets"), params=options, file=source)
    return Dataset(session, answer).wait()


def dataset_id(session: Session, data: Data) -> str:
    return (data if isinstance(data, Dataset) else upload(session, data, {})).id
