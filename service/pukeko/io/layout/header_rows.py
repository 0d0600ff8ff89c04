"""Find a header's rows: just one, or groups above names, or names above descriptions."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice, pairwise

from pukeko.io.layout.header_names import (
    SURVEY_FILLERS,
    are_descriptions,
    are_placeholders,
    has_groups,
    joined_names,
    naming_row,
    repeats_labels,
)
from pukeko.io.layout.likeness import (
    COLUMNS_JUDGED,
    Row,
    are_quantities,
    is_missing,
    is_quantity,
    is_year,
    shape,
    stands_for_number,
    vote,
)
from pukeko.io.layout.units import are_units
from pukeko.io.raw import unique_names
from pukeko.table.cells.words import match_names

_MAX_HEADER_ROWS = 4
_TYPE = re.compile(
    r"(?i)u?int(eger)?\d*|float\d*|double|real|decimal|num(eric|ber)?|str(ing)?|text|(var)?char"
    r"|bool(ean)?|date(time)?|continuous|discrete|nominal|categor(y|ical)|factor|object"
)


@dataclass(frozen=True)
class Header:
    """A table's header. `line` is that of the row of names, or of the first such row."""

    rows: list[Row]
    names: list[str]
    line: int


def find_header(head: list[Row], start: int, has_names: bool) -> Header | None:
    """Find the header around `head[start]`, the first full row (not data if `has_names`)."""
    first = head[start]
    if not has_names and not (has_groups(first.cells) and _has_only_years(first)):
        return None
    end = _end_of_header(head, start, start + 1)
    if not has_names and end == start + 1:
        return None
    top = start
    while top and end - top < _MAX_HEADER_ROWS and _labels_groups(head[top - 1], head[top:end]):
        top -= 1
    return _header_of(head, top, _end_of_header(head, top, end) if top < start else end)


def header_for_model(
    head: list[Row], start: int, found: Header | None, expected: Collection[str]
) -> Header | None:
    """Return `found`, unless nearby rows make a header with more of a model's columns.

    A file to predict may have too few rows to show where its header ends.
    """

    def matches(header: Header | None) -> int:
        return len(match_names(expected, set(unique_names(header.names)))) if header else 0

    if matches(found) == len(expected) or not any(row.filled > 1 for row in head):
        return found
    headers = [found]
    if found and len(found.rows) > 1:
        headers += [Header(found.rows, row.cells, row.line) for row in found.rows]
    for top in range(max(start - _MAX_HEADER_ROWS + 1, 0), start + 2):
        for end in range(top + 2, min(top + _MAX_HEADER_ROWS, len(head)) + 1):
            rows = head[top:end]
            if not _are_stacked(rows):
                break
            names = joined_names([row.cells for row in rows])
            # Only a name made of several cells shows that the rows belong together.
            if match_names(expected, set(names).difference(*(row.cells for row in rows))):
                rows = head[top : _end_of_header(head, top, end)]
                headers.append(Header(rows, joined_names([r.cells for r in rows]), rows[0].line))
    return max(headers, key=matches)


def _header_of(head: list[Row], top: int, end: int) -> Header:
    rows = head[top:end]
    cells = [row.cells for row in rows]
    at = naming_row(cells)
    if at is None:
        return Header(rows, joined_names(cells), rows[0].line)
    return Header(rows, cells[at], rows[at].line)


def _are_stacked(rows: list[Row]) -> bool:
    """Whether rows are equally long, and none but the first follows an empty line."""
    return all(len(b.cells) == len(a.cells) and not b.after_gap for a, b in pairwise(rows))


def _has_only_years(row: Row) -> bool:
    return all(is_year(cell) or not is_quantity(cell) for cell in row.cells[:COLUMNS_JUDGED])


def _labels_groups(above: Row, rows: list[Row]) -> bool:
    """Whether a sparse row tells apart columns that the rows under it do not. A title does not."""
    if not _are_stacked([above, *rows]) or not has_groups(above.cells):
        return False
    if above.cells[0].endswith(":") or above.cells[0].startswith("#"):
        return False
    lower = [row.cells for row in rows]
    before, after = joined_names(lower), joined_names([above.cells, *lower])
    spreads = any(
        not label and old != new for label, old, new in zip(above.cells, before, after, strict=True)
    )
    if repeats_labels(above.cells) and len(set(above.cells) - {""}) > 1:
        return True
    return spreads and len(set(after) - {""}) > len(set(before) - {""})


def _end_of_header(head: list[Row], top: int, known_end: int) -> int:
    """Return the index in `head` of the first row under the header, at least `known_end`."""
    for end in range(min(top + _MAX_HEADER_ROWS, len(head)), known_end, -1):
        rows = head[top:end]
        if not _are_stacked(rows) or rows[-1].cells == rows[0].cells:
            continue
        own = [row.cells for row in rows]
        body = _records_under(own, head[end:])
        columns = [column for _, *column in islice(zip(own[0], *body, strict=True), COLUMNS_JUDGED)]
        if not has_groups(own[0]) and are_units(own[-1], columns):
            continue  # Units add nothing to whole names, and have a warning of their own.
        if all(cell.startswith('{"ImportId"') for cell in own[-1]):  # Qualtrics
            return end
        if all(
            _continues_header(own[at], own[:at], columns)
            or (at < len(own) - 1 and are_units(own[at], columns))
            for at in range(known_end - top, len(own))
        ):
            return end
    return known_end


