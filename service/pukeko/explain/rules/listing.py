"""Rules set out for reading, as text or as a drawn table."""

from collections.abc import Sequence
from functools import singledispatch
from typing import NamedTuple, cast

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.explain import dot
from pukeko.explain.generic import as_dot, as_text
from pukeko.explain.records import MIN_ANONYMOUS_ROWS, Coverage, FiredRule
from pukeko.explain.text import as_lines
from pukeko.models import Model, View
from pukeko.models.rules.fuzzy import FuzzyRuleSet
from pukeko.models.rules.rule_list import RuleList

MAX_RULES_DRAWN = 30
MAX_RULES_IN_A_SENTENCE = 3
_FIGURES = ("rows", "coverage", "accuracy", "distribution", "alone")
_CHARACTERS_ACROSS = 70
_CLASS_COLOURS = ("#cfe2f7", "#fde0c2", "#d3ecd0", "#f7d2d2", "#e3d7f0", "#f6efc0", "#cdeceb")


class Line(NamedTuple):
    """number: counted from 1, or None for the default. figures: a name and a value for each."""

    number: int | None
    conditions: list[str]
    label: int
    figures: dict[str, str]


@singledispatch
def lines_of(model: Model, depth: int | None) -> tuple[list[str], list[Line], int]:
    """Return a heading, a line for each rule shown and then the default, and the count hidden."""
    raise NotImplementedError


def premise_text(rule: FiredRule) -> str:
    return " and ".join(condition["text"] for condition in rule["conditions"])


def figures_json(counts: Floats, label: int, total: float) -> Coverage:
    """What a rule covers, from the weight of each class under it."""
    rows = float(counts.sum())
    return {
        "rows": rows,
        "coverage": min(rows / total, 1.0),
        "accuracy": float(counts[label]) / rows if rows else None,
    }


def anonymous(rule: FiredRule) -> FiredRule:
    """The rule, less its figures if they are those of very few training rows."""
    if rule["rows"] >= MIN_ANONYMOUS_ROWS:
        return rule
    return cast(FiredRule, {name: value for name, value in rule.items() if name not in _FIGURES})


def figures_text(figures: Coverage) -> dict[str, str]:
    rows, accuracy = figures["rows"], figures["accuracy"]
    return {
        "rows": f"{rows:.1f}".removesuffix(".0") if rows >= 1 else f"{rows:.2g}",
        "coverage": _percent(figures["coverage"]),
        "accuracy": "n/a" if accuracy is None else _percent(accuracy),
    }


def _percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def rule_importance(
    counts: Floats, class_weights: Floats, starts: Ints, features: Ints, width: int
) -> Floats:
    """(width,) importance: each rule's information about the class, shared by its features."""
    shares = counts / class_weights.sum()
    expected = np.outer(shares.sum(axis=1), class_weights / class_weights.sum())
    ratios = np.divide(shares, expected, out=np.ones_like(shares), where=shares * expected > 0)
    bits = np.maximum((shares * np.log2(ratios)).sum(axis=1), 0)
    lengths = np.diff(starts)
    credit = np.repeat(bits / np.maximum(lengths, 1), lengths)
    return np.bincount(features, credit, width).astype(np.float64)


@as_text.register
def _text(model: RuleList | FuzzyRuleSet, view: View) -> str:
    schema, (heading, lines, hidden) = model.schema, lines_of(model, view.depth)
    margin = len(str(len(lines))) + 1
    written = []
    for line in lines:
        figures = ", ".join(f"{name} {value}" for name, value in line.figures.items())
        answer = f"{schema.target.name} = {schema.classes[line.label]}  ({figures})"
        if line.number is None:
            written.append(f"{'':{margin}} OTHERWISE {answer}")
        else:
            premise = " AND ".join(line.conditions) or "anything"
            written.append(f"{f'{line.number}.':>{margin}} IF {premise} THEN {answer}")
    if hidden:
        written.insert(-1, f"{'':{margin}} {_more(hidden)}")
    return as_lines(*heading, "", *written)


@as_dot.register
def _dot(model: RuleList | FuzzyRuleSet, view: View) -> str:
    depth = MAX_RULES_DRAWN if view.depth is None else view.depth
    schema, (heading, lines, hidden) = model.schema, lines_of(model, depth)
    names = list(dict.fromkeys(name for line in lines for name in line.figures))
    titles = ["#", "if", f"then {schema.target.name}", *names]
    across = f' colspan="{len(titles)}"'
    rows = [
        _cell(heading, across + ' border="0"'),
        "".join(_cell([title], ' bgcolor="#e5e7eb"') for title in titles),
    ]
    for line in lines:
        colour = _CLASS_COLOURS[line.label % len(_CLASS_COLOURS)]
        premise = _wrapped(line.conditions) if line.number else ["otherwise"]
        rows.append(
            _cell([str(line.number or "")])
            + _cell(premise)
            + _cell([schema.classes[line.label]], f' bgcolor="{colour}"')
            + "".join(_cell([line.figures.get(name, "")], align="right") for name in names)
        )
    if hidden:
        rows.insert(-1, _cell([_more(hidden)], across))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    table = f'<table border="0" cellborder="1" cellspacing="0" cellpadding="5">{body}</table>'
    return dot.digraph([f'rules [shape=plain, style="", label=<{table}>]'])


def _more(hidden: int) -> str:
    return f"… and {hidden} more (raise the depth to see them)"


def _cell(lines: Sequence[str], attributes: str = "", align: str = "left") -> str:
    text = "".join(f'{dot.escaped(line)}<br align="{align}"/>' for line in lines)
    return f'<td align="{align}"{attributes}>{text}</td>'


def _wrapped(conditions: list[str]) -> list[str]:
    """Lines that break only between conditions."""
    lines = conditions[:1] or ["anything"]
    for condition in conditions[1:]:
        if len(lines[-1]) + len(condition) < _CHARACTERS_ACROSS:
            lines[-1] += f" AND {condition}"
        else:
            lines.append(f"AND {condition}")
    return lines
