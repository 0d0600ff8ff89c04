"""An export holds no training row that its model is not made of."""

import io
import json
import zipfile

import numpy as np
import pytest

from tests.compatibility.freeze import RELEASES
from tests.serving import answer, codes

CELLS = np.random.default_rng(0).normal(50_000, 9_000, size=(81, 2)).round(5)
DATA = "a,b,y\n" + "".join(f"{a},{b},{'yn'[int(a > b)]}\n" for a, b in CELLS)
KNN, LINEAR = {"algorithm": "knn"}, {"algorithm": "svm", "kernel": "linear", "solver": "dual"}


@pytest.fixture(scope="module")
def dataset(api):
    return api.upload(DATA)


def export(api, model, format="pukeko"):
    response = api.get(f"/v1/models/{model['id']}/export", params={"format": format})
    assert response.status_code == 200, response.text
    return response


def imported(api, data):
    return answer(api.post("/v1/models/import", content=data), 201)


def is_warned_of(response):
    warnings = json.loads(response.headers.get("Pukeko-Warnings", "[]"))
    return codes({"warnings": warnings}) == ["holds_training_rows"]


def cells_in(data):
    return sum(str(cell).encode() in data or cell.tobytes() in data for cell in CELLS.flat)


def entry(data, name):
    with zipfile.ZipFile(io.BytesIO(data)) as bundle:
        return bundle.read(name) if name in bundle.namelist() else b""


@pytest.mark.parametrize(
    ("learner", "is_made_of_rows"),
    [
        ("zero_r", False),
        ("logistic", False),
        ("naive_bayes", False),
        (LINEAR, False),
        ({"algorithm": "bagging", "base": LINEAR}, False),
        ({"algorithm": "svm", "kernel": "rbf"}, True),
        ({"algorithm": "calibrated", "base": {"algorithm": "bagging", "base": KNN}}, True),
    ],
)
def test_cells_leave_only_with_a_warning(api, dataset, learner, is_made_of_rows):
    model = api.train(dataset, learner, evaluation=None)
    for format in ("joblib", "pukeko"):
        response = export(api, model, format)
        assert (cells_in(response.content) > 0) == is_warned_of(response) == is_made_of_rows
    rows = [{"a": a, "b": b} for a, b in CELLS[:5]]
    copy = imported(api, response.content)
    ours, theirs = (api.predict(m, rows, explain=True)["predictions"] for m in (model, copy))
    assert [p["probabilities"] for p in ours] == [p["probabilities"] for p in theirs]


def test_an_import_is_drawn_evaluated_and_exported_again(api, dataset):
    data = export(api, api.train(dataset, "logistic", evaluation=None)).content
    copy = imported(api, data)
    route = f"/v1/models/{copy['id']}"
    assert api.read(f"{route}/boundary")["points"] == []
    picture = api.get(f"{route}/boundary?format=svg").text
    assert ">y<" in picture and ">n<" in picture and "dots" not in picture
    assert api.finish(f"{route}/evaluate", {"dataset": dataset["id"]})["metrics"]["accuracy"] > 0.9
    assert entry(export(api, copy).content, "training") == entry(data, "training")


def test_folds_and_warnings_tell_nothing_of_single_rows(api):
    dataset = api.upload("a,y\n" + "$5,y\n$6,n\n" * 5)
    first = api.train(dataset, "zero_r", evaluation=None)
    soiled = api.upload("a,y\n" + "€77123,y\n€6,n\n" * 2)
    folds = {"method": "given_folds", "assignment": [0, 0, 1, 1]}
    body = {"from_model": first["id"], "dataset": soiled["id"], "evaluation": folds}
    model = api.finish("/v1/models", body)
    assert "€77123" in str(model["warnings"])
    data = export(api, model).content
    about = json.loads(entry(data, "about.json"))
    assert "€77123".encode() not in data and b"assignment" not in data
    assert set(codes(about)) == set(codes(model)) and not any(
        "rows" in w for w in about["warnings"]
    )
    again = {"from_model": imported(api, data)["id"], "dataset": dataset["id"]}
    assert api.finish("/v1/models", again)["metrics"]


def test_an_old_export_imports_with_its_sample_and_leaves_without(api):
    warned = set()
    for path in (RELEASES / "0.1.0" / "exports").iterdir():
        old = path.read_bytes()
        model = imported(api, old)
        response = export(api, model)
        facts = json.loads(entry(response.content, "training") or "{}")
        assert not facts.get("sample") and not entry(response.content, "row_hashes"), path.stem
        imported(api, response.content)
        if is_warned_of(response):
            warned.add(path.stem)
        if path.stem == "c45":
            assert api.read(f"/v1/models/{model['id']}/boundary")["points"]
    with_knn = {"knn", "knn-regression", "stacking-regression", "voting-regression"}
    assert warned == with_knn | {"kernel_density", "naive_bayes-kernel", "svm"}
