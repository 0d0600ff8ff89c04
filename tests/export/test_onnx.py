"""ONNX Runtime gives the service's probabilities and labels."""

import json
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest

from pukeko.export.formats import write_onnx
from pukeko.export.onnx import tensors
from pukeko.models.ensembles.committee import Committee
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.nodes import joined
from pukeko.stored import parts
from pukeko.table import Column
from pukeko.table.reading import Reading
from pukeko.table.samples import business_table, mixed_table
from tests.data import fit
from tests.export.made import (
    SHARED,
    SHARED_FOR_NUMBERS,
    awkward_model,
    awkward_table,
    calendar_model,
    shop_model,
    shop_table,
)
from tests.export.rows import as_columns, as_tensors, hard_cells, service_answers
from tests.learners.trees.tables import table_of

KERNELS = ("rbf", "polynomial", "spline", "sigmoid", "multiquadric")
ONLY_ONNX = [
    *({"algorithm": name} for name in ("zero_r", "one_r", "ripper", "fuzzy_rules", "bayes_net")),
    {"algorithm": "bayes_net", "structure": "k2", "naive_start": False, "smoothing": 0},
    *({"algorithm": "svm", "kernel": kernel} for kernel in KERNELS),
    *({"algorithm": "mlp", "activation": a, "epochs": 3} for a in ("sigmoid", "tanh", "relu")),
    {"algorithm": "embedding_mlp", "hidden": [8], "epochs": 2},
    {"algorithm": "kernel_density", "bandwidth": 0.3},
    {"algorithm": "kernel_density", "kernel": "uniform", "bandwidth": 0.6},
    {"algorithm": "c50", "soft_thresholds": True, "confidence": 0.5, "min_leaf": 1},
    {"algorithm": "knn", "weighting": "distance", "distance": "manhattan"},
    {"algorithm": "knn", "distance": "chebyshev"},
    {"algorithm": "discretized", "base": {"algorithm": "knn", "weighting": "squared_distance"}},
]


def session_of(model):
    data, options = write_onnx(model), onnxruntime.SessionOptions()
    onnx.checker.check_model(data, full_check=True)
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(data, options)


def assert_agrees(model, x):
    assert_agrees_on(model, as_columns(model.schema.features, x))


def assert_agrees_on(model, columns):
    session, inputs = session_of(model), as_tensors(model.schema.features, columns)
    outputs, labels = service_answers(model, columns)
    for rows in (slice(None), slice(1), slice(0)):
        found = session.run(None, {name: own[rows] for name, own in inputs.items()})
        expected = outputs[rows] if labels else outputs[rows, 0]
        np.testing.assert_allclose(found[-1], expected, rtol=1e-10, atol=1e-11, strict=True)
        assert not labels or found[0].tolist() == labels[rows]


@pytest.mark.parametrize("name", SHARED)
def test_classes(name):
    assert_agrees(awkward_model(name), hard_cells(awkward_model(name), awkward_table().x))


def test_an_oblique_tree_cuts_its_sums_where_the_model_does():
    x = np.random.default_rng(0).normal(size=(600, 3)).round(1)
    model = fit(table_of(x, 3 * x[:, 0] + 0.7 * x[:, 1] - x[:, 2] > 0.4), "oblique_tree")
    assert model.step.derivers
    assert_agrees(model, np.vstack([x, hard_cells(model, x)]))


@pytest.mark.parametrize("learner", ONLY_ONNX, ids=lambda own: "-".join(map(str, own.values())))
def test_what_sql_cannot_hold(learner):
    table = mixed_table()
    target = replace(table.schema.target, values=("never seen", *table.schema.classes))
    model = fit(
        replace(table, schema=replace(table.schema, target=target), y=table.y + 1), **learner
    )
    assert_agrees(model, hard_cells(model, table.x))


@pytest.mark.parametrize(
    "learner",
    [*SHARED_FOR_NUMBERS.values(), {"algorithm": "knn"}, {"algorithm": "mlp", "epochs": 3}],
)
def test_numbers(learner):
    model = fit(awkward_table("regression"), **learner)
    assert_agrees(model, hard_cells(model, awkward_table().x))


@pytest.mark.parametrize("name", ["logistic", "booster"])
def test_dates_and_many_categories(name):
    assert_agrees(shop_model(name), hard_cells(shop_model(name), shop_table().x[:200]))


def test_calendar_parts():
    model, moments, expected = calendar_model()
    (found,) = session_of(model).run(None, as_tensors(model.schema.features, {"x": moments}))
    assert found == pytest.approx(expected, abs=1e-7)


