"""How large a file may be."""

from pydantic import BaseModel, Field

from pukeko.errors import TooLarge


class Limits(BaseModel):
    """Each is far above real use; past one, reading stops with `TooLarge`."""

    max_bytes: int = Field(
        default=2_000_000_000,
        ge=1,
        description="The most bytes in an upload, counted after decompression too.",
    )
    max_lines: int = Field(default=50_000_000, ge=1, description="The most lines in a text file.")
    max_line_length: int = Field(
        default=20_000_000, ge=1, description="The most characters in a line of CSV or ARFF."
    )
    max_columns: int = Field(default=50_000, ge=1, description="The most columns in a file.")
    max_cells: int = Field(
        default=250_000_000,
        ge=1,
        description="The most rows times columns in a file. Sparse ARFF, Parquet and JSON "
        "can hold far more cells than bytes.",
    )
    max_sheet_cells: int = Field(
        default=30_000_000,
        ge=1,
        description="The most cells in a workbook's sheet, from A1 to its last row and column.",
    )
    max_cell_length: int = Field(
        default=100_000, ge=1, description="The most characters in one cell or column name."
    )
    max_json_depth: int = Field(
        default=32, ge=2, le=500, description="How deeply JSON may nest arrays and objects."
    )
    max_predict_rows: int = Field(
        default=200_000, ge=1, description="The most rows in one call to `predict`."
    )
    max_predict_cells: int = Field(
        default=10_000_000,
        ge=1,
        description="The most rows times classes in one call to `predict`.",
    )

    def check(self, limit: str, amount: int, what: str) -> None:
        """Raise `TooLarge` above the limit. `what` ends "The file has more than 1,000 …"."""
        if amount > (most := getattr(self, limit)):
            raise TooLarge(
                "limit_exceeded",
                f"The file has more than {most:,} {what}. "
                f"Send less, or have the server's PUKEKO_{limit.upper()} raised.",
            )

    def check_predict_rows(self, rows: int) -> None:
        if rows > self.max_predict_rows:
            raise TooLarge(
                "too_many_rows",
                f"One call predicts at most {self.max_predict_rows:,} rows, and this has more. "
                "Send them in parts, or upload them as a dataset and score that.",
            )

    def check_shape(self, rows: int, columns: int) -> None:
        self.check("max_columns", columns, "columns")
        self.check("max_cells", rows * columns, f"cells ({rows:,} rows of {columns:,} columns)")
