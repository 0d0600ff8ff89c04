"""Explaining a model of derived features by the user's own columns."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.findings import contributions_in_words, effects_in_words, evidence_in_words
from pukeko.explain.records import Explanation, Finding, Value
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.table import Column
from pukeko.table.texts import texts_of

Sources = dict[str, tuple[int, ...]]


def by_own_columns(found: Explanation, model: Pipeline, row: Floats, label: int) -> Explanation:
    """Add up the findings of each column's features. A feature of two columns is split evenly.

    A condition keeps its derived feature, which is made to be read, and gains its `columns`.
    """
    features = model.schema.features
    names = (column.name for column in model.inner.schema.features)
    sources = dict(zip(names, model.step.sources(features), strict=True))

    def merged(findings: list[Finding], figure: Literal["contribution", "effect"]) -> list[Finding]:
        totals = _totals(findings, [own[figure] for own in findings], sources)
        result = [_finding(features, row, column) for column in totals]
        for finding, total in zip(result, totals.values(), strict=True):
            finding[figure] = total
        return result

    old = new = ""
    if "contributions" in found:
        old = contributions_in_words(found["contributions"])
        found["contributions"] = merged(found["contributions"], "contribution")
        new = contributions_in_words(found["contributions"])
    elif "effects" in found:
        old = effects_in_words(found["effects"])
        found["effects"] = merged(found["effects"], "effect")
        new = effects_in_words(found["effects"])
    elif "evidence" in found and all("log_odds" in own for own in found["evidence"]):
        old, new = _merge_evidence(found, model, row, sources, model.schema.classes[label])
    if old:
        found["text"] = found["text"].replace(old, new)
    _name_columns(found, {name: [features[at].name for at in own] for name, own in sources.items()})
    return found


def _merge_evidence(
    found: Explanation, model: Pipeline, row: Floats, sources: Sources, label: str
) -> tuple[str, str]:
    """Return the closing sentences of the text as they were, and as they now are."""
    evidence, features = found["evidence"], model.schema.features
    if any(own["log_odds"] is None for own in evidence):
        return "", ""  # Infinite odds cannot be added up.
    odds = [own["log_odds"] or 0.0 for own in evidence]
    totals, by_name = _totals(evidence, odds, sources), {own["feature"]: own for own in evidence}
    shared = {at for name in by_name for at in sources[name] if name != features[at].name}
    found["evidence"] = [
        _finding(features, row, at) | {"log_odds": total}
        if at in shared
        else by_name[features[at].name]
        for at, total in totals.items()
    ]
    return (
        evidence_in_words(list(zip(evidence, odds, strict=True)), label),
        evidence_in_words(list(zip(found["evidence"], totals.values(), strict=True)), label),
    )


def _totals(findings: list[Finding], amounts: list[float], sources: Sources) -> dict[int, float]:
    """Return the amounts by column, greatest first."""
    totals: dict[int, float] = {}
    for finding, amount in zip(findings, amounts, strict=True):
        columns = sources[finding["feature"]]
        for column in columns:
            totals[column] = totals.get(column, 0.0) + amount / len(columns)
    return dict(sorted(totals.items(), key=lambda item: -abs(item[1])))


def _finding(features: Sequence[Column], row: Floats, at: int) -> Finding:
    value: Value = None
    if features[at].type != "text":
        value = features[at].to_json(row[at])
    elif not np.isnan(row[at]):
        texts, (code,) = texts_of(row[np.newaxis], at)
        value = texts.strings[code]
    return Finding(feature=features[at].name, value=value)


def _name_columns(part: Any, columns: dict[str, list[str]]) -> None:
    """Give every condition on a derived feature the columns that it comes from."""
    if isinstance(part, dict):
        own = columns.get(part["feature"]) if "text" in part and "feature" in part else None
        if own and own != [part["feature"]]:
            part["columns"] = own
    for inner in (
        part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    ):
        _name_columns(inner, columns)
