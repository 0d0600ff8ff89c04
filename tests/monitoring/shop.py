"""A made-up shop's customers, and short ways to put a model of them in production."""

import uuid

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.serving import answer

COSTS = {"yes": {"no": 5}, "no": {"yes": 1}}
WORDS = np.array(["late", "fine", "broken", "quick", "box", "price", "again", "good", "slow"])


def customers(rows, seed=1, effect=1.0):
    """effect: how churn follows the columns. At -1 it does the opposite."""
    rng = np.random.default_rng(seed)
    charges, plan = rng.normal(60, 15, rows).round(2), rng.choice(["basic", "plus", "pro"], rows)
    calls = rng.poisson(2, rows)
    risk = expit(effect * ((charges - 60) / 10 + 0.5 * (calls - 2) + (plan == "basic") - 0.3) - 0.8)
    return pd.DataFrame(
        {
            "order": [f"A-{seed}-{number}" for number in range(rows)],
            "joined": (
                pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=rows), "D")
            ).astype(str),
            "plan": plan,
            "charges": charges,
            "calls": calls,
            "remark": [" ".join(rng.choice(WORDS, rng.integers(5, 12))) for _ in range(rows)],
            "churn": np.where(rng.random(rows) < risk, "yes", "no"),
        }
    )


def rows_of(frame):
    return frame.drop(columns="churn").to_dict("records")


def outcomes_by_key(frame):
    return [
        {"key": key, "actual": actual} for key, actual in zip(frame.order, frame.churn, strict=True)
    ]


def upload(api, frame):
    return api.upload(frame.to_csv(index=False))


class Live:
    """An alias with a name of its own."""

    def __init__(self, api, model, **settings):
        self.api, self.name = api, f"live-{uuid.uuid4().hex[:8]}"
        self.route = f"/v1/aliases/{self.name}"
        self.first = self.move(model, **settings)

    def move(self, model, **settings):
        return answer(self.api.put(self.route, json={"model": model["id"], **settings}))

    def predict(self, frame, **options):
        return self.api.predict({"id": self.name}, rows_of(frame), **options)

    def tell(self, outcomes):
        return answer(self.api.post(f"{self.route}/outcomes", json={"outcomes": outcomes}))

    def report(self, **query):
        return self.api.read(f"{self.route}/monitor", **query)

    def dataset(self, **options):
        made = self.api.finish(f"{self.route}/dataset", options)
        assert made["status"] == "succeeded", made["error"]
        return made

    def logged(self, **options):
        return self.api.read(f"/v1/datasets/{self.dataset(**options)['id']}/rows", limit=1000)[
            "items"
        ]

    def erase(self, **query):
        return answer(self.api.delete(f"{self.route}/log", params=query))["erased"]


def drifted(report):
    return [column["name"] for column in report["columns"] if column["drifted"]]
