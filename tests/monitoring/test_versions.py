"""An alias's versions, its stored decision rule, and the moves that it refuses."""

import csv
import io

import pytest

from tests.monitoring.shop import COSTS, Live, customers, rows_of, upload
from tests.serving import answer, codes, problem

NEW = customers(60, seed=2)
EAGER = {"yes": 0.1}


def labels(reply):
    return [prediction["label"] for prediction in reply["predictions"]]


def by_every_road(api, name):
    route, file, dataset = f"/v1/models/{name}", NEW.to_csv(index=False), upload(api, NEW)["id"]
    as_csv = api.post(f"{route}/predict", content=file, headers={"Accept": "text/csv"})
    inputs = [
        {
            "name": column,
            "shape": [len(NEW)],
            "datatype": "BYTES",
            "data": cells.astype(str).tolist(),
        }
        for column, cells in NEW.items()
    ]
    tensors = answer(api.post(f"/v2/models/{name}/infer", json={"inputs": inputs}))
    scored = api.finish(f"{route}/score", {"dataset": dataset})
    replies = [
        api.predict({"id": name}, rows_of(NEW)),
        api.predict({"id": name}, rows_of(NEW[:3]), explain=True),
        answer(api.post(f"{route}/predict", content=file)),
        answer(api.post(f"/v1/datasets/{dataset}/predict", json={"model": name})),
    ]
    return [
        *((labels(reply), reply["alias_version"]) for reply in replies),
        (
            [row["label"] for row in csv.DictReader(io.StringIO(as_csv.text))],
            int(as_csv.headers["Pukeko-Alias-Version"]),
        ),
        (tensors["outputs"][0]["data"], int(tensors["parameters"]["alias_version"])),
        (
            [row["label"] for row in api.read(f"/v1/datasets/{scored['id']}/rows")["items"]],
            scored["alias_version"],
        ),
    ]


def test_every_road_decides_by_the_aliass_rule_and_logs(api, churn):
    live = Live(api, churn, log=True)
    live.move(churn, threshold=EAGER)
    plain = api.predict(churn, rows_of(NEW))
    decided = ["yes" if p["probabilities"]["yes"] >= 0.1 else "no" for p in plain["predictions"]]
    assert decided != labels(plain) and "alias_version" not in plain
    roads = by_every_road(api, live.name)
    assert all(said == decided[: len(said)] and version == 2 for said, version in roads)
    logged = live.logged(with_predictions=True)
    answered = [pair for said, _ in roads for pair in zip(NEW.charges, said, strict=False)]
    assert sorted((row["charges"], row["label"]) for row in logged) == sorted(answered)
    assert len({row["prediction_id"] for row in logged}) == len(logged)


def test_rivals_of_an_alias_are_compared_by_its_rule(api, churn, other_churn):
    live, rows = Live(api, churn, costs=COSTS), upload(api, NEW)["id"]
    request = {"models": [other_churn["id"], live.name], "dataset": rows}
    found = answer(api.post("/v1/compare", json=request))
    assert found["metric"] == "cost" and "alias_rule" in codes(found)
    for standing in found["ranking"]:
        said = labels(api.predict(standing, rows_of(NEW), costs=COSTS))
        paid = [COSTS[actual].get(label, 0) for actual, label in zip(NEW.churn, said, strict=True)]
        assert standing["score"] == pytest.approx(sum(paid) / len(NEW))


def test_a_calls_own_rule_replaces_the_aliass(api, churn):
    live, strict = Live(api, churn, costs=COSTS), {"yes": 0.9}
    assert labels(live.predict(NEW)) == labels(api.predict(churn, rows_of(NEW), costs=COSTS))
    own = api.predict(churn, rows_of(NEW), threshold=strict)
    assert labels(live.predict(NEW, threshold=strict)) == labels(own)


def test_settings_carry_over_until_cleared_and_only_changes_make_versions(api, churn, other_churn):
    def shown(alias):
        return [alias[field] for field in ("version", "threshold", "costs", "log", "key", "note")]

    live = Live(api, churn, threshold=EAGER, note="first")
    assert shown(live.move(churn, log=True, key="order")) == [
        1,
        EAGER,
        None,
        True,
        "order",
        "first",
    ]
    assert shown(live.move(other_churn)) == [2, EAGER, None, True, "order", None]
    assert shown(live.move(other_churn, costs=COSTS)) == [3, None, COSTS, True, "order", None]
    assert shown(live.move(other_churn, costs=None, key=None, log=None))[:5] == [
        4,
        None,
        None,
        False,
        None,
    ]
    history = api.read(f"{live.route}/versions", limit=3)
    assert [version["version"] for version in history["items"]] == [4, 3, 2]
    (first,) = api.read(f"{live.route}/versions", after=history["next"])["items"]
    assert (first["model"], first["threshold"], first["note"]) == (churn["id"], EAGER, "first")


