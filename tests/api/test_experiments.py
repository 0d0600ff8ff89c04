import sys
from statistics import median_low

import pytest

from tests.serving import answer, codes, eventually, problem

THREE_FOLDS = {"method": "cross_validation", "folds": 3}


def named(*algorithms):
    return [{"algorithm": name} for name in algorithms]


def cells(api, experiment, **query):
    return api.read(f"/v1/experiments/{experiment['id']}/cells", **query)["items"]


def ranking(api, experiment, **query):
    return api.get(f"/v1/experiments/{experiment['id']}/ranking", params=query)


@pytest.fixture(scope="module")
def experiment(api, loans):
    datasets = [loans["id"], {"dataset": loans["id"], "target": "missed_payments"}]
    learners = [*named("zero_r", "c45"), {"algorithm": "c45", "min_leaf": 20}]
    return api.finish("/v1/experiments", {"datasets": datasets, "learners": learners})


def test_a_cell_is_the_evaluation_that_a_model_would_get(api, experiment, tree):
    found = cells(api, experiment)
    assert [(cell["dataset_index"], cell["learner"]) for cell in found] == [
        (dataset, learner) for dataset in (0, 1) for learner in (0, 1, 2)
    ]
    assert found[1]["metrics"] == tree["metrics"] and found[1]["fit_seconds"] > 0
    pair = [cell["evaluation"] for cell in found[:2]]
    comparison = answer(api.post("/v1/compare", json={"evaluations": pair}))
    assert comparison["pairs"][0]["test"] == "corrected_resampled_t"
    assert not {item["id"] for item in api.read("/v1/evaluations")["items"]} & set(pair)


def test_cells_come_in_pages(api, experiment):
    first = api.read(f"/v1/experiments/{experiment['id']}/cells", limit=4)
    assert first["items"] + cells(api, experiment, after=first["next"]) == cells(api, experiment)


def test_the_ranking_in_every_format(api, experiment):
    found = answer(ranking(api, experiment, metric="accuracy"))
    assert found["items"][-1]["name"] == "zero_r" and found["items"][0]["wins"] == 2
    assert found["friedman"]["critical_difference"] > 0
    assert ranking(api, experiment, format="csv").text.startswith("learner,name,mean,")
    assert "| c45 min_leaf=20" in ranking(api, experiment, format="markdown").text
    for chart in ("ranks", "critical_difference", "z", "frontier"):
        assert "zero_r" in ranking(api, experiment, format="svg", chart=chart).text
    assert "from 0 to 2" in problem(ranking(api, experiment, baseline=3), 422)
    assert "Did you mean" in problem(ranking(api, experiment, metric="acuracy"), 422)


def test_each_fit_records_its_size_and_memory_and_the_ranking_weighs_them(api, experiment):
    cell = cells(api, experiment)[1]
    folds = api.read(f"/v1/evaluations/{cell['evaluation']}")["folds"]
    assert cell["size"]["leaves"] == median_low(fold["size"]["leaves"] for fold in folds)
    if sys.platform == "linux":
        assert cell["peak_bytes"] == median_low(fold["peak_bytes"] for fold in folds)
    found = answer(ranking(api, experiment, readability_weight=2, memory_weight=0.1))
    assert (found["items"][0]["name"], found["items"][0]["unbeaten"]) == ("zero_r", True)
    assert (found["readability_weight"], found["memory_weight"]) == (2, 0.1)


def test_a_failed_cell_fails_alone(api, loans):
    datasets = [loans["id"], {"dataset": loans["id"], "target": "amount"}]
    learners = [*named("zero_r", "naive_bayes"), {"algorithm": "unruly", "act": "raise"}]
    body = {"datasets": datasets, "learners": learners, "protocol": THREE_FOLDS}
    done = api.finish("/v1/experiments", body)
    assert (done["status"], codes(done)) == ("succeeded", ["cells_refused"])
    found = cells(api, done)
    assert [cell["status"] == "succeeded" for cell in found] == [1, 1, 0, 1, 0, 0]
    assert "as asked" in found[2]["error"]["detail"]
    progress = api.read(f"/v1/jobs/{done['job']}")["progress"]
    assert progress["done"] == progress["total"]
    assert answer(ranking(api, done))["items"][0]["name"] == "naive_bayes"
    assert [line["dataset"] for line in answer(ranking(api, done, metric="r2"))["datasets"]] == [1]


def test_the_ranking_survives_deleting_its_cells_and_its_dataset(api):
    dataset = api.upload(name="short-lived")
    learners = [*named("zero_r", "c45"), {"algorithm": "unruly", "act": "raise"}]
    body = {"datasets": [dataset["id"]], "learners": learners, "protocol": THREE_FOLDS}
    done = api.finish("/v1/experiments", body)
    before, ranked = cells(api, done), answer(ranking(api, done))
    for cell in before[1::-1]:
        assert api.delete(f"/v1/evaluations/{cell['evaluation']}?cascade=true").status_code == 204
        problem(api.get(f"/v1/evaluations/{cell['evaluation']}"), 404)
    assert api.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    assert answer(ranking(api, done)) == ranked
    assert cells(api, done) == [cell | {"evaluation": None} for cell in before]
    assert api.ended(done, "experiments") == done and done["dataset_names"] == ["short-lived"]


def test_a_mistake_in_the_request_is_refused_whole(api, loans):
    def submit(**body):
        return api.post("/v1/experiments", json={"learners": named("c45"), **body})

    misspelt = {"dataset": loans["id"], "target": "lat"}
    assert "Did you mean 'late'" in problem(submit(datasets=[loans["id"], misspelt]), 422)
    too_many = {"method": "cross_validation", "folds": 999}
    assert "400 or fewer" in problem(submit(datasets=[loans["id"]], protocol=too_many), 422)
    problem(submit(datasets=["ds_none"]), 404)


def half_done(api, dataset, folder):
    """The first cell has ended, and the second waits for the file `gate`."""
    learners = [
        {"algorithm": "unruly", "diary": str(folder / "diary")},
        {"algorithm": "unruly", "gate": str(folder / "gate")},
    ]
    body = {"datasets": [dataset["id"]], "learners": learners, "protocol": {"method": "holdout"}}
    running = answer(api.post("/v1/experiments", json=body), 202)
    eventually(lambda: cells(api, running, status="succeeded"))
    return running


def test_cancelling_keeps_the_cells_that_had_ended(api, loans, tmp_path):
    running = half_done(api, loans, tmp_path)
    assert codes(answer(ranking(api, running))) == ["unfinished_datasets"]
    answer(api.post(f"/v1/jobs/{running['job']}/cancel"))
    assert api.ended(running, "experiments")["status"] == "cancelled"
    kept, stopped = cells(api, running)
    assert (kept["status"], stopped["status"]) == ("succeeded", "cancelled")
    assert api.delete(f"/v1/experiments/{running['id']}").status_code == 204
    problem(api.get(f"/v1/evaluations/{kept['evaluation']}"), 404)


def test_it_resumes_after_a_kill_without_redoing_a_cell(serve, tmp_path):
    server = serve(lease_seconds=3)
    running = half_done(server.api, server.api.upload(), tmp_path)
    before, fits = cells(server.api, running)[0], (tmp_path / "diary").read_text()
    server.kill()
    (tmp_path / "gate").touch()
    server.start()
    assert server.api.ended(running, "experiments")["status"] == "succeeded"
    first, second = cells(server.api, running)
    assert (first, second["status"]) == (before, "succeeded")
    assert (tmp_path / "diary").read_text() == fits
