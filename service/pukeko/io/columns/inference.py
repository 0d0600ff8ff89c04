"""Infer each column's type and parsing settings (its `Reading`) from all of its values."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pukeko.arrays import Bools
from pukeko.errors import InvalidInput, Option, quoted, suggestion
from pukeko.io.columns.both_ways import BothWays, may_suit, read_dates, read_numbers, reads_any
from pukeko.io.columns.categories import as_categories
from pukeko.io.columns.conventions import Conventions
from pukeko.io.columns.plain import read_plain_numbers
from pukeko.io.columns.quantities import as_quantities, has_only_stray_words
from pukeko.io.columns.suspicions import warn_of_suspicions
from pukeko.io.options import ColumnOptions, ReadingOptions, ReadOptions
from pukeko.io.raw import RawTable, Typed, Written
from pukeko.table.cells.dates import read_date, read_date_or_serial
from pukeko.table.cells.markers import Markers, is_placeholder
from pukeko.table.cells.numerals import read_known_number, read_number
from pukeko.table.cells.words import match_names, natural_order
from pukeko.table.reading import Quantity
from pukeko.table.schema import ColumnType

_FEW_WORDS = 50
_NOUNS = {"numeric": "number", "date": "date"}


def column_options(table: RawTable, options: ReadOptions) -> dict[str, ColumnOptions]:
    """Return an upload's options for each column."""
    names = dict.fromkeys(column.name for column in table.columns)
    shared = ColumnOptions(**options.model_dump(include=set(ReadingOptions.model_fields)))
    chosen = {} if shared == ColumnOptions() else dict.fromkeys(names, shared)
    kinds: tuple[ColumnType, ...] = ("numeric", "nominal", "date", "text")
    for kind in kinds:
        matches = match_names(getattr(options, kind), names)
        for given in getattr(options, kind):
            if given not in matches:
                raise InvalidInput(
                    "unknown_column",
                    f"There is no column {quoted(given)} to read as {kind}. "
                    + suggestion(given, names),
                )
            if (other := chosen.get(matches[given], shared).type) not in (None, kind):
                raise InvalidInput(
                    "conflicting_types", f"{quoted(given)} cannot be both {other} and {kind}."
                )
            chosen[matches[given]] = shared.model_copy(update={"type": kind})
    return chosen


def type_columns(records: RawTable, only: Collection[str] | None = None) -> list[Typed]:
    """Type the data rows by `records.options`. Warnings and guesses are added to `records`."""
    table = records.data_rows()
    if not len(table):
        raise InvalidInput("no_rows", "The file has no rows of data.")
    conventions = Conventions(table)

    def settled(draft: Typed | BothWays) -> Typed:
        if isinstance(draft, Typed):
            return draft
        return as_quantities(draft, conventions.choose(draft), table)

    drafts, plain = [], read_plain_numbers(table, conventions) if only is None else {}
    for column in table.columns:
        if only is not None and column.name not in only:
            conventions.recall(column.name)
            continue
        draft = plain.get(column.name) or _draft(column, table)
        if isinstance(draft, BothWays):
            conventions.observe(draft)
        # A doubtful column waits for what the others prove.
        drafts.append(
            draft if isinstance(draft, BothWays) and draft.is_doubtful else settled(draft)
        )
    columns = []
    for typed in map(settled, drafts):
        finished = typed if typed.name in plain else _finished(typed, table)
        columns.append(_with_usual_way(finished, conventions))
    if only is None:
        warn_of_suspicions(columns, table)
    records.read_as = table.read_as
    return columns


def _draft(column: Written | Typed, table: RawTable) -> Typed | BothWays:
    """Infer a column's type. Categories are final; numbers and dates are still read both ways."""
    options = table.options_for(column.name)
    if isinstance(column, Typed):
        stays_coded = column.column.is_coded and options.type in ("nominal", "text")
        if stays_coded or options.type in (None, column.column.type):
            return _declared(column, options)
        column = column.written()
    if options.type in ("nominal", "text"):
        return as_categories(column, table)
    if options.type is not None:
        return _forced(column, options.type, table)
    nearly, markers = None, Markers(options.missing, options.merge_case)
    # Most categories are ruled out sooner by trying their words than by reading the column.
    has_few_words = len(column.words) <= _FEW_WORDS and not _is_empty(column, markers)
    for read_all, read in ((read_numbers, read_number), (read_dates, read_date)):
        if reads_any(column.words, read) if has_few_words else may_suit(column, read):
            either = read_all(column, read).without(markers)
            both = either.held_to(options.first_way(either.type))
            if both.unreadable.any():
                if has_only_stray_words(both):
                    return both
                nearly = both if _is_near_miss(both) or not either.unreadable.any() else nearly
            elif both.readable.any() or _is_empty(column, markers):
                return both
    if nearly is not None:
        option = Option("missing")
        table.warn(
            "mixed_column",
            f"The column {quoted(column.name)} is mostly {_NOUNS[nearly.type]}s, but was read as "
            f"words because of {_first_of(nearly.unreadable, column, table)}. Correct that, or if "
            f"it means missing, name it in {option}.",
            column.name,
            nearly.unreadable[column.codes],
            [option],
        )
    return as_categories(column, table)