@pytest.mark.parametrize(
    "rule",
    [
        {"threshold": {"maybe": 0.5}},
        {"costs": {"yes": {"no": 1}}},
        {"threshold": EAGER, "costs": COSTS},
    ],
)
def test_a_rule_that_cannot_apply_is_refused(api, churn, rule):
    problem(api.put("/v1/aliases/unmade", json={"model": churn["id"], **rule}), 422)
    problem(api.get("/v1/aliases/unmade"), 404)


def test_a_rollback_brings_back_the_model_and_its_rule_once_for_one_key(api, churn, other_churn):
    live = Live(api, churn, threshold=EAGER)
    assert "first version" in problem(api.post(f"{live.route}/rollback"), 409)
    before = live.predict(NEW)
    live.move(other_churn, costs=COSTS)
    for _ in range(2):
        back = answer(api.post(f"{live.route}/rollback", headers={"Idempotency-Key": live.name}))
    assert (back["version"], back["threshold"], back["costs"]) == (3, EAGER, None)
    assert live.predict(NEW) == before | {"alias_version": 3}
    assert answer(api.post(f"{live.route}/rollback", json={"version": 2}))["costs"] == COSTS
    problem(api.post(f"{live.route}/rollback", json={"version": 9}), 404)


def test_a_model_that_a_rollback_needs_is_deleted_only_by_cascade(api, shop, churn):
    old = api.train(shop, "zero_r", evaluation=None)
    live = Live(api, old, log=True, key="order")
    live.predict(NEW)
    live.move(churn)
    assert live.name in problem(api.delete(f"/v1/models/{old['id']}"), 409)
    assert api.delete(f"/v1/models/{old['id']}?cascade=true").status_code == 204
    assert "deleted" in problem(api.post(f"{live.route}/rollback"), 409)
    assert live.tell([{"key": NEW.order[0], "actual": "no"}])["matched"] == 1
    report = live.report()
    assert (report["rows"], report["measured"]["rows"]) == (len(NEW), 1)
    assert "no_reference" in codes(report) and len(live.logged()) == len(NEW)


SMALL = customers(40)


@pytest.mark.parametrize(
    ("table", "told"),
    [
        (SMALL.rename(columns={"churn": "left"}), "predicts 'left' in place of 'churn'"),
        (SMALL.replace({"yes": "gone"}), "lacks the class 'yes'; it has the new class 'gone'"),
        (SMALL.assign(churn=SMALL.charges * 1.37), "answers with a number"),
        (SMALL.rename(columns={"calls": "visits"}), "needs the column 'visits'"),
        (SMALL.assign(plan=SMALL.charges + 1), "reads 'plan' as numbers in place of categories"),
    ],
)
def test_a_move_that_would_break_callers_says_how(api, churn, table, told):
    live, model = (
        Live(api, churn, threshold=EAGER),
        api.train(upload(api, table), "zero_r", evaluation=None),
    )
    assert told in problem(api.put(live.route, json={"model": model["id"]}), 409)
    assert api.read(live.route)["version"] == 1
    forced = answer(api.put(live.route, json={"model": model["id"]}, params={"force": True}))
    assert told in forced["warnings"][0]["message"]
    assert (forced["threshold"] == EAGER) == ("yes" in model["classes"])
    assert answer(api.post(f"{live.route}/rollback"))["model"] == churn["id"]


def test_a_model_that_needs_fewer_columns_breaks_nobody(api, churn):
    table = SMALL[["charges", "churn"]].rename(columns=str.upper)
    assert Live(api, churn).move(api.train(upload(api, table), evaluation=None))["warnings"] == []


def test_a_number_far_beyond_training_is_warned_of_on_every_road(api, churn):
    assert codes(api.predict(churn, rows_of(NEW), strict=True)) == []
    cents = NEW.assign(charges=NEW.charges * [1, 100, *[1] * (len(NEW) - 2)])
    (warning,) = api.predict(churn, rows_of(cents), strict=True)["warnings"]
    assert (warning["code"], warning["column"], warning["rows"]) == (
        "outside_training_range",
        "charges",
        [1],
    )
    route = f"/v1/models/{churn['id']}"
    assert answer(api.post(f"{route}/predict", content=cents.to_csv(index=False)))["warnings"] == [
        warning
    ]
    assert api.finish(f"{route}/score", {"dataset": upload(api, cents)["id"]})["warnings"] == [
        warning
    ]
    assert codes(api.predict(churn, rows_of(NEW.assign(joined="2031-01-01")))) == []
