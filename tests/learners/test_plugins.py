"""Plug-ins that wrap an estimator, and servers on which plug-ins come, break and go."""

import subprocess
import sys
from dataclasses import replace
from typing import Literal

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB

from pukeko.errors import InvalidInput
from pukeko.export.kept_rows import rows_notice, without_spare_rows
from pukeko.learners import algorithms
from pukeko.learners.automl.portfolio import candidates_for
from pukeko.learners.automl.tuned import default_space
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.learners.spaces import AutoEntry
from pukeko.models import Model
from pukeko.plugins import EstimatorLearner
from pukeko.stored import Attachments, pack, unpack
from tests.learners.clouds import clouds
from tests.serving import ROOT, problem, training

EXAMPLE = ROOT / "examples" / "plugin"
ROWS = [{"age": 31, "income": 25000, "housing": "rent", "purpose": "car"}]

OWN_FORM = '''
from dataclasses import dataclass
from typing import Literal
from pukeko.learners import Learner
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.models.wrappers.wrapped import Wrapped

@dataclass(frozen=True, eq=False)
class Boxed(Wrapped):
    form = "boxed"

class Boxer(Learner):
    """Has a model form of its own."""
    algorithm: Literal["boxer"] = "boxer"
    family = "plugins"

    def fit(self, table, rng):
        return Boxed(table.schema, ZeroR().fit(table, rng))
'''
OWN_ESTIMATOR = '''
from typing import Literal
from sklearn.naive_bayes import GaussianNB
from pukeko.plugins import EstimatorLearner

class Homemade(GaussianNB):
    pass

class Maker(EstimatorLearner):
    """Pickles a class of its own."""
    algorithm: Literal["maker"] = "maker"

    def estimator(self, task):
        return Homemade()
'''
BROKEN = {
    "lacks_a_library": "import no_such_library",
    "exits": "raise SystemExit(1)",
    "has_no_family": OWN_FORM.replace("box", "orphan").replace('family = "plugins"', ""),
    "takes_a_name": OWN_ESTIMATOR.replace('"maker"', '"c45"'),
}


def wrapping(estimator):
    class Wrapper(EstimatorLearner):
        algorithm: Literal["wrapper"] = "wrapper"

        def estimator(self, task):
            return estimator()

    return Wrapper()


def learn(estimator, table, seed=1):
    return wrapping(estimator).fit(table, np.random.default_rng(seed))


def test_the_estimators_probabilities_keep_their_classes_where_one_has_no_rows():
    table = clouds(classes=4)
    table = table.take(np.flatnonzero(table.y != 1))
    theirs = GaussianNB().fit(table.x, table.y).predict_proba(table.x)
    ours = learn(GaussianNB, table).predict(table.x)
    assert_allclose(ours, np.insert(theirs, 1, 0, axis=1), atol=1e-6)


def test_an_export_keeps_no_rows_to_measure_importance_on_and_warns_of_the_estimators():
    model = learn(GaussianNB, clouds())
    bare = without_spare_rows(model)
    assert not np.isin(bare.probes, model.probes).all(axis=1).any()
    assert_allclose(bare.importance(), model.importance(), rtol=0.5)
    assert "plug-in" in rows_notice(bare).message


def test_the_seed_reaches_the_estimator():
    table, new = clouds(), clouds(seed=1).x
    first, same, other = (
        learn(lambda: ExtraTreesClassifier(3), table, seed).predict(new) for seed in (1, 1, 2)
    )
    assert (first == same).all() and (first != other).any()


def test_an_estimator_that_takes_no_weights_gets_rows_drawn_by_weight():
    table = clouds(1000, classes=2, apart=0)
    model = learn(QuadraticDiscriminantAnalysis, replace(table, weights=1 + 8 * table.y))
    assert model.predict(table.x)[:, 1].mean() == pytest.approx(0.9, abs=0.04)


