"""Why a tree gives one row its answer."""

import heapq
import math

from pukeko.arrays import Floats
from pukeko.models.model import MIN_ANONYMOUS_ROWS, Json
from pukeko.models.trees.conditions import conditions
from pukeko.models.trees.nodes import LEAF, children
from pukeko.models.trees.outline import Outline
from pukeko.models.trees.walk import child_for
from pukeko.table.schema import number_label

MAX_PATHS = 5
MAX_STEPS_IN_WORDS = 12

# The nodes from the root down, as (node, the trail to its parent).
Trail = tuple[int, "Trail | None"]


def explain_path(outline: Outline, row: Floats, answer: str, label: int, shows_rows: bool) -> Json:
    """The path that most of the row takes and, where missing values divide it, the next few."""
    main, *others = (
        {"share": share, "path": _steps(outline, row, trail), "leaf": outline.summary(trail[0])}
        for share, trail in _heaviest_trails(outline, row)
    )
    text = _sentence(main, answer)
    if not shows_rows:
        others = [path for path in others if _is_anonymous(path)]
    if shows_rows or _is_anonymous(main):
        text += f" {_support(main, outline.schema.classes, label)}"
    else:
        del main["leaf"]
    return {"text": text, **main, "other_paths": others}


def _is_anonymous(path: Json) -> bool:
    return bool(path["leaf"]["rows"] >= MIN_ANONYMOUS_ROWS)


def _heaviest_trails(outline: Outline, row: Floats) -> list[tuple[float, Trail]]:
    nodes = outline.nodes
    found: list[tuple[float, Trail]] = []
    waiting: list[tuple[float, Trail]] = [(-1.0, (0, None))]
    while waiting and len(found) < MAX_PATHS:
        minus_share, trail = heapq.heappop(waiting)
        node = trail[0]
        cell = row[nodes.feature[node]]
        if nodes.test[node] == LEAF:
            found.append((-minus_share, trail))
        elif math.isnan(cell):
            for child in children(nodes, node):
                if share := float(nodes.share[child]):
                    heapq.heappush(waiting, (minus_share * share, (child, trail)))
        else:
            heapq.heappush(waiting, (minus_share, (child_for(nodes, node, cell), trail)))
    return found


def _steps(outline: Outline, row: Floats, trail: Trail) -> list[Json]:
    nodes, steps = outline.nodes, []
    child, above = trail
    while above is not None:
        node = above[0]
        condition = conditions(nodes, node, outline.schema)[child - nodes.first_child[node]]
        observed = condition.column.to_json(row[nodes.feature[node]])
        share = float(nodes.share[child]) if observed is None else 1.0
        steps.append(condition.json() | {"observed": observed, "share": share})
        child, above = above
    return steps[::-1]


def _sentence(main: Json, answer: str) -> str:
    steps = main["path"]
    reasons = [step["text"] for step in steps[:MAX_STEPS_IN_WORDS]]
    if len(steps) > len(reasons):
        reasons.append(f"{len(steps) - len(reasons)} more tests")
    path = " and ".join(reasons)
    if not steps:
        return f"The tree has no tests, and answers {answer} for every row."
    lacking = dict.fromkeys(step["feature"] for step in steps if step["share"] < 1)
    if not lacking:
        return f"{answer}, because {path}."
    return (
        f"{answer}, from several leaves, because the row lacks {', '.join(lacking)}. "
        f"The largest part of it ({main['share']:.0%}) follows {path}."
    )


def _support(main: Json, classes: tuple[str, ...], label: int) -> str:
    leaf = main["leaf"]
    if leaf["rows"] == 0:
        return "No training row came that way, so the node above answers."
    rows = number_label(round(leaf["rows"], 2))
    if not classes:
        return f"The {rows} training rows there average {leaf['value']:.6g}."
    agreeing = number_label(round(leaf["counts"][classes[label]], 2))
    return f"Of {rows} training rows there, {agreeing} were {classes[label]}."
