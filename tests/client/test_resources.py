"""Training, evaluating, comparing and looking after, from Python."""

import base64
import re
import subprocess
import sys
from datetime import UTC, datetime

import pandas as pd
import pytest

import pukeko.client
from pukeko.client import Client, Conflict, InvalidInput, NotFound
from tests.serving import LOANS, ROOT

pytestmark = pytest.mark.filterwarnings("ignore::pukeko.client.PukekoWarning")

COSTS = {"yes": {"no": 5}, "no": {"yes": 1}}
HOSTILE = "<img src=x onerror=alert(1)>"


def pictures(html):
    return [base64.b64decode(found).decode() for found in re.findall(r'base64,([^"]+)', html)]


def test_five_lines(client):
    train, test = client.upload(LOANS).split(0.25)
    model = client.train(train, "c45", target="late")
    evaluation = model.evaluate(test)
    right = model.predict(test)["label"] == test.to_frame()["late"].astype(str)
    assert (evaluation.rows, evaluation.metrics["accuracy"]) == (100, right.mean())
    assert model.evaluation.metrics == model.metrics and model.job.resource == model.id


def test_views_agree_with_the_predictions(model, tmp_path):
    evaluation = model.evaluation
    matrix = evaluation.confusion().to_frame()
    wrong = evaluation.predictions(wrong=True)
    assert matrix.loc["yes", "no"] == (wrong["actual"] == "yes").sum()
    assert evaluation.cost(COSTS)["total"] == 5 * matrix.loc["yes", "no"] + matrix.loc["no", "yes"]
    assert "held_out_mean" in repr(evaluation.cost(COSTS)).splitlines()[0]
    assert evaluation.roc("no")["auc"] == pytest.approx(evaluation.metrics["auc"])
    assert evaluation.lift(bins=4).to_frame()["sampled"].iloc[-1] == 1
    assert "recall" in evaluation.precision_recall().to_frame()
    assert "observed" in repr(evaluation.calibration(bins=5))
    value, low, high, baseline = evaluation.to_frame().loc["accuracy"]
    assert baseline < low < value < high and "accuracy" in evaluation.report().lower()
    assert evaluation.roc().save(tmp_path / "roc.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InvalidInput):
        evaluation.residuals()


def test_what_a_model_learnt(model, dataset, tmp_path):
    strongest = model.importance().to_frame()["name"][0]
    assert strongest in str(model.structure()) and model.structure()["form"] == "tree"
    assert model.structure().save(tmp_path / "tree.dot").read_text().startswith("digraph")
    assert model.boundary("age", "income")["x"]["name"] == "age"
    assert strongest in dataset.attributes("late").to_frame()["name"].tolist()


def test_a_networks_training_curve(client, dataset):
    network = client.train(dataset, {"algorithm": "mlp", "epochs": 3}, evaluation=None)
    errors = network.training_curve().to_frame()["training"]
    assert errors.index.tolist() == [1, 2, 3] and errors[3] < errors[1]


def test_near_misses_say_what_would_work(client, dataset, model, frame):
    with pytest.raises(TypeError, match=r"datasets\.get"):
        client.train(dataset.id, "c45")
    with pytest.raises(TypeError, match="one row"):
        model.explain(frame[:1])


def test_pages_are_joined(client):
    dataset = client.upload(
        ("x,y\n" + "".join(f"{n % 7}.5,{n}.25\n" for n in range(2300))).encode()
    )
    assert dataset.head(2100)["y"].tolist() == [n + 0.25 for n in range(2100)]
    assert len(dataset.head(5000)) == 2300


def test_compare_and_retrain(client, model, dataset):
    guess = client.train(dataset, "zero_r")
    assert client.compare([guess, model.id])["recommended"]["id"] == model.id
    by_cost = client.compare([guess.evaluation, model.evaluation], costs=COSTS)
    assert by_cost.to_frame()["id"][0] == model.evaluation.id
    again = model.retrain(LOANS, evaluation={"method": "cross_validation", "folds": 2})
    assert again.learner == model.learner and len(again.evaluation.folds) == 2
    assert model.evaluate(protocol="holdout").protocol["method"] == "holdout"


def test_experiments_and_sweeps(client, dataset):
    datasets = [dataset, {"dataset": LOANS, "ignore": ["age"]}]
    experiment = client.experiment(
        iter(datasets), ["zero_r", {"algorithm": "c45"}], protocol="holdout"
    )
    assert experiment.cells()["metrics.accuracy"].idxmax() % 2 == 1
    assert experiment.ranking(metric="accuracy").to_frame()["name"].tolist() == ["c45", "zero_r"]
    sweep = client.sweep(dataset, "c45", "min_leaf", range(5, 300, 290), protocol="holdout")
    assert sweep.best == 5 and sweep.curve().to_frame()["value"].tolist() == [5, 295]
    assert pictures(experiment._repr_html_()) and pictures(sweep._repr_html_())
    with pytest.raises(TypeError, match="as lists"):
        client.experiment("loans.csv", ["c45"])


def test_predictions_made_elsewhere(client):
    evaluation = client.judge(b"truth,said\na,a\na,b\nb,b\nb,b\n", "truth", predicted="said")
    assert evaluation.metrics["accuracy"] == 0.75


def test_an_export_that_holds_rows_warns(client, dataset, tmp_path):
    model = client.train(dataset, "knn", evaluation=None)
    with pytest.warns(pukeko.client.PukekoWarning, match="training rows") as heard:
        model.export(tmp_path / "near.joblib")
    assert [warning.message.code for warning in heard] == ["holds_training_rows"]


def test_export_import_and_query(client, model, tmp_path):
    copy = client.import_model(model.export(tmp_path / "loans.pukeko"), name="copy")
    assert copy != model and copy.predict(LOANS).equals(model.predict(LOANS))
    assert pictures(copy._repr_html_())
    assert "CASE" in model.export(tmp_path / "loans.sql").read_text()
    chance = model.export(tmp_path / "late.sql", dialect="sqlite", probability="yes").read_text()
    assert "`" in chance and "'yes'" not in chance.partition("FROM")[0] and "onnx" in model.formats
    network = client.import_model(
        b'{"nodes": [{"name": "rain", "values": ["yes", "no"], "table": [[0.2, 0.8]]}, {"name": '
        b'"wet", "values": ["yes", "no"], "parents": ["rain"], "table": [[0.9, 0.1], [0.3, 0.7]]}]}'
    )
    assert network.query({"wet": "yes"})["rain"]["yes"] == pytest.approx(0.18 / 0.42)
    with pytest.raises(Conflict, match="no evaluation"):
        network.evaluation  # noqa: B018


def test_derived_datasets(dataset, tmp_path):
    ordered = dataset.retype(ordinal={"housing": ["family", "rent", "own"]})
    assert ordered.to_frame()["housing"].cat.ordered
    assert len(dataset.discretize("equal_width", columns=["age"], bins=3).cuts["age"]) == 2
    assert dataset.export(tmp_path / "loans.arff").read_text().startswith("@relation")


def test_lists_labels_aliases_and_deleting(client, dataset):
    model = client.train(dataset, "zero_r", evaluation=None).update(name="mine", tags=["listed"])
    (listed,) = client.models.list(tag="listed", dataset=dataset)
    with pytest.raises(TypeError, match="tags"):
        client.models.list(tags="listed")
    assert "features" not in listed.json and listed.features == model.features
    assert {listed} == {model} and listed.created_at < datetime.now(UTC)
    with pytest.raises(AttributeError, match="update"):
        model.name = "lost in silence"
    model.set_alias("client.v1")
    assert (
        client.aliases()["client.v1"]
        == client.predict("client.v1", LOANS).attrs["model"]
        == model.id
    )
    with pytest.raises(Conflict, match=r"client\.v1"):
        model.delete()
    client.delete_alias("client.v1")
    model.delete()
    for id in (model.id, "..", "?limit=1", ""):
        with pytest.raises(NotFound):
            client.models.get(id)
    assert "confidence" in client.algorithms()["c45"]["parameters"]["properties"]


def test_results_draw_themselves_and_text_stays_text(client):
    text = f"{HOSTILE},class\n" + f"{HOSTILE},{HOSTILE}\nb,no\n" * 10
    dataset = client.upload(text.encode(), name=HOSTILE, header=True)
    model = client.train(dataset, "c45", name=HOSTILE)
    for resource in (dataset, model, model.evaluation):
        html = resource._repr_html_()
        assert "<table" in html and HOSTILE not in html + "".join(pictures(html))
    assert "&lt;img" in dataset._repr_html_() and "&lt;img" in pictures(model._repr_html_())[0]
    assert model.evaluation.roc()._repr_svg_().startswith("<svg")


def test_progress_bars(shared_server, capsys):
    with Client(shared_server.url, progress=True) as client:
        client.train(LOANS, "zero_r")
    out, err = capsys.readouterr()
    assert not out and "Uploading" in err and "100%" in err
    with Client(shared_server.url) as client:
        client.train(LOANS, "zero_r")
    assert capsys.readouterr() == ("", "")


def test_importing_it_is_light():
    code = "import sys, pukeko.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"sklearn", "numba", "pandas", "numpy", "fastapi"}.isdisjoint(loaded)


def test_every_public_name_is_in_the_manual():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "client.md").read_text()))
    for name in pukeko.client.__all__:
        kind = getattr(pukeko.client, name)
        ours = [base for base in kind.__mro__ if base.__module__.startswith("pukeko")]
        members = {member for base in ours for member in vars(base) if not member.startswith("_")}
        assert {name, *members} <= words


def test_a_repr_escapes_line_breaks_and_terminal_codes(client):
    rows = [{"x\nFORGED\x1b[2J": n % 2, "y": f"{n % 2}a\nFORGED\x1b[2J"} for n in range(20)]
    model = client.train(client.upload(pd.DataFrame(rows)), "c45", target="y")
    for shown in map(repr, (model.structure(), model.importance(), model.evaluation.confusion())):
        assert "\\nFORGED\\x1b[2J" in shown
        assert "\x1b" not in shown and "\nFORGED" not in shown


def test_a_model_that_was_fetched_by_an_alias_says_that_it_has_not_its_rule(client, model, frame):
    alias = model.set_alias("eager", threshold={"yes": 0}, log=True)
    answers = alias.predict(frame[:20])
    assert set(answers["label"]) == {"yes"} and answers.attrs["alias_version"] == 1
    with pytest.warns(pukeko.client.PukekoWarning, match="client.alias"):
        assert "no" in set(client.models.get("eager").predict(frame[:20])["label"])
    assert alias.add_outcomes(answers.assign(late=frame["late"]))["matched"] == 20
    with pytest.raises(TypeError, match="everything"):
        alias.erase(keys=[])
    assert alias.erase(everything=True) == 20
    alias.delete()
