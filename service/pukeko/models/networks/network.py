"""An acyclic graph over nominal nodes, with a table of probabilities at each."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

import numpy as np
from scipy.special import softmax

from pukeko.arrays import Floats, Ints
from pukeko.models import dot
from pukeko.models.bayes.information import mutual_information
from pukeko.models.model import Json, Model, View
from pukeko.models.networks.graph import MAX_PARENTS, MAX_PROBABILITIES, parents_first
from pukeko.models.networks.inference import HIDDEN, Solver
from pukeko.models.text import aligned
from pukeko.notices import warn
from pukeko.stored import FloatMatrix, require
from pukeko.table import Column

# A line of a table may miss 1 by this much, as three times 0.333333 does.
ROUNDING = 1e-5
MAX_REASONS = 3
MAX_LINES_SHOWN = 100
MAX_NODES_DRAWN = 150
ROWS_PER_BATCH = 256


@dataclass(frozen=True, eq=False)
class Network(Model):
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
            logs[impossible] = self._log_priors
        probabilities: Floats = softmax(logs, axis=1) if len(logs) else logs
        return probabilities

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        classes, features = self.schema.classes, self.schema.features
        probabilities, priors = self.predict(row[np.newaxis])[0], softmax(self._log_priors)
        text = (
            f"{classes[label]} has a probability of {probabilities[label]:.3f}, "
            f"from a prior of {priors[label]:.3f}."
        )
        known = np.flatnonzero(~np.isnan(row) & (self.schema.levels > 1))
        without = np.empty(len(known))
        for start in range(0, len(known), ROWS_PER_BATCH):
            batch = slice(start, start + ROWS_PER_BATCH)
            erased = np.where(known[batch, np.newaxis] == np.arange(len(row)), np.nan, row)
            without[batch] = self.predict(erased)[:, label]
        effects = probabilities[label] - without
        evidence = [
            {
                "feature": features[known[place]].name,
                "value": features[known[place]].label(row[known[place]]),
                "effect": float(effects[place]),
            }
            for place in np.argsort(-np.abs(effects), kind="stable")
        ]
        if np.isneginf(self._class_logs(self._evidence(row[np.newaxis]))).all():
            text += " The network holds the row impossible, so the priors stand."
        elif reasons := [
            f"{item['feature']} = {item['value']} ({item['effect']:+.2g})"
            for item in evidence[:MAX_REASONS]
            if item["effect"]
        ]:
            text += f" It is moved most by {', '.join(reasons)}."
        by_class = dict(zip(classes, priors.tolist(), strict=True))
        return {"text": text, "priors": by_class, "evidence": evidence}

    def structure(self, view: View) -> Json:
        nodes = [
            {
                "name": node.name,
                "values": list(node.values),
                "parents": [self.nodes[parent].name for parent in parents],
                "table": table.tolist(),
            }
            for node, parents, table in zip(self.nodes, self.parents, self.tables, strict=True)
        ]
        edges = [[self.nodes[end].name for end in edge] for edge in self._edges()]
        return {"form": self.form, "target": self.nodes[-1].name, "nodes": nodes, "edges": edges}

    def text(self, view: View) -> str:
        parts = [f"A Bayesian network of {len(self.nodes)} nodes and {len(self._edges())} edges\n"]
        for number in parents_first(self.parents):
            node, table = self.nodes[number], self.tables[number]
            parents = [self.nodes[parent] for parent in self.parents[number]]
            given = " | " + ", ".join(parent.name for parent in parents) if parents else ""
            cases = islice(product(*(parent.values for parent in parents)), MAX_LINES_SHOWN)
            rows = [[f"P({node.name}{given})", *node.values]]
            for case, line in zip(cases, table, strict=False):
                rows.append([f"  {', '.join(case)}", *(f"{share:.4f}" for share in line)])
            if len(table) > MAX_LINES_SHOWN:
                rows.append([f"  … and {len(table) - MAX_LINES_SHOWN} more lines"])
            parts.append(aligned(rows))
        return "\n".join(parts)

    def dot(self, view: View) -> str:
        target, edges = len(self.nodes) - 1, self._edges()
        degrees = np.bincount(np.array(edges, dtype=np.intp).ravel(), minlength=target + 1)
        busiest = np.argsort(-degrees[:target], kind="stable")[: MAX_NODES_DRAWN - 1]
        drawn = {target, *busiest.tolist()}
        statements = [
            f"n{node} [label={dot.label(self.nodes[node].name)}"
            + (', fillcolor="#dbeafe", color="#2563eb", penwidth=1.5]' if node == target else "]")
            for node in sorted(drawn)
        ]
        # A classifier has an edge from the class to every node, which would hide the others.
        faint = ' [color="#bcd3f5"]' if degrees[target] > 6 else ""
        statements += [
            f"n{parent} -> n{child}{faint if parent == target else ''}"
            for parent, child in edges
            if parent in drawn and child in drawn
        ]
        if left_out := len(self.nodes) - len(drawn):
            statements.append(f"more [shape=plain, label={dot.label(f'… and {left_out} more')}]")
        # Splines through a crowd of edges take Graphviz minutes.
        if len(statements) > 2 * MAX_NODES_DRAWN:
            statements.append("graph [splines=line, nslimit=2, mclimit=0.2]")
        return dot.digraph(statements, "LR")

    def size(self) -> dict[str, int]:
        free = sum(table.size - len(table) for table in self.tables)
        return {"parameters": free, "nodes": len(self.nodes), "edges": len(self._edges())}

    def importance(self) -> Floats:
        """What each feature alone tells of the class."""
        classes = len(self.schema.classes)
        evidence = np.full((classes, len(self.nodes)), HIDDEN, dtype=np.int32)
        evidence[:, -1] = np.arange(classes)
        return np.array(
            [
                mutual_information(np.exp(self.solver.log_joints(evidence, feature)[0]))
                for feature in range(len(self.schema.features))
            ]
        )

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
    def _log_priors(self) -> Floats:
        logs: Floats = self._class_logs(np.full((1, len(self.nodes)), HIDDEN, dtype=np.int32))[0]
        return logs

    def _class_logs(self, evidence: Ints) -> Floats:
        return self.solver.log_joints(evidence, len(self.nodes) - 1)[0]

    def _evidence(self, x: Floats) -> Ints:
        evidence = np.full((len(x), len(self.nodes)), HIDDEN, dtype=np.int32)
        evidence[:, :-1] = np.fmax(x, HIDDEN)
        return evidence

    def _edges(self) -> list[tuple[int, int]]:
        return [(parent, child) for child, own in enumerate(self.parents) for parent in own]
