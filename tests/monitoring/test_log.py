"""The prediction log: outcomes, reports, erasing, and the dataset that it becomes."""

import numpy as np
import pytest
from sklearn import metrics

from tests.monitoring.shop import COSTS, Live, customers, drifted, outcomes_by_key, rows_of, upload
from tests.serving import answer, codes, eventually, problem

NEW = customers(400, seed=2)
FEW = NEW[:5]


@pytest.fixture
def live(api, churn):
    return Live(api, churn, log=True, key="order")


def test_nothing_is_logged_unless_asked(api, churn):
    quiet = Live(api, churn)
    assert "id" not in quiet.predict(FEW)["predictions"][0]
    report = quiet.report()
    assert (report["rows"], report["measured"], codes(report)) == (0, None, ["not_logging"])
    problem(api.post(f"{quiet.route}/dataset"), 422)


def test_measured_is_scikit_learns_by_version_and_the_estimate_is_near(api, churn, other_churn):
    live, later = Live(api, churn, log=True, key="order", costs=COSTS), customers(300, seed=3)
    first = live.predict(NEW)["predictions"]
    estimated = live.report()["estimated"]
    live.move(other_churn)
    second = live.predict(later)["predictions"]
    assert live.tell(outcomes_by_key(NEW) + outcomes_by_key(later))["matched"] == 700
    report = live.report(period="hour")
    everything = first + second, [*NEW.churn, *later.churn]
    for found, (said, actual) in zip(
        [*report["versions"], report],
        [(first, NEW.churn), (second, later.churn), everything],
        strict=True,
    ):
        labels, risks = [p["label"] for p in said], [p["probabilities"]["yes"] for p in said]
        expected = {
            "accuracy": metrics.accuracy_score(actual, labels),
            "auc": metrics.roc_auc_score(actual, risks),
            "log_loss": metrics.log_loss(actual, risks),
            "cost": np.mean(
                [COSTS[a].get(label, 0) for a, label in zip(actual, labels, strict=True)]
            ),
        }
        for name, value in expected.items():
            low, high = found["measured"]["intervals"][name]
            assert found["measured"]["metrics"][name] == pytest.approx(value) and low < value < high
    for name, (low, high) in report["versions"][0]["measured"]["intervals"].items():
        assert (
            name not in estimated or 1.5 * low - high / 2 < estimated[name] < 1.5 * high - low / 2
        )
    assert sum(period["rows"] for period in report["periods"]) == report["rows"] == 700
    assert (drifted(report), codes(report)) == ([], ["not_calibrated"])


def test_a_change_in_what_drives_the_class_shows_only_in_outcomes(live):
    turned = customers(400, seed=4, effect=-1)
    live.predict(turned)
    assert codes(live.report()) == []
    live.tell(outcomes_by_key(turned))
    assert codes(live.report()) == ["worse_than_estimated"]


def test_outcomes_for_only_the_flagged_rows_are_said_to_be_partial(live):
    flagged = [p["label"] == "yes" for p in live.predict(NEW)["predictions"]]
    live.tell(outcomes_by_key(NEW[flagged]))
    assert codes(live.report()) == ["partial_outcomes"]


def test_drift_shows_in_the_report_the_gauges_and_a_stored_dataset(api, churn, live):
    odd = NEW.assign(charges=NEW.charges * 100, remark=None, joined="2026-03-01")
    odd.loc[:80, "plan"] = "gold"
    live.predict(odd)
    report = live.report()
    assert (
        set(drifted(report)) == {"charges", "remark", "plan"} and report["predictions"]["drifted"]
    )
    found = {column["name"]: column for column in report["columns"]}
    assert (found["remark"]["missing"], found["plan"]["unseen"]) == (1, 81 / 400)
    assert "one new category" in found["plan"]["change"]
    route, stored = f"/v1/models/{churn['id']}/drift", {"dataset": upload(api, odd)["id"]}
    assert answer(api.post(route, json=stored))["columns"] == report["columns"]
    gauge = f'pukeko_column_drifted{{alias="{live.name}",column="charges",project="default"}} 1.0'
    eventually(lambda: gauge in api.get("/metrics").text)
    live.tell(outcomes_by_key(odd))
    accuracy = live.report()["measured"]["metrics"]["accuracy"]
    gauge = f'pukeko_measured{{alias="{live.name}",metric="accuracy",project="default"}} {accuracy}'
    eventually(lambda: gauge in api.get("/metrics").text)
    assert "charges" in api.post(route, json=stored, params={"format": "svg"}).text
    assert "measured" in api.get(f"{live.route}/monitor?format=svg").text


