"""Datasets of more than one row group, over HTTP."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from pukeko.table.lazy import GROUP_ROWS
from tests.serving import problem, training

ROWS = GROUP_ROWS + 50


@pytest.fixture(scope="module")
def model(api):
    """It has learnt, with the month first, that the second half of the year is late."""
    lines = [f"{month}/20/2024,{'yes' if month > 6 else 'no'}" for month in range(1, 13)] * 3
    dataset = api.upload("\n".join(["day,late", *lines]))
    return api.train(dataset, derive=[], evaluation=None)


@pytest.fixture(scope="module")
def long(api):
    """Only its last row shows the day to come first, and the days are not typed as dates."""
    lines = ["day,late", "11/02/2024,no", ",", *["11/02/2024,no"] * (ROWS - 2), "25/11/2024,yes"]
    return api.upload("\n".join(lines), nominal="day")


def test_every_batch_is_scored_as_the_whole_file_reads(api, model, long):
    scored = api.finish(f"/v1/models/{model['id']}/score", {"dataset": long["id"]})
    assert "other_convention" in [warning["code"] for warning in scored["warnings"]]
    export = api.get(f"/v1/datasets/{scored['id']}/export")
    assert export.headers["transfer-encoding"] == "chunked"
    frame = pd.read_csv(io.BytesIO(export.content)).drop(index=1)
    assert list(frame["label"]) == list(frame["late"]) == ["no"] * (ROWS - 1) + ["yes"]


def test_an_evaluation_is_made_in_batches(api, model, long):
    tested = api.finish(f"/v1/models/{model['id']}/evaluate", {"dataset": long["id"]})
    assert (tested["rows"], tested["metrics"]["accuracy"]) == (ROWS, 1)
    assert api.read(f"/v1/jobs/{tested['job']}")["progress"]["total"] == 3


def test_effects_and_importance_sample_the_rows(api):
    size, note = np.arange(ROWS) % 100, ["came late again", "all was fine"] * (ROWS // 2)
    frame = pd.DataFrame({"note": note, "size": size, "late": np.where(size > 59, "yes", "no")})
    dataset = api.upload(frame.to_csv(index=False), text="note")
    route = f"/v1/models/{api.train(dataset, 'stump', evaluation=None)['id']}"
    moving = api.read(f"{route}/importance", by="answers")["items"]
    assert moving == [{"name": "size", "importance": 1}, {"name": "note", "importance": 0}]
    points = api.read(f"{route}/effect", feature="size", positive="yes")["points"]
    assert sum(point["rows"] for point in points) == ROWS
    assert points[-1]["effect"] - points[0]["effect"] == pytest.approx(1)


def test_a_page_may_span_two_groups(api, model, long):
    route, window = f"/v1/datasets/{long['id']}/rows", {"after": ROWS - 60, "limit": 100}
    for extra in ({}, {"as_written": True}):
        page = api.read(route, **window, **extra)
        assert [row["day"] for row in page["items"]] == ["11/02/2024"] * 59 + ["25/11/2024"]
    assert api.read(route, limit=1, model=model["id"])["items"] == [{"day": "2024-02-11"}]


def test_a_learner_that_cannot_fit_is_refused_with_rows_that_do(serve):
    api = serve(task_memory_bytes=600_000_000).api
    wide = pd.DataFrame(np.random.default_rng(0).integers(9, size=(70_000, 100))).add_prefix("x")
    dataset = api.upload(wide.to_csv(index=False))
    body = training(dataset, "cart", evaluation=None)
    detail = problem(api.post("/v1/models", json=body), 413)
    fitting = int(re.search(r"About ([\d,]+) rows would fit", detail)[1].replace(",", ""))
    assert 20_000 < fitting < 70_000
    part = api.upload(wide[:fitting].to_csv(index=False))
    assert (
        api.train(part, {"algorithm": "cart", "max_depth": 3}, evaluation=None)["rows"] == fitting
    )
    cells = {"datasets": [dataset["id"]], "learners": [body["learner"]]}
    assert "rows would fit" in api.post("/v1/experiments", json=cells).text
