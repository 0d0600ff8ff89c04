from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from pukeko.errors import InvalidInput, TooLarge
from pukeko.learners import parse_learner
from pukeko.learners.checks import CHECKS
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.models.svm.kernels import SvmKernel
from pukeko.notices import collect_notices
from pukeko.table.samples import mixed_table
from tests.data import example_table, fit
from tests.learners.clouds import accuracy, clouds, numeric_table

KERNELS = ["linear", "polynomial", "rbf", "spline", "sigmoid", "multiquadric"]


@pytest.mark.parametrize(
    ("name", "value"),
    list(zip(KERNELS, [0.13, 1.2769, 0.8187, 1.1435, -0.7014, -1.0954], strict=True)),
)
def test_worked_kernel_values(name, value):
    kernel = SvmKernel(name, gamma=1, degree=2, coef0=-1 if name == "sigmoid" else 1)
    points = np.array([[0.2, 0.5], [0.4, 0.1]])
    gram = kernel.gram(points, points)
    assert gram[0, 1] == gram[1, 0] == pytest.approx(value, abs=5e-5)
    assert_allclose(kernel.diagonal(points), gram.diagonal())


def test_xor_has_four_support_vectors_at_an_eighth():
    table = example_table("xor")
    model = fit(table, "svm", kernel="polynomial", degree=2, gamma=1, coef0=1, c=1)
    structure = model.structure(View())
    assert [vector["alpha"] for vector in structure["support_vectors"]] == pytest.approx(
        [1 / 8] * 4, abs=1e-4
    )
    assert structure["machines"][0]["bias"] == pytest.approx(0, abs=1e-3)
    x = np.array([[0.5, 2], [-3, 0.25]])
    assert_allclose(model.decision_function(x)[:, 0], -x[:, 0] * x[:, 1], atol=5e-3)
    assert accuracy(model, table) == 1


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "polynomial", "rbf", "sigmoid"])
def test_the_lifted_machine_decides_as_libsvm_does(kernel, classes):
    table, new = clouds(classes=classes), clouds(classes=classes, seed=1).x
    table = replace(table, weights=np.random.default_rng(0).uniform(0.5, 2, len(table)))
    shared = {"gamma": 0.1, "degree": 2, "coef0": -0.5 if kernel == "sigmoid" else 0.5}
    model = fit(table, "svm", kernel=kernel, c=2, scaling="none", **shared)
    peer = SVC(
        C=2, kernel=kernel.removesuffix("nomial"), decision_function_shape="ovo", tol=1e-6, **shared
    )
    theirs = peer.fit(table.x, table.y, table.weights).decision_function(new)
    theirs = theirs[:, np.newaxis] if classes == 2 else -theirs
    assert_allclose(model.decision_function(new), theirs, atol=0.02)


@pytest.mark.parametrize("kernel", ["spline", "multiquadric", "rbf"])
def test_the_answer_meets_the_conditions_of_an_optimum(kernel):
    table = clouds(classes=2)
    model = fit(table, "svm", kernel=kernel, c=3)
    alphas = model.alphas.sum(axis=1)
    signs = 2 * model.sides - 1
    margins = signs * model.decision_function(model.support_vectors)[:, 0]
    free = alphas < 3 - 1e-9
    assert alphas @ signs == pytest.approx(0, abs=1e-9)
    assert free.any() and np.abs(margins[free] - 1).max() < 0.01
    assert (margins[~free] < 1.01).all()
    inside = (2 * table.y - 1) * model.decision_function(table.x)[:, 0] < 0.99
    assert inside.sum() <= (~free).sum()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_primal_solver_finds_the_duals_weights(classes):
    table = clouds(600, classes)
    primal, dual = (fit(table, "svm", kernel="linear", solver=s) for s in ("primal", "dual"))
    assert_allclose(primal.weights, dual.weights, atol=0.05)
    assert_allclose(primal.biases, dual.biases, atol=0.05)


def test_linear_weights_are_shown_in_the_datas_own_units():
    model = fit(numeric_table([0, 100, 300, 400], [0, 0, 1, 1], 2), "svm", kernel="linear", c=100)
    (equation,) = model.structure(View())["equations"]
    assert equation["terms"][0]["coefficient"] == pytest.approx(0.01, rel=1e-3)
    assert equation["intercept"] == pytest.approx(-2, rel=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("parameters", [{}, {"kernel": "linear"}])
def test_probabilities_are_calibrated_on_new_rows(parameters, classes):
    model, new = fit(clouds(300, classes), "svm", **parameters), clouds(3000, classes, seed=1)
    probabilities = model.predict(new.x)
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy(model, new), abs=0.06)
    assert log_loss(new.y, probabilities) < 0.9 * np.log(classes)


