"""The options for reading a file, and the settings that it was finally read with."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from pukeko.errors import Option, quoted
from pukeko.table.labels import Label
from pukeko.table.reading import DecimalMark, Quantity, Reading
from pukeko.table.schema import ColumnType

Format = Literal["csv", "tsv", "arff", "xlsx", "xls", "ods", "parquet", "json", "jsonl"]

_MARK_NAMES = {
    "comma": ",",
    "point": ".",
    "dot": ".",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "pipe": "|",
}
SHEET = Option("sheet")


def _named_mark(mark: object) -> object:
    return _MARK_NAMES.get(mark.lower(), mark) if isinstance(mark, str) else mark


def _header_line(header: object) -> object:
    """Convert digits to a line number, since pydantic would take "1" for true."""
    return int(header) if isinstance(header, str) and header.isdecimal() else header


class ReadingOptions(BaseModel):
    """How to read a column's text. Whatever is left out stays as it was."""

    model_config = ConfigDict(extra="forbid")

    decimal: Annotated[DecimalMark | None, BeforeValidator(_named_mark)] = Field(
        default=None, description="The decimal mark. Null: the one that the column proves."
    )
    day_first: bool | None = Field(
        default=None, description="Whether 01/02/2024 is 1 February. Null: as the column proves."
    )
    missing: tuple[Label, ...] = Field(
        default=(), description="The values that mean missing, in place of those given before."
    )
    merge_case: bool = Field(
        default=True,
        description="Whether categories that differ only in letter case or a final period merge.",
    )


class ColumnOptions(ReadingOptions):
    """All that a user has said about one column."""

    type: ColumnType | None = None
    order: tuple[str, ...] | None = None

    def first_way(self, kind: Quantity) -> bool | None:
        return Reading(self.decimal, self.day_first).first_way(kind)


class ReadOptions(BaseModel):
    """Whatever is left out is worked out from the file, and shown in `read_as`."""

    model_config = ConfigDict(frozen=True)

    format: Format | None = Field(default=None, description="Default: told by the content.")
    encoding: str | None = Field(
        default=None,
        max_length=40,
        description="Such as utf-8, shift_jis or windows-1250. Default: told by the content.",
    )
    delimiter: Annotated[str | None, BeforeValidator(_named_mark)] = Field(
        default=None,
        description="The character between fields, or comma, semicolon, tab, space or pipe.",
    )
    decimal: Annotated[DecimalMark | None, BeforeValidator(_named_mark)] = Field(
        default=None, description="The decimal mark. Default: the one that each column proves."
    )
    header: Annotated[
        bool | Annotated[int, Field(ge=0, le=1_000_000)] | None, BeforeValidator(_header_line)
    ] = Field(
        default=None,
        description="Whether the table starts with column names, or the number of the line that "
        "holds them, counted from 1.",
    )
    sheet: str | None = Field(
        default=None,
        description="A workbook's sheet, by name or by number from 1. Default: the first "
        "that holds a table.",
    )
    missing: list[str] = Field(
        default=[], description="More cell values that mean missing, in every column."
    )
    day_first: bool | None = Field(
        default=None, description="Whether 01/02/2024 is 1 February (true) or 2 January (false)."
    )
    merge_case: bool = Field(
        default=True,
        description="Whether categories that differ only in letter case or a final period merge.",
    )
    numeric: list[str] = Field(default=[], description="Columns to read as numbers.")
    nominal: list[str] = Field(default=[], description="Columns to read as categories.")
    date: list[str] = Field(default=[], description="Columns to read as dates.")
    text: list[str] = Field(default=[], description="Columns to read as free text.")

    @field_validator("encoding")
    @classmethod
    def _is_text_encoding(cls, encoding: str | None) -> str | None:
        if encoding is not None:
            try:
                "a".encode(encoding)
            except (LookupError, ValueError):
                raise ValueError(
                    f"there is no encoding {quoted(encoding)}; try utf-8, utf-16 or windows-1252"
                ) from None
        return encoding

    @field_validator("delimiter")
    @classmethod
    def _is_one_character(cls, delimiter: str | None) -> str | None:
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
            raise ValueError(
                "give one character other than a quote or a line end, "
                "or comma, semicolon, tab, space or pipe"
            )
        return delimiter


class ReadAs(BaseModel):
    """How the file was read. The query parameter of the same name overrides each guess."""

    model_config = ConfigDict(frozen=True)

    format: Format
    compression: Literal["gzip", "zip"] | None = None
    encoding: str | None = Field(default=None, description="For text formats.")
    delimiter: str | None = Field(default=None, description="For CSV and TSV.")
    decimal: DecimalMark | None = Field(
        default=None, description="The decimal mark of numbers that were written as text."
    )
    header: int | Literal[False] | None = Field(
        default=None,
        description="The line that holds the column names, counted from 1, or false if none does.",
    )
    sheet: str | None = Field(default=None, description="For workbooks.")
    day_first: bool | None = Field(
        default=None, description="The order taken for dates such as 01/02/2024, if there are any."
    )
