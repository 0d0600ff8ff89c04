"""One test on one feature, and how it reads in words, JSON and SQL."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.models.model import Json
from pukeko.models.sql.values import sql_above, sql_at_most, sql_name, sql_value
from pukeko.table import Column


class Condition(NamedTuple):
    """A number meets it if low < cell <= high, and a category if its code is among `values`.

    `low` and `high` bound the codes too. missing: how far a missing value meets it, from 0 to 1.
    """

    feature: int
    low: float = -math.inf
    high: float = math.inf
    values: tuple[int, ...] = ()
    missing: float = 0.0

    @property
    def takes_no_value(self) -> bool:
        return self.low >= self.high

    def met_by(self, columns: Floats) -> Bools:
        """(rows,) for `columns`, (features, rows): which rows meet it in full."""
        cells = columns[self.feature]
        met: Bools = (cells > self.low) & (cells <= self.high)
        if len(self.values) > 1:
            met &= np.isin(cells, self.values)
        if self.missing == 1:
            met |= np.isnan(cells)
        return met


def one_of(feature: int, codes: Iterable[int], missing: float = 0.0) -> Condition:
    values = tuple(sorted(codes))
    if not values:
        return Condition(feature, high=-math.inf, missing=missing)
    return Condition(feature, values[0] - 1, values[-1], values, missing)


def is_missing(feature: int) -> Condition:
    return one_of(feature, (), missing=1.0)


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The same conjunction with one condition per feature, in order of first mention."""
    by_feature: dict[int, Condition] = {}
    for new in conditions:
        if old := by_feature.get(new.feature):
            low, high = max(old.low, new.low), min(old.high, new.high)
            missing = old.missing * new.missing
            if old.values or new.values or low >= high:
                new = one_of(new.feature, set(old.values) & set(new.values), missing)
            else:
                new = Condition(new.feature, low, high, missing=missing)
        by_feature[new.feature] = new
    return tuple(by_feature.values())


def condition_text(condition: Condition, column: Column) -> str:
    if condition.takes_no_value:
        return f"{column.name} is missing"
    text = _category_text(condition, column) if column.is_coded else _range_text(condition, column)
    return f"({text} or missing)" if condition.missing == 1 else text


def _category_text(condition: Condition, column: Column) -> str:
    codes, equal, among = list(condition.values), "=", "in"
    if len(codes) == len(column.values) > 1:
        return f"{column.name} is known"
    if len(codes) > max(len(column.values) / 2, 2):
        codes, equal, among = _other_codes(condition, column), "!=", "not in"
    labels = ", ".join(column.values[code] for code in codes)
    return (
        f"{column.name} {equal} {labels}"
        if len(codes) == 1
        else f"{column.name} {among} {{{labels}}}"
    )


def _range_text(condition: Condition, column: Column) -> str:
    name, low, high = column.name, condition.low, condition.high
    if low == -math.inf:
        return f"{name} <= {column.short_label(high)}" if high < math.inf else f"{name} is known"
    if high == math.inf:
        return f"{name} > {column.short_label(low)}"
    look_alike = column.short_label(low) == column.short_label(high)
    spell = column.label if look_alike else column.short_label
    return f"{spell(low)} < {name} <= {spell(high)}"


def condition_json(condition: Condition, column: Column) -> Json:
    described: Json = {"feature": column.name, "text": condition_text(condition, column)}
    if column.is_coded or condition.takes_no_value:
        described["values"] = [column.values[code] for code in condition.values]
    else:
        for key, bound in (("above", condition.low), ("at_most", condition.high)):
            described[key] = column.to_json(bound) if math.isfinite(bound) else None
    return described | {"missing": condition.missing}


def condition_sql(condition: Condition, column: Column) -> str:
    """NULL, like a category never seen, meets it only where a missing value does so in full."""
    name, takes_missing = sql_name(column), condition.missing == 1
    tests = []
    if column.is_coded:
        codes = _other_codes(condition, column) if takes_missing else condition.values
        labels = ", ".join(sql_value(column, code) for code in codes)
        if not codes:
            return "1 = 1" if takes_missing else "1 = 0"
        if len(codes) == 1:
            tests.append(f"{name} {'<>' if takes_missing else '='} {labels}")
        else:
            tests.append(f"{name} {'NOT IN' if takes_missing else 'IN'} ({labels})")
    elif condition.takes_no_value:
        return f"{name} IS NULL" if takes_missing else "1 = 0"
    else:
        for test, bound in ((sql_above, condition.low), (sql_at_most, condition.high)):
            if math.isfinite(bound):
                tests.append(test(column, bound))
    known = " AND ".join(tests) or f"{name} IS NOT NULL"
    return f"({name} IS NULL OR {known})" if takes_missing else known


def _other_codes(condition: Condition, column: Column) -> list[int]:
    return sorted(set(range(len(column.values))).difference(condition.values))