def test_a_machine_that_fits_every_training_row_is_not_overconfident():
    table, new = clouds(300, 2), clouds(3000, 2, seed=1)
    model = fit(table, "svm", c=1000, gamma=1)
    assert accuracy(model, table) == 1
    assert model.predict(new.x).max(axis=1).mean() < accuracy(model, new) + 0.02


@pytest.mark.parametrize("apart", [0.5, 8], ids=["whole matrix", "value by value"])
def test_a_larger_table_gets_libsvms_answer_by_either_road(apart):
    table = clouds(1000, 2, apart=apart)
    model = fit(table, "svm", c=1, gamma=0.1, scaling="none")
    theirs = SVC(gamma=0.1).fit(table.x, table.y).decision_function(table.x)
    assert_allclose(model.decision_function(table.x)[:, 0], theirs, atol=0.01)


def test_the_support_vectors_pulls_add_up_to_the_margin():
    model = fit(example_table("xor"), "svm")
    explanation = model.explain(np.array([0.9, -0.7]))
    assert (explanation["label"], explanation["against"]) == ("1", "-1")
    pulls = sum(vector["pull"] for vector in explanation["support_vectors"])
    assert pulls + model.biases[0] == pytest.approx(explanation["margin"])


@pytest.mark.parametrize(("kernel", "rows"), [("spline", 20_000), ("rbf", 200_000)])
def test_too_many_rows_for_a_kernel_are_refused_before_fitting(kernel, rows):
    table = clouds(rows, 2, features=1)
    with pytest.raises(TooLarge, match="Use the linear kernel"):
        parse_learner({"algorithm": "svm", "kernel": kernel}).check(table)
    parse_learner({"algorithm": "svm", "kernel": "linear"}).check(table)


def test_a_kernel_that_overflows_is_refused():
    with pytest.raises(InvalidInput, match="Lower 'gamma'"):
        fit(clouds(), "svm", kernel="polynomial", degree=10, gamma=1e6)


@pytest.mark.parametrize("solver", ["dual", "primal"])
def test_stopping_short_is_warned_of(solver):
    with collect_notices() as notices:
        fit(clouds(), "svm", kernel="linear", solver=solver, iterations=1)
    assert [notice.code for notice in notices] == ["not_converged"]


def test_an_archive_whose_vectors_have_no_class_is_refused():
    model = fit(clouds(), "svm")
    with pytest.raises(InvalidInput, match="vectors have classes"):
        load_model(dump_model(replace(model, sides=model.sides + 1)))


@pytest.mark.parametrize(
    "parameters",
    [*({"kernel": k} for k in KERNELS if k != "rbf"), {"kernel": "linear", "solver": "primal"}],
    ids=str,
)
def test_contract(parameters):
    for check in CHECKS:
        check(parse_learner({"algorithm": "svm", **parameters}), "classification")


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("far", [1, 1e9])
def test_erasing_each_feature_at_once_equals_erasing_them_one_by_one(name, far):
    table = mixed_table()
    model = fit(table, "svm", kernel=name)
    row = table.x[:1].copy()
    row[0, table.schema.numeric[0]] = far
    (encoded,) = model.encoding.transform(row)
    copies = np.tile(encoded, (table.x.shape[1], 1))
    for column, feature in enumerate(model.encoding.origins):
        copies[feature, column] = model.encoding.means[column]
    found = model.scores_without_each_feature(encoded)
    assert_allclose(found, model.scores(copies), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("normalized", [False, True])
def test_a_splines_erased_columns_agree_with_its_gram(normalized):
    kernel, rng = SvmKernel("spline", normalized=normalized), np.random.default_rng(0)
    row, usual, *z = rng.uniform(-0.2, 1.2, (60, 400))
    copies = np.where(np.eye(400, dtype=bool), usual, row)
    found = kernel.without_each_feature(row, usual, np.array(z), np.arange(401))
    assert_allclose(found, kernel.gram(copies, np.array(z)))
