"""A rule's condition in words and as JSON."""

import math

from pukeko.explain.records import ConditionRecord
from pukeko.models.rules.condition import Condition
from pukeko.table import Column


def condition_text(condition: Condition, column: Column) -> str:
    if condition.takes_no_value:
        return f"{column.name} is missing"
    if statement := column.statement(condition.values):
        return statement
    text = _category_text(condition, column) if column.is_coded else _range_text(condition, column)
    return f"({text} or missing)" if condition.missing == 1 else text


def _category_text(condition: Condition, column: Column) -> str:
    codes, equal, among = list(condition.values), "=", "in"
    if len(codes) == len(column.values) > 1:
        return f"{column.name} is known"
    if len(codes) > max(len(column.values) / 2, 2):
        codes, equal, among = condition.other_codes(column), "!=", "not in"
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


def condition_json(condition: Condition, column: Column) -> ConditionRecord:
    text, missing = condition_text(condition, column), condition.missing
    described = ConditionRecord(feature=column.name, text=text, missing=missing)
    if column.is_coded or condition.takes_no_value:
        return described | {"values": [column.values[code] for code in condition.values]}
    low, high = (
        column.to_json(end) if math.isfinite(end) else None
        for end in (condition.low, condition.high)
    )
    return described | {"above": low, "at_most": high}
