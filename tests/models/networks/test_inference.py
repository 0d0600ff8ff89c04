from dataclasses import replace
from itertools import combinations

import numpy as np
import pyagrum
import pytest
from numpy.testing import assert_allclose

from pukeko.errors import InvalidInput, TooLarge
from pukeko.export.networks.files import read_network
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.notices import collect_notices
from pukeko.serving.network_query import query
from pukeko.table.samples import mixed_table
from tests.data import example_table, fit, public_file
from tests.models.networks.examples import (
    YES_NO,
    from_nodes,
    pyagrum_posteriors,
    random_nodes,
    worked_network,
)


@pytest.mark.parametrize(
    ("name", "evidence", "target", "yes"),
    [
        ("lung", {}, "cancer", 0.311),
        ("lung", {"cancer": "yes"}, "smoker", 0.6849),
        ("heart", {}, "disease", 0.49),
        ("heart", {"high_bp": "yes"}, "disease", 0.8033),
        ("heart", {"high_bp": "yes", "exercise": "yes", "diet": "yes"}, "disease", 0.5862),
    ],
)
def test_worked_posteriors(name, evidence, target, yes):
    model = worked_network(name, target)
    assert round(query(model, evidence, [target]).posteriors[target]["yes"], 4) == yes
    row = [0 if column.name in evidence else np.nan for column in model.schema.features]
    assert model.predict(np.array([row], dtype=float))[0, 0].round(4) == yes


@pytest.mark.parametrize("file", ["asia.bif", "asia.xml", "alarm.bif", "alarm.xml"])
def test_agrees_with_pyagrum(file, tmp_path):
    data = public_file(f"networks/{file}").read_bytes()
    copy = tmp_path / file.replace(".xml", ".bifxml")
    copy.write_bytes(data)
    ours, theirs = read_network(data), pyagrum.loadBN(str(copy))
    rng, compared = np.random.default_rng(0), 0
    for size in list(range(6)) * 4:
        nodes = [ours.nodes[node] for node in rng.choice(len(ours.nodes), size, replace=False)]
        evidence = {node.name: node.values[rng.integers(len(node.values))] for node in nodes}
        try:
            posteriors = query(ours, evidence).posteriors
        except InvalidInput:
            with pytest.raises(pyagrum.GumException):
                pyagrum_posteriors(theirs, evidence)
            continue
        for name, expected in pyagrum_posteriors(theirs, evidence).items():
            assert posteriors[name] == pytest.approx(expected, abs=1e-6)
        compared += 1
    assert compared > 15


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_summing_the_whole_joint_table(seed):
    rng = np.random.default_rng(seed)
    levels = rng.integers(1, 5, size=8)
    parents = [rng.permutation(node)[: rng.integers(4)].tolist() for node in range(8)]
    nodes, target = random_nodes(parents, levels, rng), int(rng.integers(8))
    factors = []
    for node, own in enumerate(parents):
        factors += [np.reshape(nodes[node]["table"], levels[[*own, node]]), [*own, node]]
    joint = np.moveaxis(np.einsum(*factors, range(8)), target, -1)

    x = np.where(rng.random((40, 7)) < 0.5, np.nan, rng.integers(joint.shape[:-1], size=(40, 7)))
    for row, ours in zip(x, from_nodes(nodes, f"n{target}").predict(x), strict=True):
        matching = joint[tuple(slice(None) if np.isnan(cell) else int(cell) for cell in row)]
        totals = matching.reshape(-1, levels[target]).sum(axis=0)
        assert_allclose(ours, totals / totals.sum())


def test_evidence_too_unlikely_for_a_float_is_still_weighed():
    signs = [[[0.001, 0.999], [0.5, 0.5]]] * 300 + [[[0.5, 0.5], [0.001, 0.999]]] * 300
    nodes = [
        {"name": f"s{number}", "values": YES_NO, "parents": ["cause"], "table": table}
        for number, table in enumerate(signs)
    ]
    model = from_nodes([*nodes, {"name": "cause", "values": YES_NO, "table": [[0.3, 0.7]]}])
    assert_allclose(model.predict(np.zeros((1, 600))), [[0.3, 0.7]])