def test_bad_outcomes_are_named_and_the_good_ones_kept(live):
    ids = [prediction["id"] for prediction in live.predict(FEW)["predictions"]]
    told = live.tell(
        [
            {"id": ids[0], "actual": "YES"},
            {"id": ids[1], "actual": "perhaps"},
            {"id": "pred_" + "f" * 29, "actual": "no"},
            {"key": "B-7", "actual": "no"},
            {"id": ids[2], "actual": None},
            {"key": FEW.order[3], "actual": "no"},
        ]
    )
    assert (told["matched"], told["unmatched"]) == (2, 4)
    reasons = ["unknown_class", "unknown_id", "unknown_key", "no_actual"]
    assert [(r["row"], r["reason"]) for r in told["rejected"]] == list(enumerate(reasons, 1))
    assert (
        "'perhaps'" in told["warnings"][0]["message"] and "'B-7'" in told["warnings"][2]["message"]
    )
    live.tell([{"id": ids[3], "actual": "yes"}])
    assert [row["churn"] for row in live.logged()] == ["yes", None, None, "yes", None]


def test_a_key_means_its_latest_prediction_however_it_is_spelt(api, churn):
    live = Live(api, churn, log=True, key="Order")
    for number in (17, 17.0):
        live.predict(FEW[:1].assign(order=number))
    assert live.tell([{"key": " 17", "actual": "yes"}])["matched"] == 1
    assert [row["churn"] for row in live.logged()] == [None, "yes"]
    assert codes(live.predict(FEW.drop(columns="order"))) == ["no_key"]


def test_outcomes_come_in_a_file_by_id_or_by_the_users_own_columns(api, live):
    route, headers = f"/v1/models/{live.name}/predict?keep=id", {"Accept": "text/csv"}
    sent = FEW.assign(id=range(5)).to_csv(index=False)
    header, *answers = api.post(route, content=sent, headers=headers).text.splitlines()
    by_id = "\n".join([f"{header},actual", *(f"{line},yes" for line in answers[:2])])
    by_key = (
        FEW[2:4].assign(id=7, churn="no").rename(columns=str.upper).to_csv(index=False, sep=";")
    )
    for file in (by_id, by_key):
        assert answer(api.post(f"{live.route}/outcomes", files={"file": file}))["matched"] == 2
    assert [row["churn"] for row in live.logged()] == ["yes", "yes", "no", "no", None]
    assert "'order'" in problem(api.post(f"{live.route}/outcomes", content="a,b\n1,2\n"), 422)


def test_a_refused_row_and_a_total_are_not_logged(api, live):
    rows = rows_of(FEW)
    rows[1]["charges"] = "a lot"
    answers = api.predict({"id": live.name}, rows, on_error="row")["predictions"]
    assert ["id" in prediction for prediction in answers] == [True, False, True, True, True]
    file = FEW[["order", "calls"]].to_csv(index=False) + f"Total,{FEW.calls.sum()}\n"
    answers = answer(api.post(f"/v1/models/{live.name}/predict", content=file))["predictions"]
    assert ["id" in prediction for prediction in answers] == [True] * 5 + [False]
    assert [row["order"] for row in live.logged()] == [*FEW.order.drop(1), *FEW.order]


def test_erasing_by_key_reaches_rows_from_before_the_key_and_erasing_by_date_splits(api, churn):
    live = Live(api, churn, log=True)
    live.predict(FEW)
    assert "'key'" in problem(api.delete(f"{live.route}/log?key=1"), 422)
    between = live.move(churn, key="order")["updated_at"]
    live.predict(NEW[:8])
    live.tell(outcomes_by_key(NEW[:8]))
    assert live.erase(key=[FEW.order[1], NEW.order[6]]) == 3
    assert (live.report(until=between)["rows"], live.report(since=between)["rows"]) == (4, 6)
    assert live.erase(until=between) == 4
    kept = NEW[:8].drop([1, 6])
    assert [(row["order"], row["churn"]) for row in live.logged()] == list(
        zip(kept.order, kept.churn, strict=True)
    )


