"""Weka's ARFF: a header that declares each attribute, then dense or sparse rows."""

import math
import re
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, listed, quoted
from pukeko.io.formats.arff_syntax import (
    QUOTED,
    date_reader,
    split_fields,
    split_words,
    unquote,
    without_comment,
)
from pukeko.io.formats.content import Content
from pukeko.io.formats.text import lines_of
from pukeko.io.gathering import written_columns
from pukeko.io.limits import Limits
from pukeko.io.options import ReadAs
from pukeko.io.raw import RawTable, Typed, Written, unique_names
from pukeko.io.writers import ORDERED_COMMENT
from pukeko.table.cells.words import MISSING, tidy
from pukeko.table.schema import Column

_ATTRIBUTE = re.compile(rf"@attribute\s*+({QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_NUMERIC = re.compile(r"(numeric|real|integer)\s*([\[(].*[\])])?", re.IGNORECASE)
_WEIGHT = re.compile(r"\{([^{}'\"]*+)\}$")

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    """A declared column. `read` parses a value, raising ValueError or KeyError; None for text."""

    column: Column
    read: Callable[[str], float] | None
    wanted: str = ""


def read_arff(data: Content, limits: Limits) -> RawTable:
    lines = enumerate(lines_of(data, limits), 1)
    attributes = _read_header(lines, limits)
    width = len(attributes)
    places, weights = array("q"), array("d")
    sparse = _SparseRows(width)

    def dense_rows() -> Iterator[list[str]]:
        most_rows = limits.max_cells // width
        for number, line in lines:
            if not (line := without_comment(line, number)):
                continue
            line, weight = _split_weight(line, number) if line[-1] == "}" else (line, 1.0)
            if line.startswith("{"):
                sparse.add(len(places), line, number)
            else:
                yield _dense_fields(line, width, number)
            places.append(number)
            weights.append(weight)
            if len(places) > most_rows:
                limits.check_shape(len(places), width)

    dense = written_columns(dense_rows(), width)
    table = RawTable([], np.array(places), "line", ReadAs(format="arff"))
    dense.reverse()
    for position, attribute in enumerate(attributes):
        written = dense.pop()
        tokens, codes = sparse.merged(position, written, len(table))
        table.columns.append(_typed(attribute, tokens, codes, table))
    if weights.count(1.0) < len(weights):
        table.weights = np.array(weights)
    return table


def _bad(number: int, fault: str) -> InvalidInput:
    return InvalidInput("bad_arff", f"In line {number}, {fault}")


def _read_header(lines: Lines, limits: Limits) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, whole in lines:
        if whole.lstrip().lower().startswith("@relation"):
            continue
        if not (line := without_comment(whole, number)):
            continue
        if line.lower() == "@data" and attributes:
            names = unique_names(attribute.column.name for attribute in attributes)
            return [
                replace(attribute, column=replace(attribute.column, name=name))
                for attribute, name in zip(attributes, names, strict=True)
            ]
        if not (parts := _ATTRIBUTE.fullmatch(line)):
            raise _bad(
                number,
                f"{quoted(line)} is not part of an ARFF header. That takes '@relation NAME', "
                "'@attribute NAME TYPE' for each column, and then '@data'.",
            )
        kind = parts[2]
        if kind.startswith("{") and not kind.endswith("}"):
            kind = " ".join([kind, *_rest_of_values(lines, number)])
        ordered = whole.rstrip().endswith(ORDERED_COMMENT)
        attributes.append(_attribute(unquote(parts[1]), kind, ordered, number))
        limits.check("max_columns", len(attributes), "columns")
    raise InvalidInput("bad_arff", "The ARFF file has no '@data' line, and so no rows.")


def _rest_of_values(lines: Lines, opened: int) -> Iterator[str]:
    for number, whole in lines:
        if (line := without_comment(whole, number)).startswith("@"):
            break
        yield line
        if line.endswith("}"):
            return
    raise _bad(opened, "the list of values does not end with '}'.")


def _attribute(name: str, kind: str, ordered: bool, number: int) -> _Attribute:
    if kind.startswith("{"):
        fields = split_fields(kind[1:-1])
        tokens = fields if fields and len(fields) > 1 else split_words(kind[1:-1])
        values = tuple(dict.fromkeys(unquote(token) for token in tokens if tidy(token)))
        codes = {value: float(code) for code, value in enumerate(values)}
        wanted = f"among its declared values, {listed(values)}"
        return _Attribute(Column(name, "nominal", values, ordered), codes.__getitem__, wanted)
    if _NUMERIC.fullmatch(kind):
        return _Attribute(Column(name), _number, "a number")
    if kind.lower() == "string":
        return _Attribute(Column(name, "text"), None)
    if kind.lower().split()[0] == "date":
        pattern = unquote(kind[4:])
        wanted = f"a date in the form {quoted(pattern or 'yyyy-MM-ddTHH:mm:ss')}"
        return _Attribute(Column(name, "date"), date_reader(pattern), wanted)
    raise _bad(
        number,
        f"the attribute {quoted(name)} has the type {quoted(kind)}. Use numeric, string, date "
        "or a list of values in braces, and put quotes around a name with spaces.",
    )


def _number(word: str) -> float:
    return float(word.replace("_", "?").replace("−", "-"))  # Python would read 1_000.


def _split_weight(line: str, number: int) -> tuple[str, float]:
    opened = line.rfind("{")
    if opened <= 0 or not (found := _WEIGHT.match(line, opened)):
        return line, 1.0
    try:
        weight = _number(found[1])
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise _bad(number, f"the weight {quoted(found[1])} is not a number of 0 or more.")
    return line[:opened].rstrip().removesuffix(",").rstrip(), weight


def _dense_fields(line: str, width: int, number: int) -> list[str]:
    fields = split_fields(line)
    if fields is not None and len(fields) == width:
        return fields
    words = split_words(line)  # Weka lets spaces and tabs separate values too.
    if len(words) != width:
        raise InvalidInput(
            "ragged_row",
            f"The row in line {number} has {len(fields or words)} values where the header "
            f"declares {width} attributes: {quoted(line)}. Write ? for a missing value, and put "
            "quotes around one that holds a comma or a space.",
        )
    return words


class _SparseRows:
    """Rows such as {0 3, 2 spam}, which leave out every cell that is 0."""

    def __init__(self, width: int) -> None:
        self.rows = array("q")
        self.cells: list[dict[int, str]] = [{} for _ in range(width)]

    def add(self, row: int, line: str, number: int) -> None:
        words = split_words(line[1:-1])
        if not line.endswith("}") or len(words) % 2:
            raise _bad(number, f"{quoted(line)} is not a sparse row such as {{0 3, 2 spam}}.")
        self.rows.append(row)
        for index, token in zip(words[::2], words[1::2], strict=True):
            position = int(index) if index.isdecimal() and len(index) < 10 else len(self.cells)
            if position >= len(self.cells) or row in self.cells[position]:
                raise _bad(
                    number,
                    f"the index {quoted(index)} is repeated, or is not from 0 to "
                    f"{len(self.cells) - 1}.",
                )
            self.cells[position][row] = token

    def merged(self, position: int, dense: Written, rows: int) -> tuple[pa.Array, np.ndarray]:
        """Return a column's tokens (null for an omitted cell) and each row's index into them."""
        if not self.rows:
            return dense.words, dense.codes
        tokens = dense.words.to_pylist()
        cells = self.cells[position]
        codes = np.full(rows, -1)
        if len(dense.codes):
            codes[np.delete(np.arange(rows), self.rows)] = dense.codes
        index: dict[str, int] = {}
        codes[list(cells)] = [
            index.setdefault(token, len(tokens) + len(index)) for token in cells.values()
        ]
        return pa.array([*tokens, *index, None], pa.large_string()), codes


def _typed(attribute: _Attribute, tokens: pa.Array, codes: np.ndarray, table: RawTable) -> Typed:
    column = attribute.column
    if column.type == "numeric":
        with suppress(pa.ArrowInvalid):  # Then each token is read alone, which finds the fault.
            words = pc.replace_substring(pc.ascii_trim_whitespace(tokens), "?", "nan")
            return Typed(column, words.cast(pa.float64()).fill_null(0).to_numpy()[codes])
    strings: dict[str, int] = {}
    meanings = array("d")
    for code, token in enumerate(tokens.to_pylist()):
        if token is None:  # The number 0 or the first declared value; a string has neither.
            meanings.append(math.nan if column.is_coded and not column.values else 0.0)
        elif tidy(token) in MISSING:
            meanings.append(math.nan)
        elif attribute.read is None:
            meanings.append(strings.setdefault(unquote(token), len(strings)))
        else:
            try:
                meanings.append(attribute.read(unquote(token)))
            except (ValueError, KeyError):
                raise _bad(
                    table.places[np.argmax(codes == code)],
                    f"the attribute {quoted(column.name)} holds {quoted(unquote(token))}, which "
                    f"is not {attribute.wanted}. Correct it, or write ? for a missing value.",
                ) from None
    cells: Floats = np.array(meanings)[codes]
    return Typed(replace(column, values=tuple(strings)) if strings else column, cells)
