"""One random table, spelt as several countries do, gets the same answers by every road."""

import csv
import io
import random
from datetime import date, timedelta
from typing import NamedTuple

import joblib
import pandas as pd
import pytest

from pukeko.client import Client
from tests.serving import answer, codes

FEATURES = ("amount", "share", "day", "member", "plan")
ROWS, ROWS_ALONE = 60, 5
LEARNER = {"algorithm": "calibrated", "base": {"algorithm": "logistic"}}


class Locale(NamedTuple):
    delimiter: str
    decimal: str
    thousands: str
    day: str
    yes_no: tuple[str, str]
    missing: str

    def spell(self, row):
        marks = str.maketrans({".": self.decimal, ",": self.thousands})
        amount = row["amount"] and f"{row['amount']:,}".removesuffix(".0").translate(marks)
        return row | {
            "amount": amount or self.missing,
            "share": f"{row['share']:.1%}".translate(marks),
            "day": date.fromisoformat(row["day"]).strftime(self.day),
            "member": self.yes_no[not row["member"]],
        }

    def file(self, rows):
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), delimiter=self.delimiter)
        writer.writeheader()
        writer.writerows(map(self.spell, rows))
        return text.getvalue()


LOCALES = {
    "US": Locale(",", ".", ",", "%m/%d/%Y", ("TRUE", "FALSE"), "NA"),
    "UK": Locale(",", ".", ",", "%d/%m/%y", ("1", "0"), "-"),
    "Germany": Locale(";", ",", ".", "%d.%m.%Y", ("WAHR", "FALSCH"), "k.A."),
    "Brazil": Locale("\t", ",", ".", "%d/%m/%Y", ("true", "false"), ""),
    "France": Locale(";", ",", "\u202f", "%d-%m-%Y", ("VRAI", "FAUX"), "#DIV/0!"),
}


def random_table(seed):
    """The first rows can each be read two ways; the others show how the table is written."""
    rng, rows = random.Random(seed), []
    for number in range(ROWS):
        is_ambiguous = number < ROWS_ALONE - 1
        day = date(2024, rng.randint(1, 6), 7 + number % 6) + timedelta(14 * (not is_ambiguous))
        amount = rng.randint(1000, 9999) + (0 if is_ambiguous else rng.choice([0, 0.5, -999.75]))
        row = {
            "amount": None if number % 20 == ROWS_ALONE - 1 else amount,
            "share": rng.randint(1, 999) / 1000,
            "day": day.isoformat(),
            "member": rng.random() < 0.5,
            "plan": rng.choice(["410.1", "410.10", "V45"] if number > 9 else ["410.1", "410.10"]),
        }
        score = amount / 5000 + day.month / 3 + row["share"] + row["member"] + rng.gauss(0, 0.5)
        rows.append(row | {"late": "yes" if score + (row["plan"] == "410.1") > 3.6 else "no"})
    return rows


def chances(result):
    return [prediction["probabilities"]["yes"] for prediction in result["predictions"]]


