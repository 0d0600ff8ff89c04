"""An acyclic graph over nominal nodes, with a table of probabilities at each."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput
from pukeko.features.derived.step import Derived
from pukeko.features.discretize import Discretize
from pukeko.models import Form
from pukeko.models.model import Model
from pukeko.models.networks.graph import MAX_PARENTS, MAX_PROBABILITIES, parents_first
from pukeko.models.networks.inference import HIDDEN, Solver
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.models.wrappers.searched import Searched
from pukeko.models.wrappers.wrapped import unwrap
from pukeko.notices import warn
from pukeko.stored import FloatMatrix, require
from pukeko.table import Column

# A line of a table may miss 1 by this much, as three times 0.333333 does.
ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class Network(Form):
    """The nodes are the features, then the target.

    tables: for each node (combinations of its parents' values, its own values), with the last
        parent changing fastest.
    """

    form = "bayes_net"

    parents: tuple[tuple[int, ...], ...]
    tables: tuple[FloatMatrix, ...]

    @cached_property
    def nodes(self) -> tuple[Column, ...]:
        return (*self.schema.features, self.schema.target)

    @cached_property
    def solver(self) -> Solver:
        return Solver([len(node.values) for node in self.nodes], self.parents, self.tables)

    def predict(self, x: Floats) -> Floats:
        logs = self._class_logs(self._evidence(x))
        if (impossible := np.isneginf(logs.max(axis=1))).any():
            warn(
                "impossible_row",
                "The network gives some rows a probability of 0, so they got the class priors.",
            )
            logs[impossible] = self.log_priors
        probabilities: Floats = softmax(logs, axis=1) if len(logs) else logs
        return probabilities

    def is_impossible(self, row: Floats) -> bool:
        return bool(np.isneginf(self._class_logs(self._evidence(row[np.newaxis]))).all())

    def size(self) -> dict[str, int]:
        free = sum(table.size - len(table) for table in self.tables)
        return {"parameters": free, "nodes": len(self.nodes), "edges": len(self.edges)}

    def check(self) -> None:
        levels = [len(node.values) for node in self.nodes]
        require(all(levels), "every node is nominal")
        require(len(self.parents) == len(self.tables) == len(levels), "each node has a table")
        for values, parents, table in zip(levels, self.parents, self.tables, strict=True):
            require(all(0 <= parent < len(levels) for parent in parents), "parents are nodes")
            require(len(set(parents)) == len(parents) <= MAX_PARENTS, "parents are few and differ")
            lines = math.prod(levels[parent] for parent in parents)
            require(table.shape == (lines, values), "a table has a line for each case")
            require((table >= 0).all(), "probabilities are zero or more")
            require((np.abs(table.sum(axis=1) - 1) <= ROUNDING).all(), "lines sum to 1")
        require(sum(table.size for table in self.tables) <= MAX_PROBABILITIES, "tables are small")
        parents_first(self.parents)

    @cached_property
    def log_priors(self) -> Floats:
        logs: Floats = self._class_logs(np.full((1, len(self.nodes)), HIDDEN, dtype=np.int32))[0]
        return logs

    def _class_logs(self, evidence: Ints) -> Floats:
        return self.solver.log_joints(evidence, len(self.nodes) - 1)[0]

    def _evidence(self, x: Floats) -> Ints:
        evidence = np.full((len(x), len(self.nodes)), HIDDEN, dtype=np.int32)
        evidence[:, :-1] = np.fmax(x, HIDDEN)
        return evidence

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        return [(parent, child) for child, own in enumerate(self.parents) for parent in own]


def network_in(model: Model) -> Network:
    """Return the network inside a model, provided that its wrappers leave its answers alone."""
    *wrappers, core = unwrap(model)
    steps = (w.step if isinstance(w, Pipeline) else w for w in wrappers)
    if not isinstance(core, Network) or not all(
        isinstance(s, Derived | Discretize | Searched) for s in steps
    ):
        raise InvalidInput(
            "not_a_network",
            "This model is not a Bayesian network. Train one with the algorithm 'bayes_net', "
            "or import one as BIF, XMLBIF or JSON.",
        )
    return core
