"""What forests and boosters have in common: many trees in one set of arrays."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput
from pukeko.models.model import Json, Model, View
from pukeko.models.text import aligned
from pukeko.models.trees.nodes import AT_MOST, BANDED, LEAF, ROUTED, StoredNodes, depths, spans
from pukeko.models.trees.tree import Tree
from pukeko.stored import IntVector, require

MAX_FEATURES_LISTED = 20
MAX_FEATURES_IN_WORDS = 3


@dataclass(frozen=True, eq=False)
class TreeEnsemble(Model, ABC):
    """roots: (trees,) where each tree starts among the nodes."""

    nodes: StoredNodes
    roots: IntVector

    @abstractmethod
    def _tree(self, member: int) -> Tree:
        """One of the trees, alone."""

    @abstractmethod
    def _overview(self) -> Json:
        """What `structure` says of the whole, beside its size and members."""

    @abstractmethod
    def _heading(self) -> str:
        """The lines in which `text` speaks of the whole, above the features."""

    def structure(self, view: View) -> Json:
        if view.member is not None:
            return {**self._member(view.member).structure(view), "member": view.member}
        leaves = np.add.reduceat(self.nodes.test == LEAF, self.roots, dtype=np.int64).tolist()
        deepest = np.maximum.reduceat(depths(self.nodes), self.roots).tolist()
        members = [
            {"member": member, "size": {"leaves": leaves[member], "depth": deepest[member]}}
            for member in range(len(self.roots))
        ]
        return {"form": self.form, **self.size(), **self._overview(), "members": members}

    def text(self, view: View) -> str:
        if view.member is not None:
            return self._member(view.member).text(view)
        importance = self.importance()
        shares = importance / (importance.sum() or 1)
        rows = [["feature", "importance"]] + [
            [self.schema.features[feature].name, f"{shares[feature]:.4f}"]
            for feature in np.argsort(-shares, kind="stable")[:MAX_FEATURES_LISTED]
        ]
        size = self.size()
        return (
            f"{self._heading()}{size['trees']:,} trees with {size['leaves']:,} leaves in all. "
            f"Ask for a member from 0 to {size['trees'] - 1} to see one.\n\n{aligned(rows)}"
        )

    def dot(self, view: View) -> str:
        return super().dot(view) if view.member is None else self._member(view.member).dot(view)

    def size(self) -> dict[str, int]:
        return {"leaves": int((self.nodes.test == LEAF).sum()), "trees": len(self.roots)}

    def check(self) -> None:
        require(not (self.nodes.test == BANDED).any(), "numbers are cut in two")

    def _member(self, member: int) -> Tree:
        if not 0 <= member < len(self.roots):
            raise InvalidInput(
                "unknown_member",
                f"There is no tree {member}. Choose a member from 0 to {len(self.roots) - 1}.",
            )
        return self._tree(member)

    def _trace(self, row: Floats, roots: Ints, output: int) -> tuple[Floats, Floats]:
        """Where one row ends in each of some trees, and which tests took it there.

        Returns (trees, outputs) the trees' answers, and (features,) by how much the tests on each
        moved the sum of one output away from its value at the roots (Saabas 2014).
        """
        nodes = self.nodes
        answers = np.zeros((len(roots), nodes.value.shape[1]))
        moved = np.zeros(len(row))
        at, tree, part = roots, np.arange(len(roots)), np.ones(len(roots))
        while len(at):
            ended = nodes.test[at] == LEAF
            np.add.at(answers, tree[ended], part[ended, np.newaxis] * nodes.value[at[ended]])
            at, tree, part = at[~ended], tree[~ended], part[~ended]
            cell = row[nodes.feature[at]]
            missing = np.isnan(cell)
            threshold, test = nodes.threshold[at], nodes.test[at]
            branch = np.where(test == AT_MOST, cell > threshold, cell != threshold).astype(np.int32)
            routed = (test == ROUTED) & ~missing
            branch[routed] = nodes.routes[nodes.offset[at[routed]] + cell[routed].astype(np.int32)]
            count = np.where(missing, nodes.branches[at], 1)
            below = spans(nodes.first_child[at] + np.where(missing, 0, branch), count)
            at, tree, part, missing = (np.repeat(each, count) for each in (at, tree, part, missing))
            part = np.where(missing, part * nodes.share[below], part)
            steps = part * (nodes.value[below, output] - nodes.value[at, output])
            moved += np.bincount(nodes.feature[at], steps, len(row))
            at, tree, part = below[part > 0], tree[part > 0], part[part > 0]
        return answers, moved

    def _contributions(self, row: Floats, moved: Floats) -> tuple[list[Json], str]:
        """The features that moved an answer, greatest first, as data and as a sentence."""
        listed: list[Json] = []
        phrases = []
        for feature in np.argsort(-np.abs(moved), kind="stable"):
            column, cell, amount = self.schema.features[feature], row[feature], moved[feature]
            if abs(amount) > 1e-12 * np.abs(moved).max():
                value = column.to_json(cell)
                listed.append(
                    {"feature": column.name, "value": value, "contribution": float(amount)}
                )
                phrases.append(f"{column.name} = {column.short_label(cell)} ({amount:+.3g})")
        words = ", ".join(phrases[:MAX_FEATURES_IN_WORDS])
        return listed, f" What moved it most: {words}." if words else ""
