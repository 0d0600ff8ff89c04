"""Explaining a model of derived features by the user's own columns."""

from typing import Any

from pukeko.arrays import Floats
from pukeko.explain.explainer import finding_of
from pukeko.explain.records import Explanation, Finding
from pukeko.models.wrappers.pipeline import Pipeline

Sources = dict[str, tuple[int, ...]]


def by_own_columns(found: Explanation, model: Pipeline, row: Floats) -> Explanation:
    """Add up the `effects` or `evidence` of each column's features, splitting those of several.

    A condition keeps its derived feature, which is made to be read, and gains its `columns`.
    """
    features = model.schema.features
    names = (column.name for column in model.inner.schema.features)
    sources = dict(zip(names, model.step.sources(features), strict=True))
    if effects := found.get("effects"):
        totals = _totals(effects, [own["effect"] for own in effects], sources)
        found["effects"] = [
            finding_of(model.schema, row, at) | {"effect": total} for at, total in totals.items()
        ]
    # Infinite odds cannot be added up, and a network's evidence has none.
    if (evidence := found.get("evidence")) and None not in (e.get("log_odds") for e in evidence):
        found["evidence"] = _merged_evidence(evidence, model, row, sources)
    _name_columns(found, {name: [features[at].name for at in own] for name, own in sources.items()})
    return found


def _merged_evidence(
    evidence: list[Finding], model: Pipeline, row: Floats, sources: Sources
) -> list[Finding]:
    """A column that is its own only feature keeps its likelihoods."""
    features, by_name = model.schema.features, {own["feature"]: own for own in evidence}
    totals = _totals(evidence, [own["log_odds"] or 0.0 for own in evidence], sources)
    shared = {at for name in by_name for at in sources[name] if name != features[at].name}
    return [
        finding_of(model.schema, row, at) | {"log_odds": total}
        if at in shared
        else by_name[features[at].name]
        for at, total in totals.items()
    ]


def _totals(findings: list[Finding], amounts: list[float], sources: Sources) -> dict[int, float]:
    """Return the amounts by column, greatest first."""
    totals: dict[int, float] = {}
    for finding, amount in zip(findings, amounts, strict=True):
        columns = sources[finding["feature"]]
        for column in columns:
            totals[column] = totals.get(column, 0.0) + amount / len(columns)
    return dict(sorted(totals.items(), key=lambda item: -abs(item[1])))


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
