"""DataFrames in and out. pandas loads when one is first needed, so importing stays quick."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

from pukeko.client._options import Json

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_NATIVE_KINDS = "biufmM"
_FRACTIONAL = ("floating", "mixed-integer-float", "decimal")


def is_frame(value: object) -> TypeGuard[DataFrame]:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_series(value: object) -> TypeGuard[Series]:
    return isinstance(value, getattr(sys.modules.get("pandas"), "Series", ()))


def frame(data: Any, index: Any = None, columns: Any = None) -> DataFrame:
    import pandas

    return pandas.DataFrame(data, index, columns)


def records_frame(records: Iterable[Mapping[str, Any]]) -> DataFrame:
    """Build a DataFrame. Nested fields become columns with names like `metrics.accuracy`."""
    import pandas

    return pandas.json_normalize(list(records))


def from_parquet(data: bytes) -> DataFrame:
    import pandas

    return pandas.read_parquet(io.BytesIO(data))


def to_parquet(table: DataFrame) -> bytes:
    """Encode a DataFrame, without its index, as Parquet, which keeps every digit and type."""
    import pyarrow
    import pyarrow.parquet

    arrays = [pyarrow.Array.from_pandas(_storable(column)) for _, column in table.items()]
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(arrays, list(map(str, table.columns))), file)
    return file.getvalue()


def is_mixed(table: DataFrame) -> bool:
    """Whether some column holds both fractions and words."""
    return any(
        _kind(column).startswith("mixed")
        and any(isinstance(v, float) and v % 1 for v in column.dropna())
        for _, column in table.items()
    )


def _kind(column: Series) -> str:
    import pandas

    return str(pandas.api.types.infer_dtype(column))


def _storable(column: Series) -> Series:
    """Convert a column for Parquet, which has no mixed objects and only string categories."""
    if column.dtype == "category":
        return column.cat.rename_categories(_category_name)
    if hasattr(column, "sparse"):
        column = column.sparse.to_dense()
    column = column.infer_objects()
    # Whole numbers are safe as text, and may be ids with more digits than a float holds.
    if _kind(column) in _FRACTIONAL and column.dtype == object and (column.dropna() % 1).any():
        column = column.map(float, na_action="ignore").astype("Float64")
    return column if column.dtype.kind in _NATIVE_KINDS else column.astype("string")


def _category_name(value: object) -> str:
    """Spell a category as the server does in non-categorical columns: true, and 1 for 1.0."""
    if isinstance(value, bool | float):
        return str(value).lower().removesuffix(".0")
    return str(value)


def predictions_frame(predictions: Sequence[Json], index: Any = None) -> DataFrame:
    """Build the server's CSV layout: kept columns, prediction, probabilities, explanation."""
    answers = frame([_cells(prediction) for prediction in predictions], index)
    if "error" in answers:
        answers["error"] = answers.pop("error")  # It goes last, even if the first row has one.
    kept = frame([prediction.get("kept", {}) for prediction in predictions], index)
    for name, column in answers.items():
        while name in kept:
            name = f"predicted_{name}"
        kept[name] = column.array
    return kept


def with_probabilities_spread(record: Json) -> Json:
    rest = {name: value for name, value in record.items() if name != "probabilities"}
    probabilities = record.get("probabilities") or {}
    return rest | {f"probability_{label}": p for label, p in probabilities.items()}


def _cells(prediction: Json) -> Json:
    if "error" in prediction:
        return {"error": prediction["error"]["detail"]}
    answer: Json = {
        n: prediction[n] for n in ("label", "value", "probabilities") if n in prediction
    }
    cells = with_probabilities_spread(answer)
    if "explanation" in prediction:
        cells["explanation"] = prediction["explanation"]["text"]
    if "id" in prediction:
        cells["id"] = prediction["id"]
    return cells
