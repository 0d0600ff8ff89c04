"""A model remembers how its table was read, and a dataset remembers its text."""

import csv
import io

import pytest

from tests.serving import answer, codes, problem

DAYS = "day,half\n" + "".join(
    f"{day}/{month:02}/2024,{'first' if month < 7 else 'second'}\n"
    for month in range(1, 13)
    for day in (10, 11, 25)
)
AMOUNTS = "amount;size\n" + "1.250;high\n12.400,50;high\n900;low\n35,5;low\n" * 6
AGES = "age,group\n" + "20,young\n" * 12 + "80,old\n" * 6
CODES = "code,kind\n" + "410.1,a\n410.10,b\nV45.8,c\n" * 8


def trained(api, text, **query):
    return api.train(api.upload(text, **query), evaluation=None)


def send(api, model, rows, **options):
    route = f"/v1/models/{model['id']}/predict"
    if isinstance(rows, str):
        return api.post(route, files={"file": ("rows", rows)}, params=options)
    return api.post(route, json={"rows": rows, **options})


def labels(api, model, rows, **options):
    return [own["label"] for own in answer(send(api, model, rows, **options))["predictions"]]


def retrained(api, model, dataset, **options):
    body = {"from_model": model["id"], "dataset": dataset["id"], **options}
    return api.finish("/v1/models", body)


def scored(api, model, text, **options):
    made = api.finish(
        f"/v1/models/{model['id']}/score", {"dataset": api.upload(text)["id"]} | options
    )
    assert made["status"] == "succeeded", made["error"]
    return made


def exported(api, dataset, **query):
    text = api.get(f"/v1/datasets/{dataset['id']}/export", params=query).text
    return list(csv.reader(io.StringIO(text)))[1:]


def rows_of(api, dataset, **query):
    return api.read(f"/v1/datasets/{dataset['id']}/rows", **query)["items"]


def retyped(api, dataset, **body):
    return answer(api.post(f"/v1/datasets/{dataset['id']}/retype", json=body), 201)


@pytest.fixture(scope="module")
def days(api):
    return trained(api, DAYS)


@pytest.fixture(scope="module")
def amounts(api):
    return trained(api, AMOUNTS)


@pytest.fixture(scope="module")
def ages(api):
    return trained(api, AGES + "999,young\n" * 4, missing="999")


def test_a_model_shows_its_readings(days, amounts, ages):
    assert days["features"][0]["reading"]["day_first"] is True
    assert amounts["features"][0]["reading"]["decimal"] == ","
    assert ages["features"][0]["reading"]["missing"] == ["999"]


def test_text_goes_by_the_reading_and_a_number_does_not(api, amounts):
    rows = [{"amount": "1.250"}, {"amount": 1.25}, {"amount": "1.25"}]
    assert [labels(api, amounts, [row]) for row in rows] == [["high"], ["low"], ["low"]]
    assert labels(api, amounts, '[{"amount": 1.125}, {"amount": "1.125"}]') == ["low", "high"]


def test_words_for_missing_travel(api, ages):
    rows = [{"age": 999}, {"age": "999.0"}, {"age": 998}]
    assert labels(api, ages, rows) == ["young", "young", "old"]
    assert labels(api, ages, "age\n999\n998\n777\n", missing=777) == ["young", "old", "young"]


def test_a_file_written_the_other_way_is_read_wholly_so(api, days):
    result = answer(send(api, days, "day\n02/25/2024\n02/11/2024\n"))
    assert [own["label"] for own in result["predictions"]] == ["first", "first"]
    assert codes(result) == ["other_convention"]
    refusal = problem(send(api, days, "day\n02/25/2024\n02/11/2024\n", strict=True), 422)
    assert "day_first" in refusal
    assert labels(api, days, "day\n02/11/2024\n", day_first=False, strict=True) == ["first"]


