"""Walking trees that are data in a query, so that their size and depth cost it little.

Leaves are added up in the model's own order, so that rounding settles a tie as it does there.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Floats
from pukeko.export.forks import NOT_ROUTED, Forks
from pukeko.export.sql.dialects import TINY, DuckDB
from pukeko.export.sql.query import Query
from pukeko.export.sql.steps import Cells


def walked(forks: Forks, query: Query, cells: Cells, outputs: int, only_if: str = "") -> list[str]:
    """Return the sums of the leaves that a row reaches, by the part of it that reaches each.

    only_if: a test. Rows that fail it are not walked, and their sums mean nothing.
    """
    if not len(forks.cut):
        return [*map(query.dialect.double, forks.sums_of_bare_trees(outputs).tolist())]
    # No database has an infinity to write, and Postgres raises an error where a product underflows.
    values = np.where(np.abs(forks.values) < TINY**2, 0, forks.values)
    shares = np.where(forks.shares < TINY, 0, forks.shares)
    forks = forks._replace(cut=forks.cut.clip(max=np.finfo(float).max), shares=shares)
    by_output = [*values.T]
    if len(by_output) < outputs:
        by_output = [np.where(forks.slots == slot, values[:, 0], 0) for slot in range(outputs)]
    row = [cells[at].value for at in forks.features]
    walk = _by_lists if isinstance(query.dialect, DuckDB) else _by_recursion
    return query.columns_of(*walk(forks, query, row, by_output, only_if or "1 = 1"))


def _by_recursion(
    forks: Forks, query: Query, row: list[str], values: list[Floats], only_if: str
) -> tuple[list[str], str]:
    """A line of the walk is a part of the row at a fork, or at a leaf.

    A fork's two sides are the edges from `_next` on, and a leaf's line of values is -1 - `_next`.
    The last edges lead to the roots.
    """
    dialect, places = query.dialect, np.append(forks.sides, forks.roots)
    is_fork, edge = places >= 0, "_next + _side"

    def by_edge(by_fork: NDArray[Any]) -> str:
        return dialect.element(np.where(is_fork, by_fork[places.clip(min=0)], 0), edge)

    cells = " ".join(f"WHEN {at} THEN {cell}" for at, cell in enumerate(row))
    key, offset = "_cell", "-1"
    if (forks.offset != NOT_ROUTED).any():
        route = dialect.element(forks.routes, "_offset + CAST(_cell AS INTEGER)")
        key, offset = f"CASE WHEN _offset < 0 THEN _cell ELSE {route} END", by_edge(forks.offset)
    share = dialect.element(forks.shares.ravel(), edge)
    roots = ", ".join(f"({forks.sides.size + tree})" for tree in range(len(forks.roots)))
    zero, one = dialect.double(0), dialect.double(1)
    leaves = (
        f"(WITH RECURSIVE _roots (_edge) AS (VALUES {roots}),\n"
        "_sides (_side) AS (VALUES (0), (1)),\n"
        "_walk (_next, _part, _cell, _cut, _offset, _order, _step) AS (\n"
        f"SELECT _edge, {one}, {zero}, {zero}, -1, {one} * _edge, {one} / 2\n"
        f"FROM _roots WHERE {only_if}\n"
        "UNION ALL SELECT\n"
        f"  {dialect.element(np.where(is_fork, 2 * places, places), edge)},\n"
        f"  CASE WHEN _cell IS NULL THEN _part * {share} ELSE _part END,\n"
        f"  CAST(CASE {by_edge(forks.feature)} {cells} END AS FLOAT8),\n"
        f"  {by_edge(forks.cut)},\n"
        f"  {offset},\n"
        f"  _order - _side * _step, CASE WHEN _step > {TINY} THEN _step / 2 ELSE 0 END\n"
        f"FROM _walk CROSS JOIN _sides WHERE CASE WHEN _next < 0 OR _part < {TINY} THEN 1 = 0\n"
        f"  WHEN _cell IS NULL THEN 1 = 1 ELSE ({key} > _cut) = (_side = 1) END)\n"
        f"SELECT _next, _part FROM _walk WHERE _next < 0 AND _part >= {TINY} ORDER BY _order)"
    )
    sums = [f"SUM(_part * {dialect.element(own, '-1 - _next')})" for own in values]
    return sums, f"{leaves} AS _leaves"


def _by_lists(
    forks: Forks, query: Query, row: list[str], values: list[Floats], only_if: str
) -> tuple[list[str], str]:
    """DuckDB would keep every step of every row of a recursive query, so it moves a list down."""
    tables: dict[str, NDArray[Any]] = {
        "_roots": forks.roots,
        "_features": forks.feature + 1,
        "_cuts": forks.cut,
        "_sides": forks.sides.ravel(),
        "_shares": forks.shares.ravel(),
        **{f"_values{output}": own for output, own in enumerate(values)},
    }
    key = cell = "_row[_features[_p.place + 1]]"
    if (forks.offset != NOT_ROUTED).any():
        tables |= {"_offsets": forks.offset, "_routes": forks.routes}
        offset = "_offsets[_p.place + 1]"
        route = f"_routes[{offset} + CAST({cell} AS INTEGER) + 1]"
        key = f"CASE WHEN {offset} < 0 THEN {cell} ELSE {route} END"
    both = ", ".join(
        f"{{place: _sides[2 * _p.place + {side}], part: _p.part * _shares[2 * _p.place + {side}]}}"
        for side in (2, 1)
    )
    step = (
        "CASE WHEN _p.place < 0 THEN [_p]\n"
        f"  WHEN {cell} IS NULL THEN [_q FOR _q IN [{both}] IF _q.part > 0]\n"
        f"  ELSE [{{place: _sides[2 * _p.place + 1 + CAST({key} > _cuts[_p.place + 1] AS INTEGER)],"
        " part: _p.part}] END"
    )
    roots = "[{place: _root, part: 1e0} FOR _root IN _roots IF _is_wanted]"
    levels = f"list_resize([{roots}], {1 + sum(1 for _ in forks.levels())})"
    leaves = f"list_reduce({levels}, lambda _parts, _level: flatten([{step} FOR _p IN _parts]))"
    lists = ",\n".join(f"  {_list(own)} AS {name}" for name, own in tables.items())
    sums = [
        f"list_sum([_p.part * _values{output}[-_p.place] FOR _p IN _leaves])"
        for output in range(len(values))
    ]
    given = f"SELECT [{', '.join(row)}] AS _row, {only_if} AS _is_wanted,\n{lists}"
    return sums, f"(SELECT *, {leaves} AS _leaves FROM ({given}))"


def _list(values: NDArray[Any]) -> str:
    """It is a subquery, since DuckDB would copy a constant for each batch of rows."""
    kind, text = (
        "FLOAT8" if values.dtype.kind == "f" else "INTEGER",
        ",".join(map(repr, values.tolist())),
    )
    return f"(SELECT CAST(string_split(_text, ',') AS {kind}[]) FROM (SELECT '{text}' AS _text))"
