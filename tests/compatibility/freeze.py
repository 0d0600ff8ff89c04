"""Records what this release promises: `python -m tests.compatibility.freeze VERSION`.

Run it for a release that adds to the surface or changes a stored format. What an earlier release
recorded is never changed.
"""

import json
import sys
import tempfile
from pathlib import Path

from pukeko.learners import algorithms
from pukeko.store import Store
from pukeko.store.backup import back_up
from pukeko.table.lazy import GROUP_ROWS
from tests.compatibility.surface import surface
from tests.serving import LOANS, Server, answer

RELEASES = Path(__file__).parent / "releases"
KEY = "the key of a recorded release"
ROWS = [
    {"age": 23, "income": 19000, "housing": "rent", "purpose": "car", "amount": 9000},
    {"age": 58, "income": 64000, "housing": "own", "amount": 2000, "missed_payments": 0},
    {"income": 31000, "housing": "boat", "purpose": "study", "missed_payments": 3},
]
ORDERS = LOANS.with_name("orders.csv")
ROWS[0] |= {"ordered": "2025-03-07", "delivered": "2025-03-18", "shop": "Old Mill"}
ROWS[1] |= {"shop": "Nowhere", "tags": "toys|clothes", "review": "Broken, I want a refund!"}
ROWS[2] |= {"shop": None}
C45, CART, BAYES = ({"algorithm": name} for name in ("c45", "cart", "naive_bayes"))
# Small versions of the learners whose defaults make large models.
SMALL = {
    "auto": {"seconds": 1},
    "bagging": {"rounds": 3},
    "embedding_mlp": {"hidden": [3]},
    "extra_trees": {"trees": 3},
    "gradient_boosting": {"rounds": 5},
    "mlp": {"hidden": [3]},
    "random_forest": {"trees": 3},
    "random_subspace": {"rounds": 3},
    "stacking": {"members": [C45, BAYES]},
    "voting": {"members": [C45, BAYES]},
}
FOR_REGRESSION = {
    "stacking": {"members": [CART, {"algorithm": "knn"}]},
    "voting": {"members": [CART, {"algorithm": "knn"}]},
}
VARIANTS = {
    "calibrated-isotonic": {"algorithm": "calibrated", "method": "isotonic"},
    "naive_bayes-kernel": BAYES | {"numeric": "kernel"},
    "naive_bayes-discretize": BAYES | {"numeric": "discretize"},
    "svm-linear": {"algorithm": "svm", "kernel": "linear"},
    "c50-soft": {"algorithm": "c50", "soft_thresholds": True},
    "c50-rules": {"algorithm": "c50", "rules": True, "trials": 2},
}
_PEOPLE = [(20 + row * 7 % 41, 10_000 + row * 1300 % 59_000) for row in range(200)]
OWN_TABLES = {
    "derived": ORDERS,
    "diagonal": "age,income,above\n" + "".join(f"{a},{i},{i > 1000 * a}\n" for a, i in _PEOPLE),
    "classes": "age,income,band\n" + "".join(f"{a},{i},band {a}\n" for a, i in _PEOPLE),
}


def models_to_train():
    for name, kind in algorithms().items():
        learner = {"algorithm": name, **SMALL.get(name, {})}
        if "classification" in kind.tasks:
            yield name, learner, {"target": "purpose" if name in ("ecoc", "one_vs_one") else "late"}
        if "regression" in kind.tasks and kind.family != "wrappers":
            roles = {"target": "amount", "task": "regression"}
            yield f"{name}-regression", learner | FOR_REGRESSION.get(name, {}), roles
    for name, learner in VARIANTS.items():
        yield name, learner, {"target": "late"}
    for name in ("cart", "gradient_boosting", "logistic"):
        yield f"{name}-derived", {"algorithm": name, **SMALL.get(name, {})}, {"target": "returned"}
    yield "oblique_tree-diagonal", {"algorithm": "oblique_tree"}, {}
    yield "random_forest-classes", {"algorithm": "random_forest", "trees": 3}, {}


def record_exports(api, dataset, folder):
    """Only their exports are kept, so that the database stays small."""
    predictions = {}
    folder.mkdir()
    for name, learner, roles in models_to_train():
        own = OWN_TABLES.get(name.partition("-")[2])
        source = api.upload(own) if own else dataset
        model = api.train(source, learner, evaluation=None, **roles)
        route = f"/v1/models/{model['id']}"
        (folder / f"{name}.pukeko").write_bytes(api.get(f"{route}/export").content)
        predictions[name] = api.predict(model, ROWS)["predictions"]
        api.delete(route).raise_for_status()
    return predictions


