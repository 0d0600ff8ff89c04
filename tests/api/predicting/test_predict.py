import csv
import io
import json

import pandas as pd
import pytest

from tests.serving import answer, codes, problem

AS_CSV = {"Accept": "text/csv"}
PLOTS = "soil,depth,pets,bay,sown,ok\n" + "".join(
    f"{soil},{depth + n / 10},{n % 4},{bay},2024-0{month}-1{n},{ok}\n"
    for n in range(10)
    for soil, depth, bay, month, ok in [
        ("clay", 2, "7", 3, "y"),
        ("sand", 2.4, "8", 4, "n"),
        ("clay" if n < 6 else "sand", 2.2, "9B", 3, "y" if n % 2 else "n"),
    ]
)
ROW = {"soil": "clay", "depth": 2.6, "pets": 2, "bay": "8", "sown": "2024-03-25"}


@pytest.fixture(scope="module")
def model(api):
    return api.train(api.upload(PLOTS), "naive_bayes", evaluation=None)


@pytest.fixture(scope="module")
def send(api, model):
    return lambda **request: api.post(f"/v1/models/{model['id']}/predict", **request)


@pytest.fixture(scope="module")
def predict(api, model):
    return lambda *rows, **options: api.predict(model, rows, **options)


def chances(result):
    return [prediction["probabilities"]["y"] for prediction in result["predictions"]]


def csv_rows(response):
    assert response.headers["content-type"].startswith("text/csv"), response.text
    return list(csv.DictReader(io.StringIO(response.text, newline="")))


def test_an_answer_has_a_label_and_probabilities(model, predict):
    result = predict(ROW)
    (prediction,) = result["predictions"]
    probabilities = prediction["probabilities"]
    assert (result["model"], result["warnings"]) == (model["id"], [])
    assert list(prediction) == ["label", "probabilities"] and list(probabilities) == ["n", "y"]
    assert sum(probabilities.values()) == pytest.approx(1)
    assert prediction["label"] == max(probabilities, key=probabilities.get)
    assert predict()["predictions"] == []


@pytest.mark.parametrize(
    "row",
    [
        dict(reversed(ROW.items())) | {"unrelated": [1]},
        {f" {name.upper()}": value for name, value in ROW.items()},
        ROW | {"soil": " Clay ", "depth": "2.6", "bay": 8, "pets": 2.0},
        ROW | {"depth": "2,6", "bay": 8.0, "sown": "25/03/2024"},
    ],
)
def test_other_spellings_of_a_row_score_the_same(predict, row):
    assert predict(row) == predict(ROW)


def test_a_fraction_is_not_truncated(predict):
    assert len(set(chances(predict(*(ROW | {"pets": pets} for pets in (None, 2, 2.9)))))) == 3


def test_true_matches_its_category(api):
    model = api.train(api.upload("member,ok\n" + "TRUE,y\nFALSE,n\n" * 3), evaluation=None)
    result = api.predict(model, [{"member": True}, {"member": False}], strict=True)
    assert [prediction["label"] for prediction in result["predictions"]] == ["y", "n"]


def test_an_unseen_category_counts_as_missing(predict):
    result = predict(*(ROW | {"soil": soil} for soil in ("clay", "peat", "sand")))
    (warning,) = result["warnings"]
    assert (warning["code"], warning["column"], warning["rows"]) == ("unseen_category", "soil", [1])
    assert "'peat'" in warning["message"]
    alone = (predict(ROW | {"soil": soil}) for soil in ("clay", None, "sand"))
    assert chances(result) == [chances(one)[0] for one in alone]


def test_a_misspelt_column_is_named_with_the_one_meant(predict):
    row = {name.replace("depth", "dpeth"): value for name, value in ROW.items()}
    (warning,) = predict(row)["warnings"]
    assert (
        warning["code"] == "absent_column" and "'dpeth' meant to be 'depth'" in warning["message"]
    )


@pytest.mark.parametrize(
    ("row", "strict", "cause"),
    [
        (ROW | {"depth": "deep"}, False, "'depth' holds 'deep' in row 1"),
        (ROW | {"depth": True}, False, "not a number"),
        (ROW | {"depth": "1,250"}, False, "decimals or thousands"),
        (ROW | {"sown": "01/02/2024"}, False, "day and month"),
        (ROW | {"soil": ["clay"]}, False, "a list or an object"),
        ({"colour": "red"}, False, "None of the model's columns is in row 1"),
        ({}, False, "no columns"),
        (ROW | {"soil": "peat"}, True, "'peat'"),
        ({"soil": "clay"}, True, "'depth' is absent from row 1"),
    ],
)
def test_a_bad_row_fails_the_call_or_itself_alone(send, predict, row, strict, cause):
    assert cause in problem(send(json={"rows": [ROW, row], "strict": strict}), 422)
    good, bad = predict(ROW, row, strict=strict, on_error="row")["predictions"]
    assert [good] == predict(ROW)["predictions"]
    assert list(bad) == ["error"] and cause in bad["error"]["detail"]


