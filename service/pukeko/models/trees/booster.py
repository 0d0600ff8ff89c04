"""The sum of many trees, each of which corrects those before it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats
from pukeko.models.encoded import never_seen
from pukeko.models.model import Json
from pukeko.models.trees.checks import check_nodes
from pukeko.models.trees.ensemble import TreeEnsemble
from pukeko.models.trees.nodes import one_tree
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import Walker
from pukeko.stored import FloatVector, IntVector, require
from pukeko.table import Column, Schema


@dataclass(frozen=True, eq=False)
class Booster(TreeEnsemble):
    """Each tree adds one number to one score. Probabilities are the softmax of the scores.

    slots: (trees,) the output to whose score each tree adds.
    baseline: (outputs,) the scores before any tree; minus infinity for a class never seen.
    gains: (features,) the fall in loss that the tests on each bring.
    """

    form = "boosted_trees"

    slots: IntVector
    baseline: FloatVector
    gains: FloatVector

    def predict(self, x: Floats) -> Floats:
        scores = self._walker.sums(x, self.schema.outputs)
        scores += self.baseline
        if self.schema.classes:
            # By hand, since scipy's softmax costs more than walking a hundred trees for one row.
            scores = np.exp(scores - scores.max(axis=1, keepdims=True))
            scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        if np.isneginf(self.baseline[label]):
            return never_seen(self.schema, label)
        output, classes = self.predict(row[np.newaxis])[0], self.schema.classes
        score, baseline, moved = self._score(row, label)
        detail: Json = {}
        if not classes:
            shown = self.schema.target.short_label
            text = f"The trees' sum is {shown(score)}, from {shown(baseline)} before any test."
        elif np.isfinite(self.baseline).sum() == 1:
            text = f"Every training row was {classes[label]}."
        else:
            # Only differences between scores mean anything.
            rival = next(code for code in np.lexsort((-self.baseline, -output)) if code != label)
            rival_score, rival_baseline, rival_moved = self._score(row, rival)
            score, baseline = score - rival_score, baseline - rival_baseline
            moved = moved - rival_moved
            detail = {"against": classes[rival]}
            text = (
                f"The log-odds of {classes[label]} against {classes[rival]} are "
                f"{score:.3g}, from {baseline:.3g} before any test."
            )
        contributions, reasons = self._contributions(row, moved)
        detail |= {"score": score, "baseline": baseline, "contributions": contributions}
        return {"text": text + reasons, **detail}

    def importance(self) -> Floats:
        return self.gains.copy()

    def check(self) -> None:
        super().check()
        check_nodes(self.nodes, self.roots, self.schema, outputs=1)
        outputs, finite = self.schema.outputs, np.abs(self.baseline) < 1e300
        require(len(self.slots) == len(self.roots), "each tree has a slot")
        require(((self.slots >= 0) & (self.slots < outputs)).all(), "slots are outputs")
        require(len(self.baseline) == outputs, "each output has a baseline")
        require(finite.any() and np.isneginf(self.baseline[~finite]).all(), "baselines are numbers")
        require(len(self.gains) == len(self.schema.features), "each feature has a gain")
        require(np.isfinite(self.gains.sum()) and (self.gains >= 0).all(), "no gain is negative")

    def _score(self, row: Floats, output: int) -> tuple[float, float, Floats]:
        """An output's score, its score before any test, and each feature's part in the change."""
        roots = self.roots[self.slots == output]
        answers, moved = self._trace(row, roots, 0)
        start = self.baseline[output]
        return float(start + answers.sum()), float(start + self.nodes.value[roots].sum()), moved

    def _tree(self, member: int) -> Tree:
        target, title = self.schema.target, f"Gradient boosting, tree {member}"
        if self.schema.classes:
            title += f", which adds to the score of {target.values[self.slots[member]]}"
        schema = Schema(self.schema.features, Column(target.name))
        return Tree(schema, one_tree(self.nodes, self.roots, member), title)

    def _overview(self) -> Json:
        names = self.schema.classes or (self.schema.target.name,)
        scores = zip(names, self.baseline.tolist(), strict=True)
        return {
            "rounds": self._rounds(),
            "baseline": {name: score if np.isfinite(score) else None for name, score in scores},
            "adds_to": [names[slot] for slot in self.slots],
        }

    def _heading(self) -> str:
        return f"Gradient boosting, {self._rounds():,} rounds\n"

    def _rounds(self) -> int:
        return int(np.bincount(self.slots).max())

    @cached_property
    def _walker(self) -> Walker:
        return Walker.over(self.nodes, self.roots, self.slots)
