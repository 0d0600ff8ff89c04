"""Explaining a list of crisp rules."""

from typing import cast

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.generic import importance, per_class, reasons, structure
from pukeko.explain.records import Coverage, Explanation, FiredRule
from pukeko.explain.rules import listing
from pukeko.explain.rules.conditions import condition_json, condition_text
from pukeko.models import Json, View
from pukeko.models.rules.rule_list import RuleList


@reasons.register
def _reasons(model: RuleList, row: Floats, label: int, shows_rows: bool) -> Explanation:
    shares = model.premises.firing(row, ordered=model.votes is None)
    if model.votes is not None:
        shares[-1] = not shares[:-1].any()
    strengths = shares if model.votes is None else shares * model.votes
    fired = sorted(np.flatnonzero(shares).tolist(), key=lambda rule: -strengths[rule])
    rules = [_rule_json(model, rule) | {"share": float(shares[rule])} for rule in fired]
    if not shows_rows:
        rules = [*map(listing.anonymous, rules)]
    probabilities = model.predict(np.array(row, ndmin=2))[0]
    found: Explanation = {"text": _sentence(model, rules, probabilities, label), "rules": rules}
    if model.votes is None or shares[-1]:
        return found
    totals = np.bincount(model.labels[:-1], strengths[:-1], len(model.schema.classes))
    return found | {"votes": per_class(model, totals.astype(np.float64))}


@structure.register
def _structure(model: RuleList, view: View) -> Json:
    shown = _shown(model, view.depth)
    return model.findings | {
        "form": model.form,
        "ordered": model.votes is None,
        "rules": [_rule_json(model, rule) for rule in range(shown)],
        "hidden_rules": model.default - shown,
        "default": _rule_json(model, model.default),
    }


@importance.register
def _importance(model: RuleList) -> Floats:
    premises, width = model.premises, len(model.schema.features)
    return listing.rule_importance(
        model.counts, model.counts_alone[-1], premises.starts, premises.features, width
    )


def _shown(model: RuleList, depth: int | None) -> int:
    return model.default if depth is None else min(depth, model.default)


def _figures(model: RuleList, counts: Floats, rule: int) -> Coverage:
    total = float(model.counts_alone[-1].sum())
    return listing.figures_json(counts[rule], int(model.labels[rule]), total)


def _rule_json(model: RuleList, rule: int) -> FiredRule:
    columns, classes = model.schema.features, model.schema.classes
    described: FiredRule = {
        "number": rule + 1 if rule < model.default else None,
        "conditions": [condition_json(c, columns[c.feature]) for c in model.premises[rule]],
        "label": classes[model.labels[rule]],
        "distribution": per_class(model, model.counts[rule]),
    }
    described |= cast(FiredRule, _figures(model, model.counts, rule))
    if rule == model.default:
        return described
    for name, notes in model.notes.items():
        described[name] = notes[rule]
    if model.votes is None:
        return described | {"alone": _figures(model, model.counts_alone, rule)}
    return described | {"vote": float(model.votes[rule])}


@listing.lines_of.register
def _lines(model: RuleList, depth: int | None) -> tuple[list[str], list[listing.Line], int]:
    shown, columns = _shown(model, depth), model.schema.features
    lines = []
    for rule in [*range(shown), model.default]:
        figures = listing.figures_text(_figures(model, model.counts, rule))
        if rule < shown and model.votes is not None:
            figures["vote"] = f"{model.votes[rule]:.3g}"
        if rule < shown:
            figures |= {name: notes[rule] for name, notes in model.notes.items()}
        conditions = [condition_text(c, columns[c.feature]) for c in model.premises[rule]]
        number = rule + 1 if rule < shown else None
        lines.append(listing.Line(number, conditions, int(model.labels[rule]), figures))
    how = (
        "The first rule that matches decides. Figures count the rows that reach a rule."
        if model.votes is None
        else "Every rule that matches votes for its class."
    )
    return [how, *model.remarks], lines, model.default - shown


def _sentence(model: RuleList, rules: list[FiredRule], probabilities: Floats, label: int) -> str:
    answer = f"{model.schema.target.name} = {model.schema.classes[label]}"
    is_likeliest = label == probabilities.argmax()
    if not is_likeliest:
        answer += f" with a probability of {probabilities[label]:.3f}"
    if len(rules) == 1 and rules[0]["number"] is None:
        return f"No rule matches, so the default applies: {answer}."
    if len(rules) == 1:
        text = f"Rule {rules[0]['number']} fires: {listing.premise_text(rules[0])}, so {answer}"
        # Its accuracy is that of its own class.
        if is_likeliest and "rows" in rules[0]:
            figures = listing.figures_text(rules[0])
            text += f" (coverage {figures['coverage']}, accuracy {figures['accuracy']})"
        return f"{text}."
    parts = [
        f"{_name(rule)} says {rule['label']} with "
        + (f"{rule['share']:.0%}" if model.votes is None else f"a vote of {rule['vote']:.3g}")
        for rule in rules[: listing.MAX_RULES_IN_A_SENTENCE]
    ]
    parts += ["…"] * (len(rules) > len(parts))
    opening = "Missing values share the row among" if model.votes is None else "It matches"
    return f"{opening} {len(rules)} rules: {'; '.join(parts)}. Together they give {answer}."


def _name(rule: FiredRule) -> str:
    return (
        f"rule {rule['number']} ({listing.premise_text(rule)})" if rule["number"] else "the default"
    )
