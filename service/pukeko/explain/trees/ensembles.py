"""Explaining forests and boosters."""

from dataclasses import asdict

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.explain.ensembles.members import overview, overview_text
from pukeko.explain.findings import contributions_in_words
from pukeko.explain.generic import importance, importance_table, never_seen, reasons
from pukeko.explain.records import Explanation, Finding
from pukeko.explain.text import as_lines
from pukeko.metrics.measures import defined
from pukeko.models import Json
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.ensemble import TreeEnsemble
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.nodes import LEAF, depths
from pukeko.models.trees.walk import nodes_reached


@reasons.register
def _forest_reasons(model: Forest, row: Floats, label: int, shows_rows: bool) -> Explanation:
    output = model.predict(row[np.newaxis])[0, label]
    trees, classes, shown = len(model.roots), model.schema.classes, model.schema.target.short_label
    answers, moved = _trace(model, row, model.roots, label)
    contributions, movers = _contributions(model, row, moved / trees)
    baseline = float(model.nodes.value[model.roots, label].mean())
    found: Explanation = {"text": ""}
    if classes:
        votes = np.bincount(answers.argmax(axis=1), minlength=len(classes)).tolist()
        found["votes"] = dict(zip(classes, votes, strict=True))
        text = (
            f"{votes[label]} of {trees} trees say {classes[label]}. Its probability is "
            f"{output:.3f}, from {baseline:.3f} before any test."
        )
    else:
        text = f"The trees' mean is {shown(output)}, from {shown(baseline)} before any test."
        if shows_rows:  # One tree's number is often a training row's own target.
            low, high = found["range"] = [float(answers.min()), float(answers.max())]
            text = f"The {trees} trees answer from {shown(low)} to {shown(high)}. {text}"
    return found | {"text": text + movers, "baseline": baseline, "contributions": contributions}


@reasons.register
def _booster_reasons(model: Booster, row: Floats, label: int, shows_rows: bool) -> Explanation:
    if np.isneginf(model.baseline[label]):
        return never_seen(model, label)
    output, classes = model.predict(row[np.newaxis])[0], model.schema.classes
    score, baseline, moved = _score(model, row, label)
    found: Explanation = {"text": ""}
    if not classes:
        shown = model.schema.target.short_label
        text = f"The trees' sum is {shown(score)}, from {shown(baseline)} before any test."
    elif np.isfinite(model.baseline).sum() == 1:
        text = f"Every training row was {classes[label]}."
    else:
        # Only differences between scores mean anything.
        rival = next(code for code in np.lexsort((-model.baseline, -output)) if code != label)
        rival_score, rival_baseline, rival_moved = _score(model, row, rival)
        score, baseline = score - rival_score, baseline - rival_baseline
        moved = moved - rival_moved
        found["against"] = classes[rival]
        text = (
            f"The log-odds of {classes[label]} against {classes[rival]} are "
            f"{score:.3g}, from {baseline:.3g} before any test."
        )
    contributions, movers = _contributions(model, row, moved)
    found |= {"score": score, "baseline": baseline, "contributions": contributions}
    return found | {"text": text + movers}


def _score(model: Booster, row: Floats, output: int) -> tuple[float, float, Floats]:
    """An output's score, its score before any test, and each feature's part in the change."""
    roots = model.roots[model.slots == output]
    answers, moved = _trace(model, row, roots, 0)
    start = model.baseline[output]
    return float(start + answers.sum()), float(start + model.nodes.value[roots].sum()), moved


@importance.register
def _importance(model: Forest | Booster) -> Floats:
    return (model.falls if isinstance(model, Forest) else model.gains).copy()


@overview.register
def _overview(model: Forest | Booster) -> Json:
    leaves = np.add.reduceat(model.nodes.test == LEAF, model.roots, dtype=np.int64).tolist()
    deepest = np.maximum.reduceat(depths(model.nodes), model.roots).tolist()
    members = [
        {"member": member, "size": {"leaves": leaves[member], "depth": deepest[member]}}
        for member in range(len(model.roots))
    ]
    whole = {"form": model.form, **model.size(), "members": members}
    if isinstance(model, Forest):
        return whole | {"out_of_bag": asdict(model.out_of_bag) if model.out_of_bag else None}
    names = model.schema.classes or (model.schema.target.name,)
    return whole | {
        "rounds": model.rounds,
        "baseline": dict(zip(names, map(defined, model.baseline), strict=True)),
        "adds_to": [names[slot] for slot in model.slots],
    }


@overview_text.register
def _overview_text(model: Forest | Booster) -> str:
    if isinstance(model, Booster):
        heading = [f"Gradient boosting, {model.rounds:,} rounds"]
    elif bag := model.out_of_bag:
        heading = [model.title, f"Out-of-bag {bag.metric}: {bag.value:.4g} on {bag.rows:,} rows"]
    else:
        heading = [model.title]
    size = model.size()
    return (
        f"{as_lines(*heading)}{size['trees']:,} trees with {size['leaves']:,} leaves in all. "
        f"Ask for a member from 0 to {size['trees'] - 1} to see one.\n\n{importance_table(model)}"
    )


def _trace(model: TreeEnsemble, row: Floats, roots: Ints, output: int) -> tuple[Floats, Floats]:
    """Follow one row down some of the trees.

    Returns (trees, outputs) the trees' answers, and (features,) by how much the tests on each
    moved the sum of one output away from its value at the roots (Saabas, 2014).
    """
    nodes = model.nodes
    reached, parent, share = nodes_reached(nodes, roots, row)
    answers, ends = np.zeros((len(roots), nodes.value.shape[1])), nodes.test[reached] == LEAF
    trees = np.searchsorted(roots, reached[ends], side="right") - 1
    np.add.at(answers, trees, share[ends, np.newaxis] * nodes.value[reached[ends]])
    steps = share * (nodes.value[reached, output] - nodes.value[parent, output])
    return answers, np.bincount(nodes.feature[parent], steps, len(row)).astype(np.float64)


def _contributions(model: TreeEnsemble, row: Floats, moved: Floats) -> tuple[list[Finding], str]:
    """Return the features that moved an answer, greatest first, as data and as a sentence."""
    findings, noise = [], 1e-12 * np.abs(moved).max()
    for feature in np.argsort(-np.abs(moved), kind="stable"):
        column, amount = model.schema.features[feature], float(moved[feature])
        if abs(amount) > noise:
            value = column.to_json(row[feature])
            findings.append(Finding(feature=column.name, value=value, contribution=amount))
    return findings, contributions_in_words(findings)
