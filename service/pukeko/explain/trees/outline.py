"""One tree laid out for a reader: as text, nested JSON or a drawing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput
from pukeko.explain import dot
from pukeko.explain.generic import as_dot, as_text, importance, structure
from pukeko.explain.records import Node
from pukeko.explain.text import as_lines
from pukeko.explain.trees.branches import branch_json, branch_text, branch_words
from pukeko.models import View
from pukeko.models.model import Json
from pukeko.models.trees.branches import Branch, branches_of
from pukeko.models.trees.nodes import LEAF, Nodes, children, impurity_falls, parents
from pukeko.models.trees.soft import SoftTree
from pukeko.models.trees.tree import Tree
from pukeko.table import Schema

# Indentation makes text grow with the square of the depth.
TEXT_LEVELS = 200
# JSON encoders and parsers recurse, so deeper nodes continue in a list beside the root.
NESTED_LEVELS = 40
DRAWN_NODES = 60
MAX_DRAWN_NODES = 1000
MAX_DRAWN_BRANCHES = 30
MAX_LEAVES_ACROSS = 12
LONGEST_EDGE_LABEL = 40
# A longer weighted sum is drawn with a line for each term.
LONGEST_UNBROKEN_NAME = 30
_BETWEEN_TERMS = re.compile(r" (?=[+-] )")
CLASS_COLOURS = (
    *("#cfe2f6", "#fde0c2", "#d3ecd0", "#f8d0d0", "#e2d8f1"),
    *("#cdeceb", "#f8efbe", "#f9d9ec", "#e6d8cd", "#e1e1e1"),
)


class Visit(NamedTuple):
    """folded: the node has children, but they are past the depth shown."""

    node: int
    parent: int
    depth: int
    condition: Branch | None
    folded: bool


@dataclass(frozen=True)
class Outline:
    """bands: those of a `SoftTree`. root: the node that it starts from."""

    nodes: Nodes
    schema: Schema
    bands: Floats | None = None
    root: int = 0

    @classmethod
    def of(cls, model: Tree | SoftTree, root: int = 0) -> "Outline":
        tree, bands = (model.tree, model.bands) if isinstance(model, SoftTree) else (model, None)
        if root >= (count := len(tree.nodes.test)):
            raise InvalidInput(
                "unknown_node", f"There is no node {root}. Choose from 0 to {count - 1}."
            )
        return cls(tree.nodes, model.schema, bands, root)

    def branches(self, node: int) -> list[Branch]:
        return branches_of(self.nodes, node, self.schema, self.bands)

    def text(self, depth: int | None) -> str:
        """A line for each branch, in the layout of C4.5."""
        lines = []
        for visit in self._visits(TEXT_LEVELS if depth is None else min(depth, TEXT_LEVELS)):
            line = (
                "|   " * (visit.depth - 1) + branch_text(visit.condition) if visit.condition else ""
            )
            if visit.folded or self.nodes.test[visit.node] == LEAF:
                line += f": {self.answer(visit.node)} ({self._counts(visit.node)})"
            if visit.folded:
                line += f" [{self._leaves_below[visit.node]} leaves not shown]"
            if line:
                lines.append(line)
        return as_lines(*lines)

    def json(self, depth: int | None) -> Json:
        described: dict[int, Json] = {}
        subtrees: list[Json] = []
        for visit in self._visits(depth):
            node = visit.node
            entry: Json = dict(self.summary(node))
            described[node] = entry
            if visit.condition:
                entry |= {"condition": branch_json(visit.condition), "share": self._share(node)}
                described[visit.parent]["children"].append(entry)
            if self.nodes.test[node] == LEAF:
                continue
            entry["feature"] = self.schema.features[self.nodes.feature[node]].name
            if visit.folded:
                entry |= {"node": node, "hidden_leaves": int(self._leaves_below[node])}
            elif visit.depth and visit.depth % NESTED_LEVELS == 0:
                described[node] = {**entry, "children": []}
                entry["subtree"] = len(subtrees)
                subtrees.append(described[node])
            else:
                entry["children"] = []
        whole = {"root": described[self.root], "subtrees": subtrees}
        return whole | {"path": self._path_to_root()} if self.root else whole

    def dot(self, depth: int | None) -> str:
        statements, tips = [], 0
        undrawn: dict[int, int] = {}
        hidden: set[int] = set()
        for visit in self._visits(self._drawn_depth(depth)):
            node, parent = visit.node, visit.parent
            if visit.depth and (parent in hidden or node not in self._drawn_children(parent)):
                hidden.add(node)
                undrawn[parent] = undrawn.get(parent, 0) + 1
                continue
            tips += visit.folded or self.nodes.test[node] == LEAF
            statements.append(f"n{node} [{self._box(visit)}]")
            if visit.condition:
                words = _shortened(branch_words(visit.condition))
                statements.append(f"n{parent} -> n{node} [label={dot.label(f' {words} ')}]")
        for parent in sorted(undrawn.keys() - hidden):
            more = dot.label(f"{undrawn[parent]} smaller branches")
            statements.append(f'more{parent} [label={more}, style="rounded,dashed"]')
            statements.append(f"n{parent} -> more{parent} [style=dashed]")
        # Many leaves side by side make a strip too wide to read; stacked, they scroll.
        return dot.digraph(statements, "LR" if tips > MAX_LEAVES_ACROSS else "TB")

    def answer(self, node: int) -> str:
        value = self.nodes.value[node]
        return self.schema.target.rough_label(
            float(value.argmax() if self.schema.classes else value[0])
        )

    def summary(self, node: int) -> Node:
        """The training rows that reached a node."""
        rows, value = float(self.nodes.weight[node]), self.nodes.value[node]
        if not self.schema.classes:
            return {"rows": rows, "value": float(value[0])}
        counts = dict(zip(self.schema.classes, (rows * value).round(9).tolist(), strict=True))
        errors = round(self._errors(node), 9)
        return {"rows": rows, "label": self.answer(node), "errors": errors, "counts": counts}

    def _visits(self, levels: int | None) -> Iterator[Visit]:
        """Each node before its children, down to `levels` tests from the root."""
        waiting: list[tuple[int, int, int, Branch | None]] = [(self.root, self.root, 0, None)]
        while waiting:
            node, parent, depth, condition = waiting.pop()
            below = children(self.nodes, node)
            folded = bool(below) and levels is not None and depth >= levels
            yield Visit(node, parent, depth, condition, folded)
            if below and not folded:
                branches = zip(below, self.branches(node), strict=True)
                waiting.extend(reversed([(child, node, depth + 1, to) for child, to in branches]))

    def _path_to_root(self) -> list[Json]:
        """The conditions that lead to `root`, each with the node that it leads to."""
        above, node, path = parents(self.nodes), self.root, []
        while node:
            parent = int(above[node])
            branch = self.branches(parent)[node - children(self.nodes, parent).start]
            path.append({"node": node, **branch_json(branch)})
            node = parent
        return path[::-1]

    def _share(self, node: int) -> float:
        return float(self.nodes.share[node])

    def _errors(self, node: int) -> float:
        return float(self.nodes.weight[node] * (1 - self.nodes.value[node].max()))

    def _counts(self, node: int) -> str:
        rows = str(_two_decimals(self.nodes.weight[node]))
        errors = self._errors(node) if self.schema.classes else 0
        return f"{rows}/{_two_decimals(errors)}" if errors > 1e-6 else rows

    @cached_property
    def _leaves_below(self) -> Ints:
        leaves = (self.nodes.test == LEAF).astype(np.int32).tolist()
        for node, parent in reversed(list(enumerate(parents(self.nodes).tolist()))[1:]):
            leaves[parent] += leaves[node]
        return np.array(leaves, dtype=np.int32)

    def _drawn_depth(self, depth: int | None) -> int:
        """As many levels as asked for, or as stay legible, within what Graphviz lays out soon."""
        room = (DRAWN_NODES if depth is None else MAX_DRAWN_NODES) - 1
        level, levels = [self.root], 0
        while level and levels != depth:
            level = [int(child) for node in level for child in self._drawn_children(node)]
            if (room := room - len(level)) < 0:
                break
            levels += 1
        return levels

    def _drawn_children(self, node: int) -> range | list[int]:
        below = children(self.nodes, node)
        if len(below) <= MAX_DRAWN_BRANCHES:
            return below
        heaviest = np.argsort(-self.nodes.weight[below.start : below.stop], kind="stable")
        return list(below.start + heaviest[: MAX_DRAWN_BRANCHES - 1])

    def _box(self, visit: Visit) -> str:
        node = visit.node
        rows = _amount(self.nodes.weight[node])
        size = "1 row" if rows == "1" else f"{rows} rows"
        if self.nodes.test[node] != LEAF and not visit.folded:
            name = self.schema.features[self.nodes.feature[node]].name
            lines = _BETWEEN_TERMS.split(name) if len(name) > LONGEST_UNBROKEN_NAME else [name]
            return f"label={dot.label(*lines, size)}"
        colour = CLASS_COLOURS[self.nodes.value[node].argmax() % len(CLASS_COLOURS)]
        if self.schema.classes and self._errors(node) >= 0.05:
            size += f", {_amount(self._errors(node))} wrong"
        if not visit.folded:
            return f'label={dot.label(self.answer(node), size)}, fillcolor="{colour}"'
        label = dot.label(self.answer(node), size, f"{self._leaves_below[node]:,} leaves below")
        return f'label={label}, fillcolor="{colour}", style="rounded,filled,dashed"'


def _two_decimals(amount: float) -> float:
    """Halves round up, as C4.5 prints them."""
    return float(np.floor(amount * 100 + 0.5) / 100)


def _amount(weight: float) -> str:
    return f"{weight:,.1f}".removesuffix(".0")


def _shortened(words: str) -> str:
    return words if len(words) <= LONGEST_EDGE_LABEL else words[: LONGEST_EDGE_LABEL - 1] + "…"


@structure.register
def _structure(model: Tree | SoftTree, view: View) -> Json:
    return {
        "form": model.form,
        **model.size(),
        **Outline.of(model, view.node).json(view.depth),
    }


@as_text.register
def _text(model: Tree | SoftTree, view: View) -> str:
    size, outline = model.size(), Outline.of(model, view.node).text(view.depth)
    title = (
        f"{model.tree.title} with soft thresholds" if isinstance(model, SoftTree) else model.title
    )
    return (
        f"{as_lines(title)}------------------\n\n{outline}\n"
        f"Number of Leaves  : \t{size['leaves']}\n\nSize of the tree : \t{size['nodes']}\n"
    )


@as_dot.register
def _dot(model: Tree | SoftTree, view: View) -> str:
    return Outline.of(model, view.node).dot(view.depth)


@importance.register
def _importance(model: Tree | SoftTree) -> Floats:
    return impurity_falls(Outline.of(model).nodes, len(model.schema.features))