def test_the_dataset_has_the_rows_as_read_and_retrains_by_the_models_roles(api):
    table = customers(120).assign(customer=[f"c{number % 30}" for number in range(120)])
    table = table[["order", "customer", "joined", "plan", "charges", "churn"]]
    european = {"sep": ";", "decimal": ",", "index": False}
    table["joined"] = table.joined.astype("datetime64[s]").dt.strftime("%d/%m/%Y")
    model = api.train(api.upload(table.to_csv(**european)), "naive_bayes", group="customer")
    live, sent = Live(api, model, log=True, key="order"), table.replace({"pro": "gold"})
    answer(api.post(f"/v1/models/{live.name}/predict", content=sent[:60].to_csv(**european)))
    api.predict({"id": live.name}, sent[60:].rename(columns={"plan": "PLAN"}).to_dict("records"))
    assert {row["churn"] for row in live.logged()} == {None}  # What came with a row is no outcome.
    live.tell(outcomes_by_key(sent))
    expected = sent.assign(joined=customers(120).joined).to_dict("records")
    assert live.logged(with_outcomes=True) == expected
    newer = api.finish("/v1/models", {"from_model": model["id"], "dataset": live.dataset()["id"]})
    assert newer["group"] == "customer" and live.move(newer)["version"] == 2
    assert codes(live.predict(sent[:9])) == []


def test_a_numeric_target_is_measured_and_its_answers_watched(api):
    table = customers(500).drop(columns=["churn", "remark"])
    table["churn"] = (2 * table.charges + np.random.default_rng(1).normal(0, 5, 500)).round(1)
    live = Live(
        api, api.train(upload(api, table[:300]), "linear_regression"), log=True, key="order"
    )
    values = [prediction["value"] for prediction in live.predict(table[300:])["predictions"]]
    told = live.tell([*outcomes_by_key(table[300:]), {"key": table.order[300], "actual": "many"}])
    assert (told["matched"], codes(told)) == (200, ["not_a_number"])
    report = live.report()
    rmse = metrics.root_mean_squared_error(table.churn[300:], values)
    assert report["measured"]["metrics"]["rmse"] == pytest.approx(rmse)
    assert (report["estimated"], report["predictions"]["drifted"]) == ({}, False)
    live.predict(table.assign(charges=table.charges + 20))
    assert live.report()["predictions"]["drifted"] and "worse_than_tested" not in codes(report)
    live.tell(outcomes_by_key(table))  # They are as before, though the charges have risen.
    assert "worse_than_tested" in codes(live.report())


def test_outcomes_are_read_as_the_target_was_and_retrained_on_so(api):
    prices = {f"H-{at}": 100_001 + 1357 * at for at in range(40)}
    lines = [f"{key};{key[2:]},5;{price:_} €".replace("_", ".") for key, price in prices.items()]
    text = "\n".join(["house;size;price", *lines])
    model = api.train(api.upload(text), "linear_regression", evaluation=None)
    live = Live(api, model, log=True, key="house")
    answer(api.post(f"/v1/models/{live.name}/predict", content=text))
    outcomes = [";".join(line.split(";")[::2]) for line in text.splitlines()]
    answer(api.post(f"{live.route}/outcomes", content="\n".join(outcomes)))
    live.tell([{"key": "H-0", "actual": 100.125}])
    assert {row["house"]: row["price"] for row in live.logged()} == prices | {"H-0": 100.125}
    again = api.finish("/v1/models", {"from_model": model["id"], "dataset": live.dataset()["id"]})
    assert api.predict(again, [{"size": 39.5}])["predictions"][0]["value"] > 150_000


def test_a_stored_row_that_cannot_be_read_is_left_out_of_its_report(api, churn):
    route, broken = f"/v1/models/{churn['id']}/drift", NEW.astype({"charges": object})
    broken.loc[0, "charges"] = "free"
    report, of_the_rest = (
        answer(api.post(route, json={"dataset": upload(api, rows)["id"]}))
        for rows in (broken, NEW[1:])
    )
    assert report["warnings"].pop()["rows"] == [0]
    assert report == of_the_rest


def test_an_imported_model_brings_its_reference_and_calibration(api, churn):
    export = api.get(f"/v1/models/{churn['id']}/export?format=pukeko").content
    moved, rows = (
        answer(api.post("/v1/models/import", content=export), 201),
        {"dataset": upload(api, NEW)["id"]},
    )
    ours, theirs = (
        answer(api.post(f"/v1/models/{m['id']}/drift", json=rows)) for m in (churn, moved)
    )
    assert ours == theirs and codes(theirs) == []