@pytest.mark.parametrize(
    "rows", ["day\n02/25/2024\n25/02/2024\n02/11/2024\n", [{"day": "2/25/24"}, {"day": "2/11/24"}]]
)
def test_rows_written_both_ways_are_told_or_refused(api, days, rows):
    assert codes(answer(send(api, days, rows))) == ["mixed_conventions"]
    assert "two ways" in problem(send(api, days, rows, strict=True), 422)


def test_a_test_set_and_a_comparison_go_by_each_models_reading(api):
    by_code, by_chance = trained(api, CODES), api.train(api.upload(CODES), "zero_r")
    test = api.upload("code,kind\n" + "410.1,a\n410.10,b\n" * 5)
    body = {"models": [by_code["id"], by_chance["id"]], "dataset": test["id"]}
    ranked = answer(api.post("/v1/compare", json=body))["ranking"]
    assert [entry["score"] for entry in ranked] == [1, 0.5]


def test_what_was_said_or_proved_at_upload_outweighs_the_model(api, days):
    said = api.upload("day,half\n02/11/2024,first\n", day_first=False)
    whole = api.upload("day,half\n02/25/2024,first\n" + "02/11/2024,first\n" * 9)
    parts = answer(api.post(f"/v1/datasets/{whole['id']}/split", json={"test": 0.5}), 201)
    for dataset in (said, *parts.values()):
        tested = api.finish(f"/v1/models/{days['id']}/evaluate", {"dataset": dataset["id"]})
        assert tested["metrics"]["accuracy"] == 1


def test_a_numeric_target_is_read_as_in_training(api):
    lines = "".join(f"{x};{x}.000\n" for x in range(1, 30)) + "0;0,0\n"
    model = api.train(api.upload("x;price\n" + lines), "linear_regression", features=["x"])
    test = api.upload("x,price\n2,2.000\n3,3.000\n")
    tested = api.finish(f"/v1/models/{model['id']}/evaluate", {"dataset": test["id"]})
    assert tested["metrics"]["rmse"] < 1


def test_retraining_reads_as_the_first_training_did(api, ages):
    child = retrained(api, ages, api.upload(AGES + "999,young\n" * 4))
    assert labels(api, child, [{"age": 85}, {"age": 999}]) == ["old", "young"]
    grandchild = retrained(api, child, api.upload(AGES))
    assert grandchild["features"][0]["reading"]["missing"] == ["999"]
    again = api.finish(
        f"/v1/models/{child['id']}/evaluate", {"protocol": {"method": "training_set"}}
    )
    assert again["metrics"]["accuracy"] == 1


def test_retraining_keeps_types_and_spellings(api):
    child = retrained(
        api, trained(api, CODES), api.upload("code,kind\n" + "410.1,a\n410.10,d\n" * 9)
    )
    assert (child["features"][0]["values"], child["classes"]) == (["410.1", "410.10"], ["a", "d"])


def test_retraining_keeps_as_codes_the_numbers_that_were_made_so(api):
    text = "code,kind\n" + "1.250,a\n2.5,b\n" * 9
    child = retrained(api, trained(api, text, nominal="code"), api.upload(text))
    assert child["features"][0].get("values") == ["1.250", "2.5"]


def test_retraining_names_a_cell_that_the_model_cannot_read(api, ages):
    body = {"from_model": ages["id"], "dataset": api.upload(AGES + "20s,young\n")["id"]}
    assert "'20s' in line 20" in problem(api.post("/v1/models", json=body), 422)
    child = retrained(api, ages, api.upload("age,group\n" + "teen,young\naged,old\n" * 9))
    assert child["features"][0]["type"] == "nominal" and "type_changed" in codes(child)


@pytest.mark.parametrize(("cell", "kind"), [("{},5", "numeric"), ("2024-03-{:02}", "date")])
def test_retraining_on_what_was_binned_keeps_its_type(api, cell, kind):
    lines = "".join(f"{cell.format(n)};{'ab'[n > 15]}\n" for n in range(1, 31))
    raw = api.upload("x;y\n" + lines)
    binned = answer(api.post(f"/v1/datasets/{raw['id']}/discretize", json={"columns": ["x"]}), 201)
    child = retrained(api, api.train(binned, evaluation=None), raw)
    assert child["features"][0]["type"] == kind and "type_changed" in codes(child)
    assert labels(api, child, [{"x": cell.format(n)} for n in (3, 31)]) == ["a", "b"]