def _records_under(header: list[list[str]], rows: list[Row]) -> list[list[str]]:
    """Return the rows without repeats of the header. A lone copy of a lower row is data."""
    fitting = [row.cells for row in rows if len(row.cells) == len(header[0])]
    others = [cells for cells in fitting if cells not in header]
    if len(others) == len(fitting):
        return fitting
    columns = islice(zip(*others[-30:], strict=True), COLUMNS_JUDGED)
    numeric = [at for at, column in enumerate(columns) if are_quantities(column)]
    names = [cells for cells in header if not all(_may_be_number(cells[at]) for at in numeric)]
    records = []
    in_repeat = False
    for cells in fitting:
        in_repeat = cells == header[0] or (in_repeat and cells in header)
        if not in_repeat and cells not in names:
            records.append(cells)
    return records


def _may_be_number(cell: str) -> bool:
    return is_quantity(cell) or is_missing(cell)


def _continues_header(cells: list[str], above: list[list[str]], columns: list[list[str]]) -> bool:
    """Whether a row continues the header. When in doubt, it is data."""
    if len(cells) < 2:
        return False
    if len(above) > 1 and _names_index(cells, above, columns):
        return True
    grouped = has_groups(above[0])
    found = defaultdict(list)
    for cell, column in zip(cells, columns, strict=False):
        found[_compare(cell, column, grouped)].append(cell)
    if SURVEY_FILLERS.intersection(cells).difference(found["value"], found["constant"]):
        return not cells[0] or (grouped and not found["value"])
    if found["value"] or found["constant"]:
        return False
    if grouped and _divides_groups(cells, above[0], columns, found):
        return True
    is_full = 2 * sum(map(bool, cells)) > len(cells)
    return is_full and not found["choice"] and _describes_names(cells, above[0], found)


def _divides_groups(
    cells: list[str], labels: list[str], columns: list[list[str]], found: dict[str, list[str]]
) -> bool:
    """Whether a row names the columns that share a label. `found`: its cells by `_compare`."""
    triples = zip(cells[1:], labels[1:], columns[1:], strict=False)
    if any(not cell and not label and any(column) for cell, label, column in triples):
        return False
    over_numbers = found["name over numbers"] + found["stands for number"]
    if found["hole"] and not cells[0]:  # The label above is merged down over both rows.
        return len(over_numbers) + len(found["name over categories"]) + len(found["choice"]) > 1
    if len(set(found["name over numbers"])) > 1 and (found["hole"] or not found["alike"]):
        return True
    return len(set(over_numbers)) > 1 and len(over_numbers) > 3


def _describes_names(cells: list[str], names: list[str], found: dict[str, list[str]]) -> bool:
    """Whether a row gives other names, descriptions or types. `found`: its cells by `_compare`."""
    over_numbers = len(set(found["name over numbers"]))
    foreign = len(found["name over numbers"]) + len(found["name over categories"])
    if len(found["stands for number"]) >= max(over_numbers, 1):
        return False
    if over_numbers and all(_TYPE.fullmatch(cell) for cell in cells if cell):
        return True
    if over_numbers == 1 < len(found["name over numbers"]):
        return False  # One remark in place of every number.
    echoes = sum(map(_echoes, cells, names))
    if over_numbers and 2 * echoes >= len(cells):
        return True
    if are_descriptions(cells, names):
        if over_numbers > 1:
            return True
        if found["alike"]:
            return False
        return len(cells) in (foreign, echoes) or (over_numbers > 0 and _has_question(cells))
    if are_placeholders(names) and len(set(cells)) == len(cells) and foreign == len(cells):
        return True
    if are_placeholders(names) and over_numbers > 1 and not found["alike"]:
        return True
    return over_numbers > 1 and foreign > 2 and (over_numbers > 3 or not found["alike"])


def _compare(cell: str, column: list[str], grouped: bool) -> str:
    """Classify a cell against the column below it. One "value" makes its row data."""
    if not cell:
        return "hole" if column and all(column) else "empty"
    if is_quantity(cell):
        is_name = grouped and is_year(cell) and any(column) and not any(map(is_year, column))
        return "name over numbers" if is_name else "value"
    if is_missing(cell):
        return "empty"
    if cell in column:
        # A survey repeats the name of a choice in the rows of those who ticked it.
        others = set(column) - {cell}
        return "choice" if others == {""} else "value" if others else "constant"
    if are_quantities(column[-30:]):
        return "stands for number" if stands_for_number(cell) else "name over numbers"
    verdict = vote(cell, column)
    if verdict == "recurs":
        return "value"
    if verdict == "name over categories":
        return verdict
    pattern = shape(cell)
    if any(shape(word) == pattern for word in column[:30]):
        return "value" if "9" in pattern and not grouped else "alike"
    return "new"


def _echoes(cell: str, name: str) -> bool:
    """Whether a cell holds the name above it, as "Age in years" does."""
    cell, name = (re.sub(r"[\s_]", "", text.casefold()) for text in (cell, name))
    return len(name) > 1 and name in cell


def _has_question(cells: list[str]) -> bool:
    return any(" " in cell and cell.endswith("?") for cell in cells)


def _names_index(cells: list[str], above: list[list[str]], columns: list[list[str]]) -> bool:
    """Whether this is the row where pandas names the index, under several levels of columns."""
    count = sum(map(bool, cells))
    index = cells[:count]
    if 2 * count > len(cells) or not all(index) or any(map(is_quantity, index)):
        return False
    if any(cell in column for cell, column in zip(index, columns, strict=False)):
        return False
    return not any(any(row[:count]) for row in above) or (
        repeats_labels(above[0]) and are_quantities(columns[0])
    )
