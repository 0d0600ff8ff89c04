"""Why a tree gives one row its answer."""

from collections.abc import Iterator
from itertools import islice
from typing import cast

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.generic import reasons
from pukeko.explain.records import MIN_ANONYMOUS_ROWS, ConditionRecord, Explanation, TreePath
from pukeko.explain.trees.branches import branch_json
from pukeko.explain.trees.outline import Outline
from pukeko.models.trees.nodes import LEAF
from pukeko.models.trees.soft import SoftTree
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import nodes_reached
from pukeko.table.schema import number_label

MAX_PATHS = 5
MAX_STEPS_IN_WORDS = 12


@reasons.register
def _reasons(model: Tree | SoftTree, row: Floats, label: int, shows_rows: bool) -> Explanation:
    """The path that most of the row takes and, where missing values divide it, the next few."""
    output, target = model.predict(row[np.newaxis])[0], model.schema.target
    answer = target.rough_label(label if target.values else float(output[0]))
    if label != output.argmax():
        answer += f" with a probability of {output[label]:.3f}"
    main, *others = _heaviest_paths(model, row)
    text = _sentence(main, answer)
    if not shows_rows:
        others = [path for path in others if _is_anonymous(path)]
    if shows_rows or _is_anonymous(main):
        text += f" {_support(main, model.schema.classes, label)}"
    else:
        del main["leaf"]
    return cast(Explanation, {"text": text, **main, "other_paths": others})


def _heaviest_paths(model: Tree | SoftTree, row: Floats) -> Iterator[TreePath]:
    outline = Outline.of(model)
    nodes = outline.nodes
    reached, parents, shares = (
        model.nodes_reached(row)
        if isinstance(model, SoftTree)
        else nodes_reached(nodes, np.zeros(1, np.int32), row)
    )
    share_of = dict(zip(reached.tolist(), shares.tolist(), strict=True))
    parent_of = dict(zip(reached.tolist(), parents.tolist(), strict=True))
    leaves = (at for at in np.lexsort((reached, -shares)) if nodes.test[reached[at]] == LEAF)
    for at in islice(leaves, MAX_PATHS):
        steps, node = [], int(reached[at])
        while node:
            share = share_of[node] / share_of[parent_of[node]]
            steps.append(_step(outline, row, parent_of[node], node, share))
            node = parent_of[node]
        yield {
            "share": float(shares[at]),
            "path": steps[::-1],
            "leaf": outline.summary(reached[at]),
        }


def _step(outline: Outline, row: Floats, parent: int, child: int, share: float) -> ConditionRecord:
    nodes = outline.nodes
    branch = outline.branches(parent)[child - int(nodes.first_child[parent])]
    observed = branch.column.to_json(row[nodes.feature[parent]])
    return branch_json(branch) | {"observed": observed, "share": share}


def _is_anonymous(path: TreePath) -> bool:
    return path["leaf"]["rows"] >= MIN_ANONYMOUS_ROWS


def _sentence(main: TreePath, answer: str) -> str:
    steps = main["path"]
    tests = [step["text"] for step in steps[:MAX_STEPS_IN_WORDS]]
    if len(steps) > len(tests):
        tests.append(f"{len(steps) - len(tests)} more tests")
    path = " and ".join(tests)
    if not steps:
        return f"The tree has no tests, and answers {answer} for every row."
    shared = {step["feature"]: step["observed"] for step in steps if step["share"] < 1}
    if not shared:
        return f"{answer}, because {path}."
    lacking = [name for name, value in shared.items() if value is None]
    near = [name for name, value in shared.items() if value is not None]
    causes = " and ".join(
        f"{verb} {', '.join(names)}"
        for verb, names in (("lacks", lacking), ("lies near a cut of", near))
        if names
    )
    return (
        f"{answer}, from several leaves, because the row {causes}. "
        f"The largest part of it ({main['share']:.0%}) follows {path}."
    )


def _support(main: TreePath, classes: tuple[str, ...], label: int) -> str:
    leaf = main["leaf"]
    if leaf["rows"] == 0:
        return "No training row came that way, so the node above answers."
    rows = number_label(round(leaf["rows"], 2))
    if not classes:
        return f"The {rows} training rows there average {leaf['value']:.6g}."
    agreeing = number_label(round(leaf["counts"][classes[label]], 2))
    return f"Of {rows} training rows there, {agreeing} were {classes[label]}."
