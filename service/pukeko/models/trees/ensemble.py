"""What forests and boosters have in common: many trees in one set of arrays."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from pukeko.models import Form
from pukeko.models.trees.nodes import BANDED, LEAF, StoredNodes
from pukeko.models.trees.tree import Tree
from pukeko.stored import IntVector, require


@dataclass(frozen=True, eq=False)
class TreeEnsemble(Form, ABC):
    """roots: (trees,) where each tree starts among the nodes."""

    nodes: StoredNodes
    roots: IntVector

    @abstractmethod
    def tree(self, member: int) -> Tree:
        """One of the trees, alone."""

    def size(self) -> dict[str, int]:
        return {"leaves": int((self.nodes.test == LEAF).sum()), "trees": len(self.roots)}

    def check(self) -> None:
        require(not (self.nodes.test == BANDED).any(), "numbers are cut in two")