def record_resources(api, dataset):
    """One of each kind. Gives the answers to the routes that read them."""
    tree = api.train(dataset, name="tree", tags=["kept"])
    answer(api.put("/v1/aliases/live", json={"model": tree["id"]}))
    regression = api.train(dataset, "cart", target="amount")
    scored = api.finish(f"/v1/models/{tree['id']}/score", {"dataset": dataset["id"]})
    typed = api.upload("day,note,size\n2024-01-31,鳥,1.5\n2024-02-29,,\n")
    study = api.finish("/v1/experiments", {"datasets": [dataset["id"]], "learners": [C45, BAYES]})
    steps = {"parameter": "min_leaf", "values": [1, 5]}
    sweep = api.finish("/v1/sweeps", {"dataset": dataset["id"], "learner": C45, **steps})
    routes = [
        *(
            f"/v1/datasets/{d['id']}{view}"
            for d in (scored, typed)
            for view in ("", "/rows?limit=5")
        ),
        *(f"/v1/models/live{view}" for view in ("", "/structure", "/importance")),
        *(f"/v1/evaluations/{tree['evaluation']}{view}" for view in ("", "/confusion", "/roc")),
        f"/v1/evaluations/{regression['evaluation']}/predictions?limit=5",
        *(f"/v1/experiments/{study['id']}{view}" for view in ("", "/cells", "/ranking")),
        f"/v1/sweeps/{sweep['id']}",
        f"/v1/jobs/{tree['job']}",
        *record_row_groups(api),
        *record_production(api, dataset),
        "/v1/keys",
    ]
    return {route: answer(api.get(route)) for route in routes}


def record_row_groups(api):
    """A dataset of two row groups, with its text, a blank record and readings of its own."""
    lines = ["day;price;shop", *["01/02/2024;1.250,50;Nord"] * GROUP_ROWS, ";;", "13/02/2024;7;süd"]
    route = "/v1/datasets/" + api.upload("\n".join(lines))["id"]
    page = f"{route}/rows?after={GROUP_ROWS - 1}"
    return [route, page, f"{page}&as_written=true"]


def record_production(api, dataset):
    """An alias with two versions, a log and outcomes, and a project with a key of its own."""
    alias, costs = "/v1/aliases/watched", {"yes": {"no": 5}, "no": {"yes": 1}}
    model = api.train(dataset, "logistic")
    answer(api.put(alias, json={"model": model["id"], "log": True, "key": "order"}))
    answer(api.put(alias, json={"model": model["id"], "costs": costs, "note": "With costs"}))
    api.predict({"id": "watched"}, [row | {"order": f"A-{at}"} for at, row in enumerate(ROWS)])
    outcomes = [{"key": "A-0", "actual": "yes"}, {"key": "A-1", "actual": "no"}]
    assert answer(api.post(f"{alias}/outcomes", json={"outcomes": outcomes}))["matched"] == 2
    answer(api.post("/v1/projects", json={"name": "shop", "max_bytes": 10**9}), 201)
    answer(api.post("/v1/keys", json={"name": "till", "scope": "read", "project": "shop"}), 201)
    views = ("", "/versions", "/monitor?period=month")
    return [
        *(alias + view for view in views),
        "/v1/projects/shop",
        f"/v1/audit?subject={model['id']}",
    ]


def start(database, **settings):
    server = Server(database, env={}, admin_key=KEY, **settings)
    server.api.headers["Authorization"] = f"Bearer {KEY}"
    return server


def write_json(path, value, indent=None):
    path.write_text(json.dumps(value, indent=indent, ensure_ascii=False) + "\n", encoding="utf-8")


def freeze(folder, database):
    folder.mkdir(parents=True)
    server = start(database)
    try:
        dataset = server.api.upload("".join(LOANS.read_text().splitlines(keepends=True)[:81]))
        expected = {"predictions": record_exports(server.api, dataset, folder / "exports")}
        expected["answers"] = record_resources(server.api, dataset)
        write_json(folder / "openapi.json", server.api.read("/openapi.json"))
        server.stop()
        server = start(database, workers=0)
        expected["queued"] = server.api.queue(dataset)["id"]
    finally:
        server.stop()
    back_up(Store(database).database, folder / "database.sqlite")
    write_json(folder / "expected.json", expected)
    write_json(folder / "surface.json", surface())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        freeze(RELEASES / sys.argv[1], f"sqlite:///{scratch}/pukeko.db")
