"""SQL for a row that a missing value shares among several leaves or rules."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pukeko.arrays import Floats
from pukeko.export.sql.values import sql_name, sql_rows, sql_value
from pukeko.table import Column, Schema


class Link(NamedTuple):
    """share: an expression for how much of what reaches `parent` goes on to `child`."""

    parent: int
    child: int
    share: str


def sql_share(column: Column, test: str, if_missing: float) -> str:
    """How far a row meets a test on a column, from 0 to 1."""
    missing = f"WHEN {sql_name(column)} IS NULL THEN {if_missing!r}"
    return f"CASE {missing} WHEN {test} THEN 1 ELSE 0 END"


def blended_case(
    schema: Schema,
    dividing: Iterable[Column],
    branches: Iterable[Link],
    outputs: Mapping[int, Floats],
) -> str:
    """The WHEN that answers a row which lacks any of the `dividing` columns.

    It walks the branches from node 0, since nested expressions would pass SQLite's limit on depth,
    and adds up the `outputs` of the nodes at which the row's parts end.
    """
    lacking = ", ".join(f"{sql_name(column)} IS NULL" for column in dividing)
    ends = (
        (node, code, sql_value(schema.target, code) if schema.classes else "NULL", repr(amount))
        for node, output in outputs.items()
        for code, amount in enumerate(output.tolist())
        if amount or not schema.classes
    )
    reached = "FROM walk JOIN ends ON ends.node = walk.node"
    answer = (
        f"SELECT label {reached}\n"
        "GROUP BY code, label ORDER BY SUM(part * amount) DESC, code LIMIT 1"
        if schema.classes
        else f"SELECT CAST(SUM(part * amount) AS NUMERIC) {reached}"
    )
    return (
        f"WHEN (1 = 1) IN ({lacking}) THEN (WITH RECURSIVE\n"
        f"branches (parent, child, share) AS ({sql_rows(branches)}),\n"
        f"ends (node, code, label, amount) AS ({sql_rows(ends)}),\n"
        "walk (node, part) AS (SELECT 0, CAST(1 AS FLOAT8) UNION ALL\n"
        "  SELECT child, part * share FROM walk JOIN branches ON parent = node WHERE share > 0)\n"
        f"{answer})"
    )
