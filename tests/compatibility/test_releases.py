"""The two promises, held against what each release recorded."""

import io
import json
import pickle
import shutil
import zipfile

import pytest
from sqlalchemy import select

from pukeko.errors import NotFound
from pukeko.estimator import as_estimator
from pukeko.io.as_written import text_of
from pukeko.resources.bundle import read_bundle
from pukeko.resources.datasets import open_dataset
from pukeko.store import Store
from pukeko.store.backup import restore
from pukeko.store.tables import blobs
from pukeko.stored import FORMS
from pukeko.table.samples import mixed_table
from tests.compatibility.breaks import breaks
from tests.compatibility.freeze import KEY, RELEASES, ROWS
from tests.compatibility.surface import surface, surface_breaks
from tests.data import fit
from tests.serving import answer

every_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda p: p.name)
# Each has its upgrade step in the changelog. These are parameters of `gradient_boosting`.
BROKEN_ON_PURPOSE = {
    "0.1.0": [
        *(
            f"{name} has another default"
            for name in ["rounds", "learning_rate", "max_leaves", "l2", "feature_share"]
        ),
        *(f"{name} may now be null" for name in ("rounds", "learning_rate", "max_leaves")),
    ]
}
# This one needs a sentence model to predict. Any other is here only until the next release.
UNRECORDED_FORMS = {"meaning_scores"}


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))


def assert_still(was, now, place):
    """Equal, but for added fields and the last digits of a number."""
    if isinstance(was, dict):
        for name, value in was.items():
            if name != "last_used_at":  # Reading the list of keys is a use of one.
                assert_still(value, now[name], f"{place}.{name}")
    elif isinstance(was, list):
        for position, pair in enumerate(zip(was, now, strict=True)):
            assert_still(*pair, f"{place}[{position}]")
    else:
        assert now == (pytest.approx(was, rel=1e-6) if isinstance(was, float) else was), place


@every_release
def test_no_route_or_field_has_broken(api, release):
    found = breaks(recorded(release, "openapi"), api.read("/openapi.json"))
    assert [fault.rpartition(".")[2] for fault in found] == BROKEN_ON_PURPOSE.get(release.name, [])


@every_release
def test_no_python_name_flag_or_setting_has_broken(release):
    assert list(surface_breaks(recorded(release, "surface"), surface())) == []


@every_release
def test_every_export_still_predicts_the_same(api, release):
    for name, expected in recorded(release, "expected")["predictions"].items():
        export = (release / "exports" / f"{name}.pukeko").read_bytes()
        model = answer(api.post("/v1/models/import", content=export), 201)
        assert_still(expected, api.predict(model, ROWS, explain=True)["predictions"], name)
        assert release.name != "0.1.0" or not model["derive"]


@every_release
def test_its_database_opens_whole_and_its_queued_job_runs(release, new_database, serve, tmp_path):
    url, copy = new_database(), shutil.copy(release / "database.sqlite", tmp_path / "copy.db")
    if url.startswith("sqlite"):
        url = f"sqlite:///{copy}"
    else:
        restore(copy, Store(url).database)
    api, expected = serve(url, workers=1).api, recorded(release, "expected")
    api.headers["Authorization"] = f"Bearer {KEY}"
    for route, was in expected["answers"].items():
        assert_still(was, answer(api.get(route)), route)
    assert_still(
        expected["predictions"]["c45"], api.predict({"id": "live"}, ROWS)["predictions"], ""
    )
    for model in (api.read("/v1/models/live"), answer(api.patch("/v1/models/live", json={}))):
        assert model["formats"] == ["pukeko", "onnx", "sql", "joblib"]
    assert api.ended({"id": expected["queued"]})["status"] == "succeeded"


@every_release
def test_its_datasets_move_into_row_groups_unchanged(release, new_database, monkeypatch):
    monkeypatch.setattr("pukeko.table.lazy.GROUP_ROWS", 3)
    for file in sorted(release.glob("*.sqlite")):
        store = Store(new_database())
        restore(file, store.database)
        with store.database.connect() as connection:
            ids = connection.scalars(
                select(blobs.c.resource_id).where(blobs.c.role == "rows")
            ).all()
        for dataset_id in ids:
            first, rewritten = (open_dataset(store, dataset_id) for _ in range(2))
            assert rewritten.columns == first.columns and rewritten.records() == first.records()
            assert text_of(rewritten).records() == text_of(first).records()
            with pytest.raises(NotFound):
                store.blobs.read(dataset_id, "rows")
        assert ids or release.name != "0.1.0"


def test_every_form_of_model_is_among_the_exports():
    frozen = set()
    for path in RELEASES.glob("*/exports/*.pukeko"):
        read_bundle(path.read_bytes())  # This also registers the forms.
        with zipfile.ZipFile(path) as bundle, zipfile.ZipFile(bundle.open("model")) as model:
            json.loads(model.read("model.json"), object_hook=lambda o: frozen.add(o.get("form")))
    ours = {name for name, form in FORMS.items() if form.__module__.startswith("pukeko.")}
    assert {name for name in ours if not FORMS[name].holds_code} - frozen == UNRECORDED_FORMS


def test_a_joblib_export_names_only_classes_that_stay_where_they_are():
    """Users' files hold these paths, so moving one of the classes would lose their models."""
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    for task in ("classification", "regression"):
        exported = as_estimator({"algorithm": "cart"}, fit(mixed_table(task), "cart"))
        Recorder(io.BytesIO(pickle.dumps(exported))).load()
    assert {name for name in named if name.startswith("pukeko.")} == {
        "pukeko.estimator.Classifier",
        "pukeko.estimator.Regressor",
        "pukeko.table.reading.Reading",
        "pukeko.table.schema.Column",
    }
