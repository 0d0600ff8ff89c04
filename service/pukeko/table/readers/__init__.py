"""Files as people have them, read into datasets or into rows for a model.

The readers, and Arrow behind them, are imported at the first file and not with the API.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pukeko.errors import InvalidInput
from pukeko.notices import Notice, condensed
from pukeko.table.dataset import Dataset
from pukeko.table.encoder import Encoded, Encoder
from pukeko.table.limits import Limits
from pukeko.table.readers.options import ReadAs, ReadOptions
from pukeko.table.schema import Column

__all__ = ["Limits", "ModelRows", "ReadAs", "ReadOptions", "Reading", "read_file", "read_rows_for"]


@dataclass(frozen=True, eq=False)
class Reading:
    dataset: Dataset
    read_as: ReadAs
    notices: tuple[Notice, ...]


@dataclass(frozen=True, eq=False)
class ModelRows:
    """kept: for each column that is to be echoed, its value in each row."""

    encoded: Encoded
    kept: Mapping[str, Sequence[Any]]


def read_file(
    path: Path,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    filename: str | None = None,
) -> Reading:
    """The format is told by the content; `filename` only marks one lone object as JSON Lines."""
    from pukeko.table.readers.formats import read_raw
    from pukeko.table.readers.typist import type_columns

    options = options or ReadOptions()
    table = read_raw(Path(path), options, limits or Limits(), filename).data_rows()
    dataset = type_columns(table, options)
    return Reading(dataset, table.read_as, condensed(table.notices))


def read_rows_for(
    features: tuple[Column, ...],
    path: Path,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    filename: str | None = None,
    *,
    keep: Sequence[str] = (),
    strict: bool = False,
    row_errors: bool = False,
) -> ModelRows:
    """A file sent to a model. The features' types govern, so those in `options` are ignored."""
    from pukeko.table.readers.by_schema import as_model_sees, kept_columns, warn_of_uneven_lines
    from pukeko.table.readers.conventions import GUESSES
    from pukeko.table.readers.formats import read_raw

    options, limits = options or ReadOptions(), limits or Limits()
    names = [feature.name for feature in features]
    table = read_raw(Path(path), options, limits, filename, names)
    limits.check_predict_rows(len(table))
    kept = kept_columns(table, keep)
    dataset = as_model_sees(table, features, options)
    for notice in table.notices:
        if strict and notice.code in GUESSES:
            raise InvalidInput(notice.code, f"{notice.message} Under 'strict' nothing is guessed.")
    warn_of_uneven_lines(table)
    encoded = Encoder(features).encode_dataset(
        dataset, strict=strict, row_errors=row_errors, place=table.place
    )
    notices = (*condensed(table.notices), *encoded.notices)
    return ModelRows(encoded._replace(notices=notices), kept)
