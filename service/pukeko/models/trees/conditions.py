"""What leads from a node to each of its children, in words, JSON and SQL."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pukeko.models.model import Json
from pukeko.models.sql.values import sql_above, sql_at_most, sql_name, sql_value
from pukeko.models.trees.nodes import AT_MOST, EQUALS, ROUTED, Nodes, children
from pukeko.table import Column, Schema


@dataclass(frozen=True)
class Condition:
    """A nominal cell is among `codes`, or with `negated` is not; a number is in (above, at_most].

    takes_missing: the rows that lack the value all come this way.
    """

    column: Column
    codes: tuple[int, ...] = ()
    negated: bool = False
    above: float = -math.inf
    at_most: float = math.inf
    takes_missing: bool = False

    @property
    def operator(self) -> str:
        if self.column.is_coded:
            if len(self.codes) == 1:
                return "!=" if self.negated else "="
            return "in" if self.codes else "is missing"
        if self.above == math.inf:
            return "is missing"
        if self.above == -math.inf:
            return "is known" if self.at_most == math.inf else "<="
        return ">" if self.at_most == math.inf else "between"

    def words(self) -> str:
        """All but the column's name."""
        operator = self.operator
        shown = [self.column.short_label(cell) for cell in self._cells()]
        if operator == "in":
            words = "in {" + ", ".join(shown) + "}"
        elif operator == "between":
            words = f"in ({shown[0]}, {shown[1]}]"
        else:
            words = " ".join([operator, *shown])
        return words + " or missing" if self.takes_missing and shown else words

    def text(self) -> str:
        return f"{self.column.name} {self.words()}"

    def json(self) -> Json:
        cells = [self.column.to_json(cell) for cell in self._cells()]
        described: Json = {"feature": self.column.name, "operator": self.operator}
        if self.operator in ("in", "between"):
            described["values"] = cells
        elif cells:
            described["value"] = cells[0]
        return described | {"text": self.text()}

    def sql(self) -> str:
        """True for no NULL, and for no category that the model has never seen."""
        name = sql_name(self.column)
        if self.column.is_coded:
            codes = self.codes
            if self.negated:
                codes = tuple(code for code in range(len(self.column.values)) if code not in codes)
            values = ", ".join(sql_value(self.column, code) for code in codes) or "NULL"
            return f"{name} = {values}" if len(codes) == 1 else f"{name} IN ({values})"
        if self.above == math.inf:
            return "1 = 0"
        bounds = [
            test(self.column, cell)
            for test, cell in ((sql_above, self.above), (sql_at_most, self.at_most))
            if math.isfinite(cell)
        ]
        return " AND ".join(bounds) or f"{name} IS NOT NULL"

    def _cells(self) -> list[float]:
        if self.column.is_coded:
            return list(self.codes)
        return [cell for cell in (self.above, self.at_most) if math.isfinite(cell)]


def conditions(nodes: Nodes, node: int, schema: Schema) -> list[Condition]:
    """One for each child of an inner node."""
    column = schema.features[nodes.feature[node]]
    test, offset, threshold = nodes.test[node], nodes.offset[node], float(nodes.threshold[node])
    below = children(nodes, node)
    if test == EQUALS:
        found = [Condition(column, (int(threshold),), negated) for negated in (False, True)]
    elif test == ROUTED:
        groups: list[list[int]] = [[] for _ in below]
        for code, branch in enumerate(nodes.routes[offset : offset + len(column.values)].tolist()):
            groups[branch].append(code)
        found = [Condition(column, tuple(group)) for group in groups]
    else:
        cuts = [threshold] if test == AT_MOST else nodes.cuts[offset:][: len(below) - 1].tolist()
        bands = zip([-math.inf, *cuts], [*cuts, math.inf], strict=True)
        found = [Condition(column, above=low, at_most=high) for low, high in bands]
    takers = np.flatnonzero(nodes.share[below.start : below.stop])
    if len(takers) == 1:
        found[takers[0]] = replace(found[takers[0]], takes_missing=True)
    return found