def test_an_estimators_refusal_names_the_plug_in():
    with pytest.raises(InvalidInput, match="plug-in 'wrapper' could not learn from these 3 rows"):
        learn(QuadraticDiscriminantAnalysis, clouds(3))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder into which pip has installed the example."""
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", *offline, "--target", folder, EXAMPLE]
    subprocess.run(install, check=True)
    return folder


def plant(folder, name, source):
    (folder / f"{name}.py").write_text(source)
    about = folder / f"{name}-0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 0\n")
    (about / "entry_points.txt").write_text(f"[pukeko.learners]\n{name} = {name}\n")


def test_the_example_passes_the_published_checks(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    subprocess.run([sys.executable, "-m", "pytest", "-q", EXAMPLE / "tests"], check=True)


def test_an_installed_plug_in_is_a_learner_like_any_other_and_broken_ones_cost_nothing(
    site, serve, tmp_path
):
    for name, source in BROKEN.items():
        plant(tmp_path, name, source)
    server = serve(env={"PYTHONPATH": f"{site}:{tmp_path}"}, workers=1)
    api = server.api
    listed = {item["name"]: item for item in api.read("/v1/algorithms")["items"]}
    assert listed["ridge"]["parameters"]["properties"]["alpha"]["default"] == 1
    assert listed["c45"]["family"] == "trees" and "orphaner" not in listed
    assert "RidgeLearner" in api.read("/openapi.json")["components"]["schemas"]
    assert all(name in server.log() for name in BROKEN)

    loans = api.upload()
    ridge = {"algorithm": "ridge", "alpha": 2}
    model = api.train(loans, {"algorithm": "bagging", "rounds": 3, "base": ridge})
    assert model["metrics"]["kappa"] > 0.2
    assert api.predict(model, ROWS, explain=True)["predictions"][0]["explanation"]["text"]
    assert api.train(loans, ridge, target="amount", evaluation=None)["task"] == "regression"
    refused = api.post("/v1/models", json=training(loans, ridge | {"alpha": -1}))
    assert "alpha" in problem(refused, 422)
    export = api.get(f"/v1/models/{model['id']}/export").content
    assert "pickled" in problem(api.post("/v1/models/import", content=export), 422)


def test_a_plug_in_that_goes_missing_costs_only_its_own_models(serve, tmp_path):
    plant(tmp_path, "own_form", OWN_FORM)
    plant(tmp_path, "own_estimator", OWN_ESTIMATOR)
    server = serve(env={"PYTHONPATH": str(tmp_path)}, workers=1)
    loans = server.api.upload()
    names = "boxer", "maker", "naive_bayes"
    boxed, made, plain = (server.api.train(loans, name, evaluation=None) for name in names)
    server.stop()

    (tmp_path / "own_estimator.py").unlink()
    server.start()
    api = server.api
    assert api.predict(boxed, ROWS)["predictions"] and api.predict(plain, ROWS)["predictions"]
    route = f"/v1/models/{made['id']}"
    assert "Install it again" in problem(api.post(f"{route}/predict", json={"rows": ROWS}), 409)
    assert "maker" in problem(api.post("/v1/models", json={"from_model": made["id"]}), 422)
    assert len(api.read("/v1/models")["items"]) == 3
    assert api.read(f"{route}/structure")["estimator"] == "Homemade()"
    assert api.delete(route).is_success


def test_a_learner_brings_its_own_search_space_and_place_in_auto(monkeypatch):
    class Entered(ZeroR):
        size: int = 1

        search_space = {"size": [2, 3]}
        auto_entries = (AutoEntry({"size": 7}, order=-1),)

    assert default_space(Entered()) == {"size": [2, 3]}
    monkeypatch.setitem(algorithms(), "entered", Entered)
    assert candidates_for(clouds(), readable=False)[0].learner() == Entered(size=7)


def test_a_model_stored_by_0_1_0_keeps_the_scale_of_its_scores():
    model, attachments = learn(RidgeClassifier, clouds()), Attachments(trusted=True)
    stored = pack(model, attachments)
    stored["sharpness"] = stored.pop("score_scale")
    assert unpack(stored, attachments, Model).score_scale == model.score_scale != 1
