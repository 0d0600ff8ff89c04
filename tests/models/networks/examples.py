"""Networks for the tests, and pyAgrum's opinion of them."""

import csv
import json
from itertools import product

import numpy as np

from pukeko.export.networks.files import read_network
from tests.data import EXAMPLES

YES_NO = ["yes", "no"]


def from_nodes(nodes, target=None):
    return read_network(json.dumps({"nodes": nodes}).encode(), target)


def worked_network(name, target):
    with (EXAMPLES / f"{name}_cpt.csv").open() as file:
        lines = {(row["node"], row["parents"]): float(row["p_yes"]) for row in csv.DictReader(file)}
    nodes = []
    for node, case in dict(lines.keys()).items():
        parents = [finding.split("=")[0] for finding in case.split()]
        cases = product(*([f"{parent}={value}" for value in YES_NO] for parent in parents))
        table = [[(yes := lines[node, " ".join(case)]), 1 - yes] for case in cases]
        nodes.append({"name": node, "values": YES_NO, "parents": parents, "table": table})
    return from_nodes(nodes, target)


def random_nodes(parents, levels, rng):
    return [
        {
            "name": f"n{node}",
            "values": [f"v{value}" for value in range(levels[node])],
            "parents": [f"n{parent}" for parent in own],
            "table": rng.dirichlet(
                np.ones(levels[node]), int(np.prod([levels[parent] for parent in own]))
            ).tolist(),
        }
        for node, own in enumerate(parents)
    ]


def pyagrum_posteriors(network, evidence):
    import pyagrum

    inference = pyagrum.LazyPropagation(network)
    inference.setEvidence(
        {name: network.variable(name).labels().index(value) for name, value in evidence.items()}
    )
    inference.makeInference()
    return {
        name: dict(
            zip(network.variable(name).labels(), inference.posterior(name).tolist(), strict=True)
        )
        for name in network.names() - evidence.keys()
    }
