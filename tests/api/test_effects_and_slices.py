"""Effect curves and slices, through the API and the client."""

import numpy as np
import pandas as pd
import pytest

from pukeko.client import Client
from tests.serving import answer, problem


def orders():
    """Large orders are late, but in the east nothing tells."""
    rng = np.random.default_rng(0)
    size, region = rng.integers(100, size=600), rng.choice(["north", "south", "east"], 600)
    late = np.where(region == "east", rng.random(600) < 0.5, size > 60)
    return pd.DataFrame({"size": size, "region": region, "late": np.where(late, "yes", "no")})


@pytest.fixture(scope="module")
def model(api):
    return api.train(api.upload(orders().to_csv(index=False)), "logistic")


def test_the_client_finds_the_weak_region_and_the_rising_effect(shared_server, model):
    with Client(shared_server.url) as client:
        own = client.models.get(model["id"])
        weak, by_region = own.evaluation.slices(), own.evaluation.slices("region").to_frame()
        effect, moving = own.effect("size").to_frame(), own.importance("answers")
        assert (moving["by"], moving["items"][0]["name"]) == ("answers", "size")
        northern = own.effect("region", positive="no", data=orders().query("region == 'north'"))
    assert weak.to_frame().loc[0, ["column", "value"]].tolist() == ["region", "east"]
    assert dict(by_region[["value", "rows"]].values) == dict(orders()["region"].value_counts())
    assert (by_region["low"] < by_region["accuracy"]).all()
    assert effect["effect"].is_monotonic_increasing and effect["rows"].sum() == 600
    assert (northern["label"], [p["value"] for p in northern["points"]]) == ("no", ["north"])


def test_an_imported_model_has_the_same_reasons_and_still_has_a_curve(api, model):
    export = api.get(f"/v1/models/{model['id']}/export").content
    imported = answer(api.post("/v1/models/import", content=export), 201)
    row = [{"size": 70, "region": "north"}]
    ours, theirs = (api.predict(own, row, explain=True)["predictions"] for own in (model, imported))
    assert ours == theirs
    effect = api.read(f"/v1/models/{imported['id']}/effect", feature="size")
    assert api.read(f"/v1/models/{imported['id']}/importance", by="answers")["by"] == "weights"
    assert effect["points"][0]["effect"] < 0 < effect["points"][-1]["effect"]


def test_once_the_dataset_is_gone_there_are_curves_but_no_slices(api):
    dataset = api.upload(orders().to_csv(index=False))
    model = api.train(dataset, "stump", evaluation={"method": "holdout"})
    api.delete(f"/v1/datasets/{dataset['id']}").raise_for_status()
    assert api.read(f"/v1/models/{model['id']}/effect", feature="size")["averaged_rows"] == 0
    assert "deleted" in problem(api.get(f"/v1/evaluations/{model['evaluation']}/slices"), 409)


def test_a_misspelt_column_gets_a_suggestion(api, model):
    for route in (
        f"/v1/models/{model['id']}/effect?feature=regoin",
        f"/v1/evaluations/{model['evaluation']}/slices?by=regoin",
    ):
        assert "'region'" in problem(api.get(route), 422)