def _declared(typed: Typed, options: ColumnOptions) -> Typed:
    """Apply the options to a column whose file declares its type."""
    column, markers = typed.column, Markers(options.missing, options.merge_case)
    reading = column.reading.with_missing(options.missing)
    reading = replace(reading, merge_case=reading.merge_case and options.merge_case)
    if not column.is_coded:
        kind: Quantity = "date" if column.type == "date" else "numeric"
        reading = reading.with_way(kind, options.first_way(kind))
        cells = typed.without(markers.values(kind, reading.first_way(kind))).cells
        return Typed(replace(column, reading=reading), cells)
    values = [value for value in column.values if not markers.has_category(value)]
    if options.type not in (None, column.type):
        column, values = replace(column, type=options.type, ordered=False), natural_order(values)
    return Typed(replace(column, reading=reading), typed.cells).recoded(values)


def _forced(column: Written, wanted: Quantity, table: RawTable) -> BothWays:
    options = table.options_for(column.name)
    if wanted == "date":
        both = read_dates(column, read_date_or_serial)
    else:
        both = read_numbers(column, read_known_number)
    both = both.without(Markers(options.missing, options.merge_case))
    both = both.held_to(options.first_way(wanted))
    if both.unreadable.any() and not has_only_stray_words(both):
        faulty = both.unreadable.copy()
        words = column.words.filter(faulty).to_pylist()
        faulty[both.unreadable] = [not is_placeholder(word.strip()) for word in words]
        if faulty.any():
            raise InvalidInput(
                f"not_a_{_NOUNS[wanted]}",
                f"The column {quoted(column.name)} holds {_first_of(faulty, column, table)}, which "
                f"is not a {_NOUNS[wanted]}. Correct it, or if it means missing, name it in "
                "'missing'.",
            )
    return both


def _is_empty(column: Written, markers: Markers) -> bool:
    words = map(column.word, range(len(column.words)))
    return all(word in ("", "?") or markers.has_category(word) for word in words)


def _is_near_miss(both: BothWays) -> bool:
    """Whether a few words alone keep the column from being numbers or dates."""
    if not both.readable.any():
        return False
    words, others = both.rows_among(both.unreadable), both.rows_among(both.readable)
    few_kinds = bool(both.unreadable.sum() < both.readable.sum())
    return 0 < 4 * words <= others or (0 < words <= others and few_kinds)


def _first_of(words: Bools, column: Written, table: RawTable) -> str:
    row = column.first_row(words)
    return f"{quoted(column.cell(row))} in {table.place(row)}"


def _with_usual_way(typed: Typed, conventions: Conventions) -> Typed:
    """Use the file's convention if the column showed none."""
    column, kind = typed.column, typed.column.type
    if kind not in ("numeric", "date") or column.reading.first_way(kind) is not None:
        return typed
    if (usual := conventions.usual(kind)) is None:
        return typed
    return Typed(replace(column, reading=column.reading.with_way(kind, usual)), typed.source)


def _finished(typed: Typed, table: RawTable) -> Typed:
    """Make infinities missing, and note the scale of the numbers."""
    column = typed.column
    if column.is_coded:
        return typed
    cells, source, reading = typed.cells, typed.source, column.reading
    if (infinite := np.isinf(cells)).any():
        table.warn(
            "infinite_number",
            f"The column {quoted(column.name)} holds an infinity in "
            f"{table.place(int(infinite.argmax()))}. Infinities count as missing.",
            column.name,
            infinite,
        )
        cells = source = np.where(infinite, np.nan, cells)
    if column.type == "numeric":
        reading = reading.with_scale_of(cells)
    return Typed(replace(column, reading=reading), source)