def test_numbers_beyond_json_count_as_missing(send, predict):
    rows = ",".join(json.dumps(ROW).replace("2.6", odd) for odd in ("NaN", "1e999", "9" * 400))
    result = answer(send(content=f'{{"rows": [{rows}]}}'))
    assert chances(result) == chances(predict(ROW | {"depth": None})) * 3
    assert codes(result) == ["infinite_number"]


def test_keep_echoes_columns_even_beside_an_error(predict):
    rows = ROW | {"ID": 10**20}, ROW | {"id": "007", "depth": "deep"}, ROW
    result = predict(*rows, keep=["id"], on_error="row")
    assert [p["kept"] for p in result["predictions"]] == [
        {"id": 10**20},
        {"id": "007"},
        {"id": None},
    ]


def test_a_threshold_holds_from_its_own_value_up(predict):
    (chance,) = chances(predict(ROW))
    for bar, label in ((chance, "y"), (chance + 1e-9, "n")):
        assert predict(ROW, threshold={"y": bar})["predictions"][0]["label"] == label


def test_costs_pick_the_class_of_least_expected_cost(predict):
    (chance,) = chances(predict(ROW))
    break_even = (1 - chance) / chance
    for miss, label in ((1.01 * break_even, "y"), (0.99 * break_even, "n")):
        costs = {"y": {"n": miss}, "n": {"y": 1}}
        assert predict(ROW, costs=costs)["predictions"][0]["label"] == label


def test_an_explanation_says_when_a_threshold_overrules_the_model(predict):
    (plain,) = predict(ROW, explain=True)["predictions"]
    other = {"y": "n", "n": "y"}[plain["label"]]
    (moved,) = predict(ROW, explain=True, threshold={other: 0})["predictions"]
    ending = f" The threshold changes the answer to {other}."
    text = moved["explanation"]["text"]
    assert text.startswith(f"{moved['label']} has a probability") and text.endswith(ending)
    assert moved["explanation"]["label"] == moved["label"] != plain["explanation"]["label"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"threshold": {"y": 0.3}, "costs": {"y": {"n": 1}, "n": {"y": 1}}}, "only one"),
        ({"costs": {"y": {"n": 5}}}, "predicting 'y' when the class is 'n'"),
        ({"threshold": {"sure": 0.3}}, "no class 'sure'"),
        ({"threshold": {"y": 0.3, "Y": 0.4}}, "both name the class 'y'"),
        ({"threshold": {"y": 30}}, "threshold"),
        ({"keep": ["id"]}, "'id'"),
        ({"explian": True}, "explian"),
        ({"rows": ROW}, "rows"),
        ({"rows": [[1, 2]]}, "rows"),
    ],
)
def test_a_bad_request_is_refused(send, body, cause):
    assert cause in problem(send(json={"rows": [ROW]} | body), 422)


@pytest.mark.parametrize("label", ["text/plain", "application/x-www-form-urlencoded", ""])
def test_a_request_is_known_whatever_it_is_labelled(send, label):
    body = json.dumps({"rows": [ROW], "explain": True})
    result = answer(send(content=body, headers={"Content-Type": label}))
    assert "explanation" in result["predictions"][0]


def test_options_for_files_are_not_ignored_beside_a_request(send):
    assert "'missing'" in problem(send(json={"rows": [ROW]}, params={"missing": "-999"}), 422)


def saved(frame, writer, **options):
    getattr(frame, writer)(file := io.BytesIO(), **options)
    return file.getvalue()