def test_inputs_outputs_and_operators():
    model = fit(mixed_table(), "random_forest", trees=2)
    session, file = session_of(model), onnx.load_from_string(write_onnx(model))
    types = ["double", "string", "double", "string", "string", "double"]
    assert [(own.name, own.type, own.shape) for own in session.get_inputs()] == [
        (column.name, f"tensor({kind})", ["rows"])
        for column, kind in zip(model.schema.features, types, strict=True)
    ]
    assert [(own.name, own.type, own.shape) for own in session.get_outputs()] == [
        ("label", "tensor(string)", ["rows"]),
        ("probabilities", "tensor(double)", ["rows", 3]),
    ]
    about = session.get_modelmeta().custom_metadata_map
    assert json.loads(about["classes"]) == [*model.schema.classes]
    assert {own.domain for own in file.opset_import} == {"", "ai.onnx.ml"} and not file.functions


def test_an_output_makes_way_for_a_column_of_its_name():
    table = table_of(
        np.arange(40.0).reshape(20, 2), np.arange(20) > 9, [Column("label"), Column("label_")]
    )
    model = fit(table, "cart")
    assert [own.name for own in session_of(model).get_outputs()] == ["label__", "probabilities"]
    assert_agrees(model, table.x)


@pytest.mark.parametrize("algorithm", ["cart", "random_forest", "gradient_boosting", "one_r"])
def test_cuts_that_single_precision_cannot_tell_apart(algorithm):
    cells = 1.7e9 + np.arange(4) / 1000
    model = fit(table_of(np.repeat(cells, 20), np.repeat([0, 1, 0, 1], 20)), algorithm)
    labels, _ = session_of(model).run(None, {model.schema.features[0].name: cells})
    assert labels.tolist() == ["c0", "c1", "c0", "c1"]


@pytest.mark.parametrize("name", ["logistic", "naive bayes", "kernel bayes", "forest"])
def test_extreme_numbers(name):
    x = awkward_table().x[:8].copy()
    x[:, 0] = [sign * size for size in (1e-320, 1e5, 1e100, 1.7e308) for sign in (1, -1)]
    assert_agrees(awkward_model(name), x)


def test_a_lone_feature_on_a_tiny_scale():
    table = table_of(np.arange(40.0) * 1e-50, np.arange(40) > 25)
    assert_agrees(fit(table, "logistic"), table.x)


@pytest.mark.parametrize(
    ("categories", "words"),
    [
        (("Red", "Été", "999"), ["RED", " red. ", "été", "ÉTÉ", "pink", "", "?", "999", "Red"]),
        (("a", "A", "b"), ["a", "A ", "B", "b"]),
        (("no", "yes", "unsure"), ["True", "false", "1", "maybe"]),
        (("3", "10", "2.5"), ["3.0", "10", "2.5", "100"]),
    ],
)
def test_categories_in_other_spellings(categories, words):
    column = Column("x", "nominal", categories, reading=Reading(missing=("999",)))
    table = table_of(np.arange(60) % 3, np.arange(60) % 3, [column])
    assert_agrees_on(fit(table, "naive_bayes"), {"x": words})


def test_a_number_that_means_missing_and_an_infinity():
    model = fit(mixed_table(), "logistic")
    inputs = as_tensors(
        model.schema.features, as_columns(model.schema.features, mixed_table().x[[0] * 4])
    )
    _, found = session_of(model).run(
        None, inputs | {"length": np.array([np.nan, 999, np.inf, 998])}
    )
    assert (found == found[0]).all(axis=1).tolist() == [True, True, True, False]


@pytest.mark.parametrize("learners", [({"algorithm": "c45"},), ({"algorithm": "cart"},)])
def test_a_forest_of_any_trees_and_of_bare_leaves(learners):
    table = mixed_table()
    trees = [fit(table, **own).nodes for own in (*learners, {"algorithm": "tree", "max_depth": 0})]
    model = Forest(table.schema, *joined(trees), np.zeros(6))
    assert_agrees(model, hard_cells(model, table.x))


def test_rows_in_many_batches(monkeypatch):
    monkeypatch.setattr(tensors, "MAX_BATCH_ROWS", 7)
    members = tuple(map(awkward_model, ("forest", "logistic", "isotonic")))
    model = Committee(members[0].schema, members, np.ones(3))
    assert_agrees(model, hard_cells(model, awkward_table().x[:15]))


def test_text_that_a_tree_never_tests_is_no_obstacle():
    table = business_table()
    model = fit(replace(table, y=np.nan_to_num(np.asarray(table.x)[:, 1]) % 2), "c45")
    assert model.schema.features[0].type == "text"
    columns = as_columns(model.schema.features, table.x)
    assert_agrees_on(model, columns)


def test_a_forests_file_is_smaller_than_its_archive():
    model = fit(shop_table(), "random_forest", trees=10)
    arrays = next(part for part in parts(model) if isinstance(part, Forest)).nodes
    assert len(write_onnx(model)) < sum(array.nbytes for array in arrays)