def test_a_query_reads_evidence_as_predict_does():
    model = worked_network("lung", "cancer")
    answer = query(model, {"Cancer": " YES", "history": None})
    assert list(answer.posteriors) == ["history", "smoker"]
    assert answer.evidence_probability == pytest.approx(0.311)
    assert query(model, {"cancer": "no"}, ["cancer"]).posteriors == {"cancer": {"yes": 0, "no": 1}}


def test_evidence_on_a_binned_node_is_a_number_or_a_bin():
    model = fit(mixed_table(), "bayes_net")
    by_number = query(model, {"length": -5, "day": "2023-01-01"}, ["outcome"])
    row = np.array([[-5, np.nan, np.nan, np.nan, np.nan, 1672531200]])
    assert_allclose(list(by_number.posteriors["outcome"].values()), model.predict(row)[0])
    lowest = next(iter(query(model, {}, ["length"]).posteriors["length"]))
    assert query(model, {"length": lowest, "day": "2023-01-01"}, ["outcome"]) == by_number
    with pytest.raises(InvalidInput, match="Give a number, or one of"):
        query(model, {"length": "long"})


@pytest.mark.parametrize(
    ("evidence", "targets", "message"),
    [
        ({"smokr": "yes"}, None, "Did you mean 'smoker'"),
        ({}, ["lungs"], "no node 'lungs'"),
        ({"smoker": "often"}, None, "'smoker' has no value 'often'. Choose from 'yes', 'no'"),
    ],
)
def test_unknown_names_are_refused(evidence, targets, message):
    with pytest.raises(InvalidInput, match=message):
        query(worked_network("lung", "cancer"), evidence, targets)


def test_other_models_are_refused():
    with pytest.raises(InvalidInput, match="not a Bayesian network"):
        query(fit(example_table("loan"), "naive_bayes", numeric="discretize"), {})


def test_impossible_evidence_is_refused_even_far_from_the_target():
    model = from_nodes(
        [
            {"name": "rain", "values": YES_NO, "table": [[0.5, 0.5]]},
            {"name": "wet", "values": YES_NO, "parents": ["rain"], "table": [[1, 0], [0.2, 0.8]]},
            {"name": "coin", "values": YES_NO, "table": [[0.4, 0.6]]},
        ]
    )
    for target in ("coin", "wet"):
        with pytest.raises(InvalidInput, match="'rain = yes', 'wet = no' a probability of 0"):
            query(model, {"rain": "yes", "wet": "no"}, [target])
    with collect_notices() as notices:
        assert_allclose(model.predict(np.array([[0.0, 1]])), [[0.4, 0.6]])
    assert [notice.code for notice in notices] == ["impossible_row"]


def test_a_dense_network_is_refused_only_where_the_evidence_makes_it_so():
    pairs = list(combinations(range(30), 2))
    nodes = random_nodes([[]] * 30 + pairs, [2] * (30 + len(pairs)), np.random.default_rng(0))
    model = from_nodes(nodes, "n0")
    children = {node["name"]: "v0" for node in nodes[30:]}
    with pytest.raises(TooLarge, match="too dense"):
        query(model, children, ["n0"])
    assert query(model, {}, ["n0"]).posteriors["n0"]["v0"] == pytest.approx(nodes[0]["table"][0][0])
    most_roots = {node["name"]: "v1" for node in nodes[10:30]}
    assert len(query(model, children | most_roots).posteriors) == 10


def test_the_explanation_gives_what_each_finding_adds():
    explanation = worked_network("heart", "disease").explain(np.array([np.nan, np.nan, 0]))
    assert explanation["evidence"] == [
        {"feature": "high_bp", "value": "yes", "effect": pytest.approx(0.8033 - 0.49, abs=5e-5)}
    ]


def test_the_drawing_has_each_edge():
    import pygraphviz

    graph = pygraphviz.AGraph(string=worked_network("heart", "disease").dot(View()))
    edges = {tuple(end.attr["label"].strip("<>") for end in edge) for edge in graph.edges()}
    assert edges == {("exercise", "disease"), ("diet", "disease"), ("disease", "high_bp")}


@pytest.mark.parametrize(
    "parents", [((), (), (0, 7)), ((), (), (0, 0)), ((), (), (0,)), ((), (), (0, 2)), ((), ())]
)
def test_an_archive_with_a_wrong_graph_is_refused(parents):
    with pytest.raises(InvalidInput, match="damaged"):
        load_model(dump_model(replace(worked_network("lung", "cancer"), parents=parents)))