def test_retraining_matches_names_in_any_case(api):
    rows = "".join(
        f"{age},1,{n % 2},{label}\n"
        for n in range(6)
        for age, label in ((20, "young"), (80, "old"))
    )
    folds = {"method": "given_folds", "column": "fold"}
    first = api.upload("age,heft,fold,group\n" + rows, missing="999")
    model = api.train(first, weight="heft", evaluation=folds)
    child = retrained(api, model, api.upload("Age,HEFT,Fold,Group\n" + rows + "999,1,0,young\n"))
    (feature,) = child["features"]
    assert (feature["name"], child["weight"], child["target"]) == ("Age", "HEFT", "Group")
    assert feature["reading"]["missing"] == ["999"]
    assert labels(api, child, [{"age": 85}]) == ["old"]


def test_retraining_keeps_new_codes_as_codes(api):
    child = retrained(api, trained(api, CODES), api.upload("code,kind\n" + "7.1,a\n7.10,b\n" * 9))
    assert child["features"][0]["values"] == ["7.1", "7.10"]


@pytest.mark.parametrize("unlabelled", ["", "5,seen,\n"])
def test_a_column_that_was_empty_in_training_is_ignored_later(api, unlabelled):
    model = trained(api, "x,note,y\n" + "1,,a\n9,,b\n" * 10 + unlabelled)
    assert [own["name"] for own in model["features"]] == ["x"] and "empty_column" in codes(model)
    assert labels(api, model, [{"x": 1, "note": "hello"}]) == ["a"]


def test_scoring_returns_cells_as_they_were_written(api, amounts):
    lines = [
        ["1.10", "+44123", "aB3x", "Male", "25.03.2024", "7", "1.250"],
        ["1.1", "0044", "Ab3X", "male", "1.4.2024", "NA", "-35,50"],
    ]
    text = "id;phone;code;sex;seen;visits;amount\n" + "".join(f"{';'.join(c)}\n" for c in lines)
    made = scored(api, amounts, text)
    assert [line[:8] for line in exported(api, made)] == [[*lines[0], "high"], [*lines[1], "low"]]
    first, second = (list(row.values())[:7] for row in rows_of(api, made))
    assert (first, second) == ([*lines[0][:5], 7, 1250], [*lines[1][:5], None, -35.5])


def test_a_scored_dataset_can_be_judged(api):
    text = "x,ok\n" + "1,0.0\n9,1.0\n" * 10
    made = scored(api, trained(api, text), text)
    body = {"actual": "ok", "predicted": "label", "probabilities": {"1": "probability_1"}}
    judged = api.finish("/v1/evaluations", body | {"dataset": made["id"], "positive": True})
    assert (judged["metrics"]["auc"], judged["positive"]) == (1, "1.0")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("id,age\n1,20\n,\n3,80\n", ["1", "", "3"]),
        ("id,age\n,\n2,20\n3,80\n,\n", ["", "2", "3", ""]),
        ("id,age\nShell,20\nBP,80\nTotal,30\n", ["Shell", "BP", "Total"]),
        ("id,age\nShell,20\nBP,80\nEni,5\nTotal,105\n", ["Shell", "BP", "Eni", "Total"]),
    ],
)
def test_every_record_gets_an_answer_in_its_place(api, ages, text, ids):
    kept = [
        own["kept"]["id"] or "" for own in answer(send(api, ages, text, keep="id"))["predictions"]
    ]
    lines = exported(api, scored(api, ages, text))
    assert kept == [line[0] for line in lines] == ids
    assert [line[2] for line in lines] == labels(api, ages, text)


