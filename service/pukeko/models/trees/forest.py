"""The mean of many trees."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats
from pukeko.models.ensembles.committee import OutOfBag
from pukeko.models.model import Json
from pukeko.models.text import as_lines
from pukeko.models.trees.checks import check_class_shares, check_nodes
from pukeko.models.trees.ensemble import TreeEnsemble
from pukeko.models.trees.nodes import one_tree
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import Walker
from pukeko.stored import FloatVector, require


@dataclass(frozen=True, eq=False)
class Forest(TreeEnsemble):
    """falls: (features,) the fall in impurity that the tests on each bring, over all trees."""

    form = "forest"

    falls: FloatVector
    title: str = "Forest"
    out_of_bag: OutOfBag | None = None

    def predict(self, x: Floats) -> Floats:
        sums = self._walker.sums(x, self.schema.outputs)
        # Dividing by their own total keeps rounding from lifting a probability above 1.
        sums /= sums.sum(axis=1, keepdims=True) if self.schema.classes else len(self.roots)
        return sums

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        output = self.predict(row[np.newaxis])[0, label]
        trees, classes, shown = len(self.roots), self.schema.classes, self.schema.target.short_label
        answers, moved = self._trace(row, self.roots, label)
        contributions, reasons = self._contributions(row, moved / trees)
        baseline = float(self.nodes.value[self.roots, label].mean())
        detail: Json = {}
        if classes:
            votes = np.bincount(answers.argmax(axis=1), minlength=len(classes)).tolist()
            detail["votes"] = dict(zip(classes, votes, strict=True))
            text = (
                f"{votes[label]} of {trees} trees say {classes[label]}. Its probability is "
                f"{output:.3f}, from {baseline:.3f} before any test."
            )
        else:
            text = f"The trees' mean is {shown(output)}, from {shown(baseline)} before any test."
            if shows_rows:  # One tree's number is often a training row's own target.
                low, high = detail["range"] = [float(answers.min()), float(answers.max())]
                text = f"The {trees} trees answer from {shown(low)} to {shown(high)}. {text}"
        return {
            "text": text + reasons,
            **detail,
            "baseline": baseline,
            "contributions": contributions,
        }

    def importance(self) -> Floats:
        return self.falls.copy()

    def check(self) -> None:
        super().check()
        check_nodes(self.nodes, self.roots, self.schema, self.schema.outputs)
        if self.schema.classes:
            check_class_shares(self.nodes)
        require(len(self.falls) == len(self.schema.features), "each feature has an importance")
        require(np.isfinite(self.falls.sum()) and (self.falls >= 0).all(), "none is negative")

    def _tree(self, member: int) -> Tree:
        nodes = one_tree(self.nodes, self.roots, member)
        return Tree(self.schema, nodes, f"{self.title}, tree {member}")

    def _overview(self) -> Json:
        return {"out_of_bag": asdict(self.out_of_bag) if self.out_of_bag else None}

    def _heading(self) -> str:
        if bag := self.out_of_bag:
            return as_lines(
                self.title, f"Out-of-bag {bag.metric}: {bag.value:.4g} on {bag.rows:,} rows"
            )
        return as_lines(self.title)

    @cached_property
    def _walker(self) -> Walker:
        return Walker.over(self.nodes, self.roots)
