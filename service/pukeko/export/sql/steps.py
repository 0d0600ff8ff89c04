"""Fitted preprocessing in SQL. A new step, or a new deriver, registers one function here."""

import math
from collections.abc import Sequence
from functools import singledispatch

import numpy as np

from pukeko.export.refusals import CannotHold, unknown_feature, unknown_part
from pukeko.export.spellings import BLANK
from pukeko.export.sql.columns import Cell, made_cell
from pukeko.export.sql.dates import calendar, gap
from pukeko.export.sql.query import Query
from pukeko.features.derived.categories import CategoryScores
from pukeko.features.derived.dates import DateGap, DateParts
from pukeko.features.derived.step import Derived, Deriver
from pukeko.features.derived.sums import WeightedSum
from pukeko.features.discretize import Discretize
from pukeko.features.selection import Selection
from pukeko.features.step import Step
from pukeko.table import Column

Cells = Sequence[Cell]


@singledispatch
def transformed(step: Step, query: Query, cells: Cells, made: Sequence[Column]) -> Cells:
    """Return the cells of the columns `made`, which a step makes of a row."""
    raise unknown_part(step)


@singledispatch
def derived(deriver: Deriver, query: Query, sources: Cells) -> list[str]:
    """Return an expression for each feature that a deriver makes."""
    raise unknown_part(deriver)


@transformed.register
def _selection(step: Selection, query: Query, cells: Cells, made: Sequence[Column]) -> Cells:
    return [cells[at] for at in step.kept]


@transformed.register
def _discretize(step: Discretize, query: Query, cells: Cells, made: Sequence[Column]) -> Cells:
    binned = [*cells]
    for at, cuts in step.cuts_by_feature().items():
        tests = [*(f"<= {query.dialect.number(cut)}" for cut in cuts.tolist()), "IS NOT NULL"]
        cases = (f"WHEN {cells[at].value} {test} THEN {code}" for code, test in enumerate(tests))
        binned[at] = made_cell(query, made[at], f"CASE {' '.join(cases)} END")
    return binned


@transformed.register
def _derived(step: Derived, query: Query, cells: Cells, made: Sequence[Column]) -> Cells:
    found = [cells[at] for at in step.kept]
    for span in step.spans:
        column, date = found[span.place][:2]
        first, last = map(query.dialect.double, (span.first, span.last))
        ends = f"WHEN {date} < {first} THEN {first} WHEN {date} > {last} THEN {last}"
        found[span.place] = made_cell(query, column, f"CASE {ends} ELSE {date} END")
    for deriver in step.derivers:
        sources = [cells[at] for at in deriver.sources]
        given = [source.column for source in sources]
        columns = made[len(found) :][: len(deriver.columns(given))]
        try:
            values = derived(deriver, query, sources)
        except CannotHold:
            values = [query.refused(unknown_feature(deriver, given, own)) for own in columns]
        for column, value in zip(columns, values, strict=True):
            kind = "INTEGER" if column.values else "FLOAT8"
            found.append(made_cell(query, column, f"CAST({value} AS {kind})"))
    return found


@derived.register
def _date_parts(deriver: DateParts, query: Query, sources: Cells) -> list[str]:
    parts = calendar(query, sources[0].instant)
    return [parts[part] for part in deriver.parts]


@derived.register
def _date_gap(deriver: DateGap, query: Query, sources: Cells) -> list[str]:
    return [gap(query.dialect, sources[0].instant, sources[1].instant)]


@derived.register
def _weighted_sum(deriver: WeightedSum, query: Query, sources: Cells) -> list[str]:
    terms = zip(deriver.weights, sources, strict=True)
    return [
        " + ".join(f"({query.dialect.double(weight)}) * {cell.value}" for weight, cell in terms)
    ]


@derived.register
def _category_scores(deriver: CategoryScores, query: Query, sources: Cells) -> list[str]:
    """Each key's value becomes its rank, and the ranks together find the figures."""
    dialect, entries = query.dialect, np.zeros(len(deriver.values), dtype=np.int64)
    sought = ""
    for source, part, values in zip(sources, deriver.parts, deriver.values.T, strict=False):
        if source.column.type == "text":
            raise unknown_part(deriver)
        distinct, ranks = np.unique(values, return_inverse=True)
        rank_of = dict(zip(distinct.tolist(), range(len(distinct)), strict=True))
        blank = rank_of.get(math.inf, -1)
        if source.code:
            codes = [-math.inf, math.inf, *range(len(source.column.values))]
            by_code = np.array([rank_of.get(code, -1) for code in codes])
            rank = dialect.element(by_code, f"{source.code} + {1 - BLANK}")
        else:
            key = query.let(calendar(query, source.instant)[part] if part else source.value)
            known = dialect.look_up({v: at for v, at in rank_of.items() if math.isfinite(v)}, key)
            rank = f"CASE WHEN {key} IS NULL THEN {blank} ELSE {known} END"
        rank = f"NULLIF({query.let(rank)}, -1)"
        sought = f"{sought} * {dialect.double(len(distinct))} + {rank}" if sought else rank
        entries = entries * len(distinct) + ranks
    if len(sources) > 1:
        lines = {float(entry): line for line, entry in enumerate(entries.tolist())}
        sought = dialect.look_up(lines, query.let(sought))
    line = query.let(f"COALESCE({sought}, {len(entries)})")
    return [dialect.element(figures, line) for figures in deriver.figures.T]
