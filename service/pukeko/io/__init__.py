"""Read users' files into datasets, or into rows for a model to predict.

The parsers are imported when the first file is read, not when the API starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pukeko.io.columns.inference import column_options, type_columns
from pukeko.io.limits import Limits
from pukeko.io.options import ReadAs, ReadOptions
from pukeko.io.raw import RawTable, dataset_of
from pukeko.notices import Notice, condensed
from pukeko.table.dataset import Dataset
from pukeko.table.schema import Column

__all__ = ["Limits", "ReadAs", "ReadOptions", "Uploaded", "read_file", "read_records_for"]


@dataclass(frozen=True, eq=False)
class Uploaded:
    dataset: Dataset
    read_as: ReadAs
    notices: tuple[Notice, ...]


def read_file(
    path: Path,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    filename: str | None = None,
) -> Uploaded:
    """Read a dataset, detecting the format. `filename` only marks a lone object as JSONL."""
    from pukeko.io.formats.detection import read_raw

    options = options or ReadOptions()
    table = read_raw(Path(path), options, limits or Limits(), filename)
    table.options = column_options(table, options)
    if table.read_as.delimiter:
        table.note(decimal=options.decimal or ".")
    dataset = dataset_of(type_columns(table), table)
    return Uploaded(dataset, table.read_as, condensed(table.notices))


def read_records_for(
    features: Sequence[Column],
    path: Path,
    options: ReadOptions,
    limits: Limits,
    filename: str | None = None,
) -> RawTable:
    """Read every record of a file sent for prediction. Types in `options` are ignored."""
    from pukeko.io.formats.detection import read_raw

    table = read_raw(Path(path), options, limits, filename, [f.name for f in features])
    limits.check_predict_rows(len(table))
    given = options.model_dump(include={"decimal", "day_first", "missing"})
    table.options = column_options(table, ReadOptions(**given))
    return table