def test_a_row_scores_the_same_by_every_road(api, model, send, predict):
    """Typed afresh, `bay` would be numbers here and `soil` would have one value."""
    rows = [ROW | {"soil": None}, ROW | {"bay": "7", "depth": None}]
    expected = [chances(predict(row))[0] for row in rows]
    frame = pd.DataFrame(rows)
    files = [
        saved(frame, "to_csv", index=False),
        saved(frame, "to_csv", sep=";", decimal=",", encoding="utf-16"),
        saved(frame, "to_csv", index=False, compression="gzip"),
        saved(frame, "to_json", orient="records"),
        saved(frame, "to_json", orient="records", lines=True),
        saved(frame.astype({"bay": int, "sown": "datetime64[ms]"}), "to_excel", index=False),
        saved(frame.astype({"bay": int}), "to_parquet"),
    ]
    dataset = api.upload(files[0])
    files.append(api.get(f"/v1/datasets/{dataset['id']}/export?format=arff").content)
    for file in files:
        assert chances(answer(send(content=file))) == expected
    assert chances(answer(send(files={"file": files[0]}))) == expected
    assert chances(predict(*rows)) == expected
    assert chances(predict(*rows * 3000)) == expected * 3000
    in_csv = csv_rows(send(content=files[0], headers=AS_CSV))
    scored = api.finish(f"/v1/models/{model['id']}/score", {"dataset": dataset["id"]})
    for lines in (in_csv, api.read(f"/v1/datasets/{scored['id']}/rows")["items"]):
        assert [float(line["probability_y"]) for line in lines] == expected


FILE = "id,label,soil,depth\n007,=1+1,clay,2.5\n-8,,peat,2.5\n9,x,sand,deep\n"


def test_a_fault_in_a_file_is_named_by_its_line(send):
    assert "'depth' holds 'deep' in line 4" in problem(send(content=FILE), 422)
    assert "'soil'" in problem(send(content="clay,2.5\nsand,3\n"), 422)


def test_a_csv_answer_has_kept_columns_errors_and_warnings(send):
    query = {"keep": ["id", "label"], "on_error": "row", "explain": True, "threshold": '{"y": 0}'}
    response = send(content=FILE, params=query, headers=AS_CSV)
    first, second, third = csv_rows(response)
    assert list(first) == [
        *("id", "label", "predicted_label", "probability_n", "probability_y"),
        *("explanation", "error"),
    ]
    assert (first["id"], first["label"], second["id"]) == ("007", "'=1+1", "-8")
    assert (first["predicted_label"], first["error"]) == ("y", "") and first["explanation"]
    assert [name for name, cell in third.items() if cell] == ["id", "label", "error"]
    told = {warning["code"] for warning in json.loads(response.headers["pukeko-warnings"])}
    assert told == {"absent_column", "unseen_category"}


def test_a_guess_about_a_file_is_told_or_under_strict_refused(send, predict):
    file = "soil,depth,pets,bay,sown\nclay,2.6,2,8,04/03/2024\n"
    assert codes(answer(send(content=file))) == ["ambiguous_date"]
    assert "day_first" in problem(send(content=file, params={"strict": True}), 422)
    settled = answer(send(content=file, params={"strict": True, "day_first": True}))
    assert settled == predict(ROW | {"sown": "2024-03-04"})


@pytest.mark.parametrize("file", ["soil,pets\n\nclay,1\n", "soil,pets\nclay,1\n\nsand,2\n"])
def test_answers_that_do_not_line_up_with_the_file_get_a_warning(send, file):
    assert "uneven_lines" in codes(answer(send(content=file)))


def test_regression_gives_a_value(api):
    line = api.upload("x,y\n" + "".join(f"{x / 2},{x + 0.5}\n" for x in range(9)))
    model = api.train(line, "linear_regression", evaluation=None)
    assert api.predict(model, [{"x": 10}])["predictions"] == [{"value": pytest.approx(20.5)}]
    route = f"/v1/models/{model['id']}/predict"
    (row,) = csv_rows(api.post(route, json={"rows": [{"x": -10}]}, headers=AS_CSV))
    assert float(row["value"]) == pytest.approx(-19.5)
    assert "number" in problem(api.post(route, json={"rows": [], "threshold": {"y": 1}}), 422)


@pytest.mark.parametrize(
    "body",
    [
        {"rows": [ROW]},
        {"rows": [{"depth": 1e9, "soil": "peat"}], "keep": ["soil"], "explain": True},
        {"rows": [{"depth": 2}] * 20_000},
        {"rows": [{"depth": "deep"}], "strict": True},
        {"rows": 1},
        [ROW],
    ],
    ids=["plain", "explained", "long", "refused", "invalid", "file"],
)
def test_the_shortcut_answers_as_the_route_does(send, body):
    direct = send(json=body)
    routed = send(json=body, params={"on_error": "fail"})
    assert (direct.status_code, direct.content) == (routed.status_code, routed.content)
    assert direct.headers.keys() == routed.headers.keys()
    assert direct.headers["content-type"] == routed.headers["content-type"]
