"""A model lists just the formats that it can take, and the others name the way out."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

from pukeko.errors import InvalidInput
from pukeko.export import onnx, sql
from pukeko.export.formats import formats_of, write_onnx, write_sql
from pukeko.features.selection import Selection
from pukeko.features.step import Step
from pukeko.models import Model
from pukeko.models.constant import Constant
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.table import Column, Schema
from pukeko.table.samples import business_table, mixed_table
from tests.compatibility.freeze import RELEASES
from tests.data import fit
from tests.export.made import awkward_model
from tests.learners.trees.tables import table_of
from tests.serving import answer, problem

EVERY_FORMAT = ("pukeko", "onnx", "sql", "bif", "xmlbif", "joblib")


def refusal(write, model):
    with pytest.raises(InvalidInput) as caught:
        write(model)
    assert caught.value.code == "unsupported_format"
    assert all(option.text in caught.value.detail for option in caught.value.options)
    return caught.value.detail, {option.name: option.value for option in caught.value.options}


@pytest.mark.parametrize("write", [write_onnx, write_sql])
@pytest.mark.parametrize("algorithm", ["c45", "naive_bayes"])
def test_text_is_refused_by_name(write, algorithm):
    model = fit(business_table(), algorithm)
    detail, options = refusal(write, model)
    assert "the text in 'note'" in detail and '"derive": ["dates", "categories"]' in detail
    assert options == {"format": "pukeko", "nominal": "note"}
    assert formats_of(model) == ["pukeko", "joblib"]


@pytest.mark.parametrize(("algorithm", "part"), [("svm", "rbf kernel"), ("fuzzy_rules", "fuzzy")])
def test_sql_points_to_onnx(algorithm, part):
    detail, options = refusal(write_sql, fit(mixed_table(), algorithm))
    assert part in detail and options == {"format": "onnx"}


class Doubling(Step):
    form = "doubling"
    output_features = sources = transform = None


@pytest.mark.parametrize("write", [write_onnx, write_sql])
def test_an_unknown_step_is_refused(write):
    inner = awkward_model("logistic")
    assert "'doubling'" in refusal(write, Pipeline(inner.schema, inner, Doubling()))[0]


@dataclass(frozen=True, eq=False)
class Own(Model):
    written: str = ""
    predict = structure = text = size = importance = None

    def sql(self):
        return self.written or 1 / 0


def test_a_plug_in_writes_its_own_sql(sqlite):
    schema = Schema((Column("a"), Column("b")), Column("y"))
    assert write_sql(Own(schema, '2 * "b"')) == '2 * "b"'
    inner = Own(replace(schema, features=schema.features[1:]), '2 * "b"')
    model = Pipeline(schema, inner, Selection(np.array([1], dtype=np.int32)))
    assert sqlite.predict_cells(model, np.array([[1.0, 4.0]])) == [8]
    assert formats_of(model) == ["pukeko", "sql", "joblib"]
    assert formats_of(Own(schema)) == ["pukeko", "joblib"]


def test_limits_are_known_beforehand(monkeypatch):
    wide = fit(table_of(np.random.default_rng(0).random((4, 1700)), [0, 1, 0, 1]), "logistic")
    assert "1,600 numbers" in refusal(write_sql, wide)[0]
    schema = Schema((Column("a"),), Column("y", "nominal", ("a\0",)))
    assert "NUL" in refusal(write_sql, Constant(schema, np.ones(1)))[0]
    monkeypatch.setattr(onnx.file, "MAX_BYTES", 1000)
    monkeypatch.setattr(sql.expression, "MAX_BYTES", 1000)
    assert formats_of(awkward_model("forest")) == ["pukeko", "joblib"]


def test_the_server_and_a_models_formats_need_no_onnx_library():
    script = (
        "import sys, pukeko.api.application, pukeko.export.formats; print('onnx' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def exported(api, model, **params):
    return api.get(f"/v1/models/{model['id']}/export", params=params)


def assert_lists_what_it_takes(api, model):
    statuses = {name: exported(api, model, format=name).status_code for name in EVERY_FORMAT}
    assert statuses == {name: 200 if name in model["formats"] else 422 for name in EVERY_FORMAT}


@pytest.mark.parametrize("name", ["c45", "bayes_net", "knn"])
def test_an_imported_model_lists_its_formats(api, name):
    export = (RELEASES / "0.1.0" / "exports" / f"{name}.pukeko").read_bytes()
    model = answer(api.post("/v1/models/import", content=export), 201)
    assert_lists_what_it_takes(api, model)
    warnings = exported(api, model, format="onnx").headers.get("Pukeko-Warnings", "[]")
    assert [own["code"] for own in json.loads(warnings)] == ["holds_training_rows"] * (
        name == "knn"
    )


def test_the_options_of_sql(api, tree):
    assert tree["formats"] == ["pukeko", "onnx", "sql", "joblib"]
    chance = exported(api, tree, format="sql", dialect="duckdb", probability=tree["classes"][0])
    assert chance.status_code == 200 and "lambda" in chance.text
    assert (
        answer(exported(api, tree, format="sql", probability="?!"), 422)["code"] == "unknown_class"
    )
    problem(exported(api, tree, format="sql", dialect="oracle"), 422)
    wrong = answer(exported(api, tree, format="onnx", dialect="sqlite"), 422)
    assert [(own["name"], own["value"]) for own in wrong["options"]] == [("format", "sql")]