class Roads:
    """Each method gives the chances of "yes" for some rows, spelt as in one locale."""

    def __init__(self, server, model, locale):
        self.api, self.model, self.locale = server.api, model, locale
        self.route = f"/v1/models/{model['id']}"
        self.client = Client(server.url)
        export = self.api.get(f"{self.route}/export", params={"format": "joblib"})
        self.estimator = joblib.load(io.BytesIO(export.content))

    def spelt(self, rows):
        return [self.locale.spell(row) for row in rows]

    def stored(self, rows):
        return self.api.upload(self.locale.file(rows))["id"]

    def json_values(self, rows):
        return chances(self.api.predict(self.model, rows, strict=True))

    def json_text(self, rows):
        return chances(self.api.predict(self.model, self.spelt(rows), strict=True))

    def file(self, rows):
        sent = {"content": self.locale.file(rows), "params": {"strict": True}}
        return chances(answer(self.api.post(f"{self.route}/predict", **sent)))

    def tensors(self, rows):
        columns = pd.DataFrame(self.spelt(rows)).to_dict("list")
        inputs = [
            {"name": name, "datatype": "BYTES", "shape": [len(rows)], "data": columns[name]}
            for name in FEATURES
        ]
        reply = self.api.post(f"/v2/models/{self.model['id']}/infer", json={"inputs": inputs})
        return answer(reply)["outputs"][1]["data"][1::2]

    def score(self, rows):
        scored = self.api.finish(f"{self.route}/score", {"dataset": self.stored(rows)})
        items = self.api.read(f"/v1/datasets/{scored['id']}/rows")["items"]
        return [item["probability_yes"] for item in items]

    def test_set(self, rows):
        tested = self.api.finish(f"{self.route}/evaluate", {"dataset": self.stored(rows)})
        items = self.api.read(f"/v1/evaluations/{tested['id']}/predictions")["items"]
        return [item["probabilities"]["yes"] for item in sorted(items, key=lambda i: i["row"])]

    def rows_as_read(self, rows):
        page = self.api.read(f"/v1/datasets/{self.stored(rows)}/rows", model=self.model["id"])
        return self.json_values(page["items"])

    def client_dataset(self, rows):
        dataset = self.client.datasets.get(self.stored(rows))
        return self.client.predict(self.model["id"], dataset)["probability_yes"].tolist()

    def client_frame(self, rows):
        frame = pd.DataFrame(self.spelt(rows))
        return self.client.predict(self.model["id"], frame)["probability_yes"].tolist()

    def scikit_learn(self, rows):
        return self.estimator.predict_proba(pd.DataFrame(self.spelt(rows)))[:, 1].tolist()

    ALL = (
        *(json_values, json_text, file, tensors, score, test_set, rows_as_read),
        *(client_dataset, client_frame, scikit_learn),
    )


def reference(api, rows, locale):
    """From a table with nothing to read: JSON's own numbers, and dates in ISO 8601."""
    boolean = int if locale.yes_no == ("1", "0") else bool
    plain = [row | {"member": boolean(row["member"])} for row in rows]
    model = api.train(api.upload(pd.DataFrame(plain).to_json(orient="records")), "logistic")
    return chances(api.predict(model, plain))


@pytest.mark.parametrize(("seed", "name"), list(enumerate(LOCALES)))
def test_every_road_gives_the_same_probabilities(shared_server, seed, name):
    api, rows, locale = shared_server.api, random_table(seed), LOCALES[name]
    dataset = api.upload(locale.file(rows))
    plain = api.train(dataset, "logistic", evaluation=None)
    assert chances(api.predict(plain, rows)) == pytest.approx(reference(api, rows, locale))

    trained = api.train(dataset, LEARNER, evaluation=None)
    expected = chances(api.predict(trained, rows))
    assert len(set(expected)) == ROWS
    export = api.get(f"/v1/models/{trained['id']}/export").content
    roads = Roads(shared_server, answer(api.post("/v1/models/import", content=export), 201), locale)
    for road in Roads.ALL:
        assert road(roads, rows) == pytest.approx(expected), road.__name__
        for number in (seed % (ROWS_ALONE - 1), ROWS_ALONE - 1):
            assert road(roads, [rows[number]]) == pytest.approx([expected[number]]), road.__name__

    for other in LOCALES.values():
        result = answer(api.post(f"{roads.route}/predict", content=other.file(rows)))
        assert chances(result) == pytest.approx(expected), other
        assert set(codes(result)) <= {"other_convention", "stray_words"}


def test_a_csv_export_is_read_right_by_the_model_of_its_dataset(api):
    dataset = api.upload("x;size\n" + "1,125;small\n1.125;large\n0,5;small\n" * 6)
    model = api.train(dataset, evaluation=None)
    header, first = api.get(f"/v1/datasets/{dataset['id']}/export").text.splitlines()[:2]
    result = answer(api.post(f"/v1/models/{model['id']}/predict", content=f"{header}\n{first}\n"))
    assert result["predictions"][0]["label"] == "small"


def test_numbers_among_words_in_a_frame_are_not_read_as_text(shared_server):
    api = shared_server.api
    model = api.train(api.upload("x;size\n" + "1,125;small\n1.125;large\n0,5;small\n" * 6))
    roads = Roads(shared_server, model, LOCALES["Germany"])
    for cells, labels in [([1.125, "1.125"], ["small", "large"]), ([1.125, None], ["small"])]:
        frame = pd.DataFrame({"x": pd.Series(cells, dtype=object)})
        assert roads.client.predict(model["id"], frame)["label"].tolist()[: len(labels)] == labels
        assert roads.estimator.predict(frame).tolist()[: len(labels)] == labels
