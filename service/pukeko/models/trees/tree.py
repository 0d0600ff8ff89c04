"""A single decision or regression tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats
from pukeko.models.model import Json, Model, View
from pukeko.models.text import as_lines
from pukeko.models.trees.checks import check_class_shares, check_nodes
from pukeko.models.trees.nodes import LEAF, StoredNodes, depths, impurity_falls, parents
from pukeko.models.trees.outline import Outline
from pukeko.models.trees.path import explain_path
from pukeko.models.trees.sql import tree_sql
from pukeko.models.trees.walk import Walker
from pukeko.stored import require


@dataclass(frozen=True, eq=False)
class Tree(Model):
    """laplace: probabilities count one more row of every class in each leaf."""

    form = "tree"

    nodes: StoredNodes
    title: str = "Tree"
    laplace: bool = False

    def predict(self, x: Floats) -> Floats:
        return self._walker.sums(x, self.schema.outputs)

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        output, target = self.predict(row[np.newaxis])[0], self.schema.target
        answer = target.short_label(label if target.values else float(output[0]))
        if label != output.argmax():
            answer += f" with a probability of {output[label]:.3f}"
        return explain_path(self._outline, row, answer, label, shows_rows)

    def structure(self, view: View) -> Json:
        return {"form": self.form, **self.size(), **self._outline.json(view.depth)}

    def text(self, view: View) -> str:
        size = self.size()
        return (
            f"{as_lines(self.title)}------------------\n\n{self._outline.text(view.depth)}\n"
            f"Number of Leaves  : \t{size['leaves']}\n\nSize of the tree : \t{size['nodes']}\n"
        )

    def dot(self, view: View) -> str:
        return self._outline.dot(view.depth)

    def sql(self) -> str:
        return tree_sql(self._walker.nodes, self.schema)

    def size(self) -> dict[str, int]:
        return {
            "leaves": int((self.nodes.test == LEAF).sum()),
            "nodes": len(self.nodes.test),
            "depth": int(depths(self.nodes).max()),
        }

    def importance(self) -> Floats:
        return impurity_falls(self.nodes, len(self.schema.features))

    def check(self) -> None:
        check_nodes(self.nodes, np.zeros(1, dtype=np.int32), self.schema, self.schema.outputs)
        if self.schema.classes:
            check_class_shares(self.nodes)
        require(bool(self.schema.classes) or not self.laplace, "only classes are smoothed")

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self.nodes, self.schema)

    @cached_property
    def _walker(self) -> Walker:
        nodes = self.nodes
        if self.laplace:
            rows = np.where(nodes.weight > 0, nodes.weight, nodes.weight[parents(nodes)])[:, None]
            nodes = nodes._replace(value=(nodes.value * rows + 1) / (rows + self.schema.outputs))
        return Walker.of_tree(nodes)
