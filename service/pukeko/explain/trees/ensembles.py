"""Explaining forests and boosters."""

from dataclasses import asdict

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.ensembles.members import overview, overview_text
from pukeko.explain.generic import (
    importance,
    importance_table,
    never_seen,
    per_class,
    reasons,
)
from pukeko.explain.records import Explanation
from pukeko.explain.text import as_lines
from pukeko.metrics.measures import defined
from pukeko.models import Json
from pukeko.models.model import plain_answer
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.nodes import LEAF, depths
from pukeko.models.trees.walk import nodes_reached


@reasons.register
def _forest_reasons(model: Forest, row: Floats, label: int, shows_rows: bool) -> Explanation:
    answers, classes = _answers_by_tree(model, row), model.schema.classes
    if classes:
        votes = np.bincount(answers.argmax(axis=1), minlength=len(classes)).astype(np.int32)
        text = f"{votes[label]} of {len(answers)} trees say {classes[label]}."
        return {"text": text, "votes": per_class(model, votes)}
    if not shows_rows:  # One tree's number is often a training row's own target.
        return {"text": plain_answer(model, row, label)}
    ends = [float(answers.min()), float(answers.max())]
    low, high = map(model.schema.target.rough_label, ends)
    return {"text": f"The {len(answers)} trees answer from {low} to {high}.", "range": ends}


def _answers_by_tree(model: Forest, row: Floats) -> Floats:
    """Return (trees, outputs) what each tree answers."""
    nodes, roots = model.nodes, model.roots
    reached, _, share = nodes_reached(nodes, roots, row)
    answers, ends = np.zeros((len(roots), model.schema.outputs)), nodes.test[reached] == LEAF
    trees = np.searchsorted(roots, reached[ends], side="right") - 1
    np.add.at(answers, trees, share[ends, np.newaxis] * model.values_at(reached[ends]))
    return answers


@reasons.register
def _booster_reasons(model: Booster, row: Floats, label: int, shows_rows: bool) -> Explanation:
    if np.isneginf(model.baseline[label]):
        return never_seen(model, label)
    if model.schema.classes and np.isfinite(model.baseline).sum() == 1:
        return {"text": f"Every training row was {model.schema.classes[label]}."}
    return {"text": plain_answer(model, row, label)}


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
