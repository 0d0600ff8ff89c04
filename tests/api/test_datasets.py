import gzip
import io

import pandas as pd
import pytest

from tests.serving import LOANS, answer, codes, problem

SIZES = "size,bay,n\nlarge,7,1\nsmall,8,?\nmedium,7,3\nsmall,9,4\n"


def rows(api, dataset, **query):
    return api.read(f"/v1/datasets/{dataset['id']}/rows", **{"limit": 1000} | query)["items"]


def derive(api, dataset, route, **body):
    return api.post(f"/v1/datasets/{dataset['id']}/{route}", json=body)


def test_a_dataset_describes_its_columns_as_pandas_does(loans):
    frame = pd.read_csv(LOANS)
    assert (loans["name"], loans["rows"]) == ("loans.csv", len(frame))
    assert [column["name"] for column in loans["columns"]] == list(frame)
    for column in loans["columns"]:
        cells = frame[column["name"]]
        assert column["missing"] == cells.isna().sum()
        if column["type"] == "numeric":
            facts = [column[fact] for fact in ("min", "max", "mean", "sd")]
            assert facts == pytest.approx(cells.agg(["min", "max", "mean", "std"]).tolist())
            assert sum(column["histogram"]["counts"]) == cells.count()
        else:
            counts = dict(zip(column["values"], column["counts"], strict=True))
            assert counts == cells.value_counts().to_dict()


@pytest.mark.parametrize(
    "content",
    [LOANS.read_bytes(), gzip.compress(LOANS.read_bytes()), LOANS.read_bytes().splitlines(True)],
    ids=["plain", "gzipped", "in chunks"],
)
def test_the_body_may_be_the_file(api, loans, content):
    response = api.post("/v1/datasets", content=content, params={"name": "raw"})
    dataset = answer(response, 201)
    assert (dataset["name"], dataset["columns"]) == ("raw", loans["columns"])
    assert api.read(response.headers["location"]) == dataset


def test_the_query_overrides_guesses(api):
    text = "a;b;c;d\n1.500;7;01/02/2024;NA\n2.250;8;03/04/2024;EU\n"
    assert set(codes(api.upload(text))) == {"ambiguous_number", "ambiguous_date", "na_category"}
    dataset = api.upload(text, decimal="comma", nominal=["b"], day_first=False, missing="NA")
    assert rows(api, dataset)[0] == {"a": 1500, "b": "7", "c": "2024-01-02", "d": None}
    assert (dataset["warnings"], dataset["read_as"]["decimal"]) == ([], ",")


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"content": "a,b\n1,2\n3\n"}, "line 3"),
        ({"content": ""}, "empty"),
        ({"content": SIZES, "params": {"delimeter": ";"}}, "delimeter"),
        ({"content": SIZES, "params": {"encoding": "klingon"}}, "klingon"),
        ({"content": SIZES, "params": {"encoding": "base64"}}, "base64"),
        ({"content": SIZES, "params": {"nominal": "bya"}}, "'bay'"),
        ({"content": SIZES, "params": {"numeric": "size"}}, "'large' in line 2"),
        ({"content": SIZES, "params": {"format": "parquet"}}, "Parquet"),
        ({"content": SIZES, "params": {"format": "xlsx"}}, "workbook"),
        ({"content": SIZES, "params": {"header": 99}}, "line 99"),
        ({"files": {"data": SIZES}}, "'file'"),
        ({"files": {"file": SIZES}, "data": {"name": "x"}}, "query"),
        ({"content": "x", "headers": {"content-type": "multipart/form-data"}}, "boundary"),
        (
            {"content": "x", "headers": {"content-type": "multipart/form-data; boundary=b"}},
            "Invalid",
        ),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(api, request_, cause):
    assert cause in problem(api.post("/v1/datasets", **request_), 422)


def test_an_upload_that_is_sent_again_with_its_key_is_kept_once(api):
    def send(text):
        return api.post("/v1/datasets", content=text, headers={"Idempotency-Key": "sizes once"})

    assert answer(send(SIZES), 201)["id"] == answer(send(SIZES), 201)["id"]
    assert send(SIZES + "small,7,1\n").status_code in (409, 422)


def test_rows_come_in_pages_in_file_order(api):
    route = f"/v1/datasets/{api.upload(SIZES)['id']}/rows"
    first = api.read(route, limit=3)
    last = api.read(route, limit=3, after=first["next"])
    assert first["items"][1] == {"size": "small", "bay": 8, "n": None}
    assert last == {"items": [{"size": "small", "bay": 9, "n": 4}], "next": None}
    assert api.read(route, after=10**17)["items"] == []


@pytest.mark.parametrize("format", ["csv", "arff", "parquet"])
def test_an_export_uploads_as_the_same_dataset(api, loans, format):
    export = api.get(f"/v1/datasets/{loans['id']}/export", params={"format": format})
    assert f'filename="loans.{format}"' in export.headers["content-disposition"]
    assert rows(api, api.upload(export.content)) == rows(api, loans)


def test_pandas_reads_the_csv_export_as_the_original(api, loans):
    export = api.get(f"/v1/datasets/{loans['id']}/export")
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(export.content)), pd.read_csv(LOANS))


def test_retype_makes_a_new_dataset(api):
    source = api.upload(SIZES)
    order = ["small", "medium", "large"]
    made = answer(
        derive(api, source, "retype", types={"bay": "nominal"}, ordinal={"size": order}), 201
    )
    size, bay, _ = made["columns"]
    assert (size["values"], size["counts"], size["ordered"]) == (order, [2, 1, 1], True)
    assert (bay["values"], made["source"]) == (["7", "8", "9"], source["id"])
    back = answer(derive(api, made, "retype", types={"bay": "numeric"}), 201)
    assert rows(api, back) == rows(api, source)


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("retype", {}, "'types'"),
        ("retype", {"types": {"size": "numeric"}}, "'large'"),
        ("retype", {"types": {"sise": "text"}}, "'size'"),
        ("retype", {"ordinal": {"size": ["small", "large"]}}, "leaves out 'medium'"),
        ("split", {"test": 0.01}, "no rows"),
        ("split", {"target": "z"}, "'z'"),
    ],
)
def test_a_bad_derivation_is_refused(api, route, body, cause):
    assert cause in problem(derive(api, api.upload(SIZES), route, **body), 422)


def test_a_split_is_stratified_seeded_and_loses_no_row(api):
    source = api.upload("id,kind\n" + "".join(f"{n},{'ab'[n < 20]}\n" for n in range(100)))

    def ids(seed):
        parts = answer(derive(api, source, "split", test=0.25, seed=seed), 201)
        assert parts["test"]["columns"][1]["counts"] == [20, 5]
        return [[row["id"] for row in rows(api, parts[part])] for part in ("train", "test")]

    train, test = ids(1)
    assert sorted(train + test) == list(range(100)) and test == sorted(test)
    assert ids(1) == [train, test] != ids(2)


def test_a_quote_in_a_files_name_is_kept(api):
    sent = api.post("/v1/datasets", files={"file": ('the "new" rows.csv', "a,b\n1,x\n2,y\n")})
    assert answer(sent, 201)["name"] == 'the "new" rows.csv'
