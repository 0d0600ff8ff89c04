"""Asking a network about any node, given any others."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Ints
from pukeko.errors import InvalidInput, TooLarge, listed, quoted, suggestion
from pukeko.features.derived.step import Derived
from pukeko.models.model import Model
from pukeko.models.networks.graph import MAX_CELLS
from pukeko.models.networks.inference import HIDDEN
from pukeko.models.networks.network import Network, network_in
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.models.wrappers.wrapped import unwrap
from pukeko.table.cells.reader import CellReader
from pukeko.table.cells.words import match_names
from pukeko.table.labels import spelled

MAX_CELLS_PER_QUERY = 8 * MAX_CELLS

Evidence = Mapping[str, str | float | bool | None]


class Posteriors(BaseModel):
    """What a network believes once it has the evidence."""

    posteriors: dict[str, dict[str, float]] = Field(
        description="For each target, the probability of each of its values."
    )
    evidence_probability: float = Field(description="How likely the evidence was beforehand.")


def query(model: Model, evidence: Evidence, targets: Sequence[str] | None = None) -> Posteriors:
    """With no `targets`, every node is one unless it has evidence. A null is no evidence."""
    network = network_in(model)
    for layer in unwrap(model):
        if isinstance(layer, Pipeline) and isinstance(layer.step, Derived):
            model = layer.inner  # Each derived feature is a node of its own.
    numbers = {node.name: number for number, node in enumerate(network.nodes)}
    codes = np.full((1, len(numbers)), HIDDEN, dtype=np.int32)
    for given, node in _find_nodes(evidence, numbers).items():
        if evidence[given] is not None:
            codes[0, node] = _code(model, network, node, evidence[given])
    wanted = list(_find_nodes(targets or (), numbers).values())
    wanted = wanted or np.flatnonzero(codes[0] == HIDDEN).tolist() or list(numbers.values())

    posteriors: dict[str, dict[str, float]] = {}
    probability, spent = 1.0, 0
    for node in wanted:
        (logs,), cells = network.solver.log_joints(codes, node)
        if (spent := spent + cells) > MAX_CELLS_PER_QUERY:
            raise TooLarge(
                "network_too_dense",
                f"The network is too dense to solve for {len(wanted)} nodes at once. "
                f"Name at most {len(posteriors)} in 'targets'.",
            )
        if codes[0, node] != HIDDEN:
            logs[np.arange(len(logs)) != codes[0, node]] = -np.inf
        if (largest := logs.max()) == -np.inf:
            raise _impossible(network, codes[0])
        relative = np.exp(logs - largest)
        probability = min(math.exp(largest) * relative.sum(), 1)
        column = network.nodes[node]
        shares = (relative / relative.sum()).tolist()
        posteriors[column.name] = dict(zip(column.values, shares, strict=True))
    return Posteriors(posteriors=posteriors, evidence_probability=probability)


def _find_nodes(names: Collection[str], numbers: Mapping[str, int]) -> dict[str, int]:
    matches = match_names(dict.fromkeys(names), numbers)
    for name in names:
        if name not in matches:
            raise InvalidInput(
                "unknown_node",
                f"The network has no node {quoted(name)}. {suggestion(name, numbers)}",
            )
    return {name: numbers[matches[name]] for name in names}


def _code(model: Model, network: Network, node: int, value: object) -> int:
    """A value of the node; for one that was cut into bins, a bin's name or a number in it."""
    column, word = network.nodes[node], str(spelled(value))
    original = (*model.schema.features, model.schema.target)[node]
    if word in column.values:
        return column.values.index(word)
    cell, fault = CellReader(original).read(word, type(value) in (int, float))
    if fault and math.isnan(cell):
        hint = (
            suggestion(word, column.values)
            if original.is_coded
            else f"Give a {'date' if original.type == 'date' else 'number'}, or one of "
            f"{listed(column.values)}."
        )
        raise InvalidInput(
            "unknown_value", f"The node {quoted(column.name)} has no value {quoted(word)}. {hint}"
        )
    if not original.is_coded:
        row = np.full((1, len(model.schema.features)), np.nan)
        row[0, node] = cell
        for layer in unwrap(model):
            row = layer.step.transform(row) if isinstance(layer, Pipeline) else row
        cell = float(row[0, node])
    return HIDDEN if math.isnan(cell) else int(cell)


def _impossible(network: Network, codes: Ints) -> InvalidInput:
    findings = (
        f"{node.name} = {node.values[code]}"
        for node, code in zip(network.nodes, codes, strict=True)
        if code != HIDDEN
    )
    return InvalidInput(
        "impossible_evidence",
        f"The evidence is impossible: the network gives {listed(findings)} a probability of 0. "
        "Change or drop one of these.",
    )
