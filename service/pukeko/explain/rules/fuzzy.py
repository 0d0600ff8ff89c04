"""Explaining fuzzy rules."""

from typing import cast

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.generic import importance, per_class, reasons, structure
from pukeko.explain.records import ConditionRecord, Explanation, FiredRule
from pukeko.explain.rules import listing
from pukeko.models import Json, View
from pukeko.models.rules.fuzzy import DEFAULT_STRENGTH, SET_NAMES, FuzzyRuleSet


@reasons.register
def _reasons(model: FuzzyRuleSet, row: Floats, label: int, shows_rows: bool) -> Explanation:
    x = np.array(row, ndmin=2)
    memberships = model.memberships(x)[0]
    strengths = memberships * model.certainties
    fired = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)].tolist()
    rules = [
        _rule_json(model, rule)
        | {"membership": float(memberships[rule]), "strength": float(strengths[rule])}
        for rule in fired
    ]
    if not shows_rows:
        rules = [*map(listing.anonymous, rules)]
    classes, probabilities = model.schema.classes, model.predict(x)[0]
    answer, cited = f"{model.schema.target.name} = {classes[label]}", rules
    if label != probabilities.argmax():
        answer += f" with a probability of {probabilities[label]:.3f}"
        cited = [rule for rule in rules if rule["label"] == classes[label]]
    strongest = "; ".join(
        f"rule {rule['number']} ({listing.premise_text(rule)}) says {rule['label']} "
        f"with strength {rule['strength']:.2f}"
        for rule in cited[: listing.MAX_RULES_IN_A_SENTENCE]
    )
    text = f"No rule fires, so the class shares apply: {answer}."
    if rules:
        text = f"The rules that fire sum to {answer}."
        text += f" The strongest: {strongest}." if cited else " None of them is for it."
    totals = memberships @ model.votes + model.default_strengths
    return {"text": text, "rules": rules, "votes": per_class(model, totals)}


@structure.register
def _structure(model: FuzzyRuleSet, view: View) -> Json:
    shown = range(len(model.labels))[: view.depth]
    columns = model.schema.features
    sets = {
        columns[feature].name: {name: columns[feature].to_json(at) for name, at in peaks.items()}
        for feature, peaks in _sets_in_use(model, shown).items()
    }
    return {
        "form": model.form,
        "sets": sets,
        "rules": [_rule_json(model, rule) for rule in shown],
        "hidden_rules": len(model.labels) - len(shown),
        "default": {"label": model.schema.classes[_default(model)], "strength": DEFAULT_STRENGTH},
    }


@importance.register
def _importance(model: FuzzyRuleSet) -> Floats:
    counts = model.counts[:-1] * model.certainties[:, np.newaxis]
    width = len(model.schema.features)
    return listing.rule_importance(counts, model.counts[-1], model.starts, model.features, width)


def _default(model: FuzzyRuleSet) -> int:
    return int(model.counts[-1].argmax())


def _sets_in_use(model: FuzzyRuleSet, shown: range) -> dict[int, dict[str, float]]:
    used = np.unique(model.features[: model.starts[len(shown)]]).tolist()
    return {
        feature: dict(zip(SET_NAMES[len(peaks)], peaks, strict=True))
        for feature in used
        if (peaks := model.peaks_of(feature).tolist())
    }


def _condition_json(model: FuzzyRuleSet, at: int) -> ConditionRecord:
    column, chosen = model.schema.features[model.features[at]], model.sets[at]
    if column.is_coded:
        value = column.values[chosen]
        return {"feature": column.name, "text": f"{column.name} = {value}", "values": [value]}
    name = SET_NAMES[len(model.peaks_of(model.features[at]))][chosen]
    return {"feature": column.name, "text": f"{column.name} is {name}", "set": name}


def _rule_json(model: FuzzyRuleSet, rule: int) -> FiredRule:
    label, classes = int(model.labels[rule]), model.schema.classes
    described: FiredRule = {
        "number": rule + 1,
        "conditions": [_condition_json(model, at) for at in range(*model.starts[rule : rule + 2])],
        "label": classes[label],
        "certainty": float(model.certainties[rule]),
        "distribution": per_class(model, model.counts[rule]),
    }
    figures = listing.figures_json(model.counts[rule], label, float(model.counts[-1].sum()))
    return cast(FiredRule, described | figures)


@listing.lines_of.register
def _lines(model: FuzzyRuleSet, depth: int | None) -> tuple[list[str], list[listing.Line], int]:
    shown, columns = range(len(model.labels))[:depth], model.schema.features
    lines = []
    for rule in shown:
        described = _rule_json(model, rule)
        figures = listing.figures_text(described)
        figures["certainty"] = f"{described['certainty']:.2f}"
        conditions = [condition["text"] for condition in described["conditions"]]
        lines.append(listing.Line(rule + 1, conditions, int(model.labels[rule]), figures))
    lines.append(listing.Line(None, [], _default(model), {"certainty": f"{DEFAULT_STRENGTH}"}))
    heading = ["Each rule fires by degree, and the class of greatest total strength wins."]
    for feature, peaks in _sets_in_use(model, shown).items():
        places = (f"{name} at {columns[feature].short_label(at)}" for name, at in peaks.items())
        heading.append(f"{columns[feature].name}: {', '.join(places)}")
    return heading, lines, len(model.labels) - len(shown)
