from typing import Annotated, Literal

import numpy as np
from pydantic import Discriminator, Field, Tag

from pukeko.errors import InvalidInput, TooLarge, listed, quoted, suggestion
from pukeko.features.derived.fit import Style
from pukeko.features.discretize import Discretize
from pukeko.features.discretizers import find_cuts, sorted_columns
from pukeko.learners import Learner
from pukeko.learners.bayes.estimates import m_estimate
from pukeko.learners.bayes.families import Families, Score
from pukeko.learners.bayes.structures import add_by_k2, add_tree, climb
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.wrappers.discretized import step_from_cuts
from pukeko.models import Model
from pukeko.models.networks.graph import check_graph
from pukeko.models.networks.network import Network
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.notices import warn
from pukeko.table import Schema, Table

MAX_NODES_CLIMBED = 1000

Edges = Annotated[tuple[tuple[str, str], ...], Field(max_length=10_000)]
Structure = Annotated[
    Annotated[Literal["tan", "k2", "hill_climb"], Tag("search")] | Annotated[Edges, Tag("edges")],
    Discriminator(lambda value: "search" if isinstance(value, str) else "edges"),
]


class BayesNet(Learner):
    """A graph of what depends on what, with a table of probabilities at each node.

    Friedman, Geiger and Goldszmidt, "Bayesian network classifiers", 1997. Numbers are cut into
    bins by entropy. Missing values are summed out, and any node can be queried.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(BayesNet()).fit(*load_iris(return_X_y=True)).model_.size()
    {'parameters': 62, 'nodes': 5, 'edges': 7}
    """

    algorithm: Literal["bayes_net"] = "bayes_net"
    structure: Structure = Field(
        default="tan",
        description="`tan` joins the features in a tree; `k2` gives each the best parents among "
        "earlier columns; `hill_climb` adds, removes and reverses edges. Or give the edges "
        "yourself, as a list of `[parent, child]`.",
    )
    max_parents: int = Field(
        default=2, ge=1, le=10, description="The most that a search gives a node, with the class."
    )
    score: Score = Field(default="k2", description="What `k2` and `hill_climb` maximise.")
    naive_start: bool = Field(
        default=True,
        description="Keep the class a parent of every feature, which suits classifying. Without "
        "it, `k2` and `hill_climb` treat the class as any other node.",
    )
    smoothing: float | None = Field(
        default=None,
        ge=0,
        le=1e6,
        description="Made-up rows that a node's values share equally in each line of its table. "
        "`null` adds one row for each value.",
    )
    bins: int = Field(
        default=3,
        ge=1,
        le=100,
        description="How many bins of equal depth a number gets where entropy finds no cut, since "
        "it may still tell of other nodes. 1 leaves such a number out, as is always done where "
        "columns outnumber rows.",
    )

    family = "bayes"
    search_space = {"structure": ["tan", "k2"], "smoothing": [0.3, 1, 5]}
    auto_entries = (AutoEntry({}, order=90, share=0, max_rows=5000),)

    def feature_style(self) -> Style:
        return "readable"

    def check(self, table: Table) -> None:
        if not isinstance(self.structure, str):
            _given_parents(table.schema, self.structure)

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        if not len(table.schema.numeric):
            return self._fit_network(table)
        step = self._discretizer(table)
        return Pipeline(table.schema, self._fit_network(step.apply(table)), step)

    def _discretizer(self, table: Table) -> Discretize:
        bins = self.bins if len(table) >= len(table.schema.features) else 1
        cuts = []
        for cells in sorted_columns(table):
            by_entropy = find_cuts(cells, "mdl")
            cuts.append(by_entropy if len(by_entropy) else find_cuts(cells, "equal_depth", bins))
        return step_from_cuts(table.schema, cuts)

    def _fit_network(self, table: Table) -> Network:
        families = Families(table)
        if isinstance(self.structure, str):
            parents = self._search(families)
            _check_graph(table.schema, parents)
        else:
            parents = _given_parents(table.schema, self.structure)
        tables = tuple(
            m_estimate(families.counts(node, own), self.smoothing)
            for node, own in enumerate(parents)
        )
        return Network(table.schema, tuple(map(tuple, parents)), tables)

    def _search(self, families: Families) -> list[list[int]]:
        target = families.target
        parents: list[list[int]] = [[] for _ in families.levels]
        nodes = families.varying[families.varying != target]
        if self.naive_start or self.structure == "tan":
            for node in np.flatnonzero(families.levels[:target] > 1):
                parents[node].append(target)
        else:
            nodes = np.insert(nodes, 0, target)

        if self.structure == "k2":
            add_by_k2(families, parents, nodes, self.score, self.max_parents)
        elif self.structure == "tan" and self.max_parents > 1:
            add_tree(families, parents, nodes)
        elif self.structure == "hill_climb" and len(nodes) > 1:
            if len(nodes) > MAX_NODES_CLIMBED:
                raise TooLarge(
                    "network_too_large",
                    f"'hill_climb' takes up to {MAX_NODES_CLIMBED:,} columns that vary, and there "
                    f"are {len(nodes):,}. Use 'tan' or 'k2', 'bins' of 1, or fewer 'features'.",
                )
            climb(families, parents, nodes, self.score, self.max_parents)
        return parents


def _given_parents(schema: Schema, edges: Edges) -> list[list[int]]:
    numbers = {column.name: node for node, column in enumerate((*schema.features, schema.target))}
    parents: list[list[int]] = [[] for _ in numbers]
    for parent, child in dict.fromkeys(edges):
        for name in (parent, child):
            if name not in numbers:
                raise InvalidInput(
                    "unknown_column",
                    f"'structure' names {quoted(name)}, which is neither a feature nor the target. "
                    + suggestion(name, numbers),
                )
        parents[numbers[child]].append(numbers[parent])
    _check_graph(schema, parents)
    named = {name for edge in edges for name in edge}
    if alone := [name for name in numbers if name not in named]:
        warn(
            "unconnected_nodes",
            f"'structure' has no edge at {listed(alone)}. Such a node has no bearing on any other.",
        )
    return parents


def _check_graph(schema: Schema, parents: list[list[int]]) -> None:
    nodes = (*schema.features, schema.target)
    check_graph([node.name for node in nodes], [len(node.values) or 1 for node in nodes], parents)