def test_one_cell_has_one_place_in_every_message(api, ages):
    text = "Visitors\n\nage,n\n20,a\n30,b\n40,c\n50,d\n5x,e\n"
    dataset = api.upload(text)
    messages = [
        dataset["warnings"][-1]["message"],
        problem(send(api, ages, text), 422),
        problem(api.post(f"/v1/models/{ages['id']}/score", json={"dataset": dataset["id"]}), 422),
    ]
    assert all("'5x' in line 8 (row 4, counted from 0)" in message for message in messages)


def test_booleans_match_in_any_spelling(api):
    for yes, no in [("True", "False"), ("1", "0"), ("yes", "no")]:
        model = trained(api, "member,ok\n" + f"{yes},p\n{no},q\n" * 10)
        rows = [{"member": value} for value in (1, 0, True, False, "TRUE", "false", "1", "0.0")]
        assert labels(api, model, rows, strict=True) == ["p", "q"] * 4


def test_options_name_a_class_as_rows_do(api):
    numbers = api.train(api.upload("x,ok\n" + "1,0.0\n9,1.0\n" * 10), positive="0.0")
    costs = {"0.0": {"true": 1}, "1.0": {"0": 5}}
    assert numbers["positive"] == "0" and labels(api, numbers, [{"x": 1}], costs=costs) == ["0"]
    words = trained(api, "x,ok\n" + "1,True\n9,False\n" * 10)
    assert labels(api, words, [{"x": 9}], threshold={"true": 0}) == ["True"]
    roc = api.read(f"/v1/evaluations/{numbers['evaluation']}/roc", positive="1.0")
    assert roc["positive"] == "1"


def test_retyping_starts_from_the_text(api):
    dataset = api.upload("version,kind\n" + "1.1,a\n1.10,b\n1.2,c\n1.20,d\n" * 5)
    part = answer(api.post(f"/v1/datasets/{dataset['id']}/split", json={}), 201)["train"]
    for source in (dataset, part):
        (column, _) = retyped(api, source, types={"version": "nominal"})["columns"]
        assert column["values"] == ["1.1", "1.10", "1.2", "1.20"]


def test_retyping_takes_reading_options_and_keeps_the_earlier_ones(api):
    text = (
        "a,b,day,size\n1.250,1.250,01/02/2024,S\n999,2.500,03/04/2024,L\n-1,3.000,05/06/2024,-1\n"
    )
    dataset = api.upload(text, missing="999", nominal="b")
    one = retyped(
        api, dataset, readings={"a": {"decimal": "comma"}}, ordinal={"size": ["S", "L", -1]}
    )
    assert rows_of(api, one)[:2] == [
        {"a": 1250, "b": "1.250", "day": "2024-01-02", "size": "S"},
        {"a": None, "b": "2.500", "day": "2024-03-04", "size": "L"},
    ]
    every = retyped(api, one, day_first=True, missing=[-1])
    assert [list(row.values()) for row in rows_of(api, every)[1:]] == [
        [999, "2.500", "2024-04-03", "L"],
        [None, "3.000", "2024-06-05", None],
    ]
    assert (every["columns"][3]["values"], every["columns"][3]["ordered"]) == (["S", "L"], True)
    assert exported(api, every, as_written=True) == [line.split(",") for line in text.split()[1:]]


def test_retyping_remembers_the_decimal_mark_that_other_columns_proved(api):
    dataset = api.upload("a\tb\n1.250\t0,5\n2.125\t1,5\n", nominal="a")
    assert [row["a"] for row in rows_of(api, retyped(api, dataset, types={"a": "numeric"}))] == [
        1250,
        2125,
    ]


def test_rows_as_a_model_reads_them(api):
    model = trained(api, "soil;x;ok\n" + "clay;1,5;y\nsand;2.000;n\n" * 5)
    dataset = api.upload("X,other,soil\n1.500,a,CLAY\ndeep,b,Peat\n")
    assert rows_of(api, dataset, model=model["id"]) == [
        {"soil": "clay", "x": 1500},
        {"soil": "Peat", "x": "deep"},
    ]
    assert rows_of(api, dataset, as_written=True, after=1) == [
        {"X": "deep", "other": "b", "soil": "Peat"}
    ]
