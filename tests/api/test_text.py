"""Dates, categories and free text, from the upload to every road of a prediction."""

import io

import joblib
import pandas as pd
import pytest

from tests.features.tables import orders
from tests.serving import answer, codes, problem, training

FRAME = orders()
NEW = orders(30, seed=1).astype({"placed": str})


@pytest.fixture(scope="module")
def dataset(api):
    return api.upload(FRAME.to_csv(index=False))


@pytest.fixture(scope="module")
def model(api, dataset):
    return api.train(dataset, "logistic")


def types(resource, field="features"):
    return {column["name"]: column["type"] for column in resource[field]}


def chances(reply):
    return [row["probabilities"]["yes"] for row in reply["predictions"]]


def test_text_and_lists_are_learnt_and_ids_are_not(api, dataset, model):
    assert types(dataset, "columns").items() >= {"note": "text", "tags": "text"}.items()
    assert types(model)["note"] == "text" and "order" not in types(model)
    assert [own["column"] for own in model["warnings"] if own["code"] == "id_like_column"] == [
        "order"
    ]
    plain = api.train(dataset, "logistic", derive=[])
    assert "note" not in types(plain) and "text_column" in codes(plain)
    assert model["metrics"]["auc"] > plain["metrics"]["auc"] + 0.15


def test_a_file_of_reviews_alone_is_enough(api):
    reviews = api.upload(FRAME[["note", "late"]][:45].to_csv(index=False))
    assert types(api.train(reviews, "naive_bayes")) == {"note": "text"}


def test_every_road_gives_the_same_answers(api, model):
    route = f"/v1/models/{model['id']}"
    reply = api.predict(model, NEW.to_dict("records"))
    assert not reply.get("warnings")
    expected = pytest.approx(chances(reply))
    assert [chances(api.predict(model, [row]))[0] for row in NEW.to_dict("records")] == expected
    file = {"file": ("new.csv", NEW.to_csv(index=False))}
    assert chances(answer(api.post(f"{route}/predict", files=file))) == expected

    stored = api.upload(NEW.to_csv(index=False))
    tested = api.finish(f"{route}/evaluate", {"dataset": stored["id"]})
    items = api.read(f"/v1/evaluations/{tested['id']}/predictions", limit=100)["items"]
    assert chances({"predictions": sorted(items, key=lambda item: item["row"])}) == expected
    assert "test_overlaps_training" not in codes(tested)
    scored = api.finish(f"{route}/score", {"dataset": stored["id"]})
    table = pd.read_csv(io.StringIO(api.get(f"/v1/datasets/{scored['id']}/export").text))
    assert table.iloc[:, -1].tolist() == expected and table.note.tolist() == NEW.note.tolist()

    estimator = joblib.load(io.BytesIO(api.get(f"{route}/export?format=joblib").content))
    assert estimator.predict_proba(NEW)[:, 1].tolist() == expected
    exported = {"file": ("model.pukeko", api.get(f"{route}/export").content)}
    imported = answer(api.post("/v1/models/import", files=exported), 201)
    assert chances(api.predict(imported, NEW.to_dict("records"))) == expected


def test_training_rows_are_known_by_their_text_in_another_file(api, model):
    some = api.upload(FRAME[::-7].to_csv(index=False))
    tested = api.finish(f"/v1/models/{model['id']}/evaluate", {"dataset": some["id"]})
    assert "test_overlaps_training" in codes(tested)


def test_a_model_holds_none_of_its_texts(api, model):
    route = f"/v1/models/{model['id']}"
    for content in (api.get(route).content, api.get(f"{route}/export").content):
        assert not any(note.encode() in content for note in FRAME.note[:50])


@pytest.mark.parametrize(
    "note", [None, "", "?", 12.5, ["late", "refund"], "\0\u202e😀", "a " * 20_000]
)
def test_any_text_gets_an_answer(api, model, note):
    row = NEW.to_dict("records")[0] | {"note": note}
    (only,) = api.predict(model, [row], explain=True)["predictions"]
    assert 0 < only["probabilities"]["yes"] < 1 and len(only["explanation"]["text"]) < 500


def test_retraining_keeps_the_choice_and_can_change_it(api, dataset):
    def retrained(earlier, **changes):
        return api.finish("/v1/models", {"from_model": earlier["id"], **changes})

    first = api.train(dataset, "logistic", derive=["dates"], ignore=["amount"], evaluation=None)
    assert retrained(first)["derive"] == ["dates"]
    second = retrained(first, derive=["text"])
    assert [*types(second)] == ["note", "tags", "shop", "placed"]
    third = retrained(second, dataset=api.upload(NEW.to_csv(index=False))["id"])
    assert types(third) == types(second)
    assert [*types(retrained(third, derive=[]))] == ["shop", "placed"]


def test_sql_names_the_feature_that_it_cannot_compute(api, dataset):
    tree = api.train(dataset, "c45", evaluation=None)
    refusal = answer(api.get(f"/v1/models/{tree['id']}/export?format=sql"), 422)["detail"]
    assert "note has" in refusal and "derive" in refusal
    problem(api.post("/v1/models", json=training(dataset, derive=["words"])), 422)


def test_a_network_has_a_node_for_each_derived_feature(api, dataset):
    network = api.train(dataset, "bayes_net", evaluation=None)

    def chance(has):
        body = {"evidence": {'note has "refund"': has, "amount": 20}, "targets": ["late"]}
        reply = answer(api.post(f"/v1/models/{network['id']}/query", json=body))
        return reply["posteriors"]["late"]["yes"]

    assert chance("yes") > chance("no") + 0.3
