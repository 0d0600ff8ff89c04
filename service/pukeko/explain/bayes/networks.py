"""Explaining a Bayesian network."""

from itertools import islice, product

import numpy as np
from scipy.special import softmax

from pukeko.arrays import Floats
from pukeko.explain import dot
from pukeko.explain.generic import as_dot, as_text, importance, per_class, reasons, structure
from pukeko.explain.records import Explanation, Finding
from pukeko.explain.text import aligned
from pukeko.metrics.information import mutual_information
from pukeko.models import Json, View
from pukeko.models.networks.graph import parents_first
from pukeko.models.networks.inference import HIDDEN
from pukeko.models.networks.network import Network

MAX_LINES_SHOWN = 100
MAX_NODES_DRAWN = 150
ROWS_PER_BATCH = 256


@reasons.register
def _reasons(model: Network, row: Floats, label: int, shows_rows: bool) -> Explanation:
    classes, features = model.schema.classes, model.schema.features
    probabilities, priors = model.predict(row[np.newaxis])[0], softmax(model.log_priors)
    text = (
        f"{classes[label]} has a probability of {probabilities[label]:.3f}, "
        f"from a prior of {priors[label]:.3f}."
    )
    known = np.flatnonzero(~np.isnan(row) & (model.schema.levels > 1))
    without = np.empty(len(known))
    for start in range(0, len(known), ROWS_PER_BATCH):
        batch = slice(start, start + ROWS_PER_BATCH)
        erased = np.where(known[batch, np.newaxis] == np.arange(len(row)), np.nan, row)
        without[batch] = model.predict(erased)[:, label]
    effects = probabilities[label] - without
    evidence: list[Finding] = [
        {
            "feature": features[known[place]].name,
            "value": features[known[place]].label(row[known[place]]),
            "effect": float(effects[place]),
        }
        for place in np.argsort(-np.abs(effects), kind="stable")
    ]
    if model.is_impossible(row):
        text += " The network holds the row impossible, so the priors stand."
    return {"text": text, "priors": per_class(model, priors), "evidence": evidence}


@structure.register
def _structure(model: Network, view: View) -> Json:
    nodes = [
        {
            "name": node.name,
            "values": list(node.values),
            "parents": [model.nodes[parent].name for parent in parents],
            "table": table.tolist(),
        }
        for node, parents, table in zip(model.nodes, model.parents, model.tables, strict=True)
    ]
    edges = [[model.nodes[end].name for end in edge] for edge in model.edges]
    return {"form": model.form, "target": model.nodes[-1].name, "nodes": nodes, "edges": edges}


@as_text.register
def _text(model: Network, view: View) -> str:
    parts = [f"A Bayesian network of {len(model.nodes)} nodes and {len(model.edges)} edges\n"]
    for number in parents_first(model.parents):
        node, table = model.nodes[number], model.tables[number]
        parents = [model.nodes[parent] for parent in model.parents[number]]
        given = " | " + ", ".join(parent.name for parent in parents) if parents else ""
        cases = islice(product(*(parent.values for parent in parents)), MAX_LINES_SHOWN)
        rows = [[f"P({node.name}{given})", *node.values]]
        for case, line in zip(cases, table, strict=False):
            rows.append([f"  {', '.join(case)}", *(f"{share:.4f}" for share in line)])
        if len(table) > MAX_LINES_SHOWN:
            rows.append([f"  … and {len(table) - MAX_LINES_SHOWN} more lines"])
        parts.append(aligned(rows))
    return "\n".join(parts)


@as_dot.register
def _dot(model: Network, view: View) -> str:
    target, edges = len(model.nodes) - 1, model.edges
    degrees = np.bincount(np.array(edges, dtype=np.intp).ravel(), minlength=target + 1)
    busiest = np.argsort(-degrees[:target], kind="stable")[: MAX_NODES_DRAWN - 1]
    drawn = {target, *busiest.tolist()}
    statements = [
        f"n{node} [label={dot.label(model.nodes[node].name)}"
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
    if left_out := len(model.nodes) - len(drawn):
        statements.append(f"more [shape=plain, label={dot.label(f'… and {left_out} more')}]")
    # Splines through a crowd of edges take Graphviz minutes.
    if len(statements) > 2 * MAX_NODES_DRAWN:
        statements.append("graph [splines=line, nslimit=2, mclimit=0.2]")
    return dot.digraph(statements, "LR")


@importance.register
def _importance(model: Network) -> Floats:
    """What each feature alone tells of the class."""
    classes = len(model.schema.classes)
    evidence = np.full((classes, len(model.nodes)), HIDDEN, dtype=np.int32)
    evidence[:, -1] = np.arange(classes)
    return np.array(
        [
            mutual_information(np.exp(model.solver.log_joints(evidence, feature)[0]))
            for feature in range(len(model.schema.features))
        ]
    )
