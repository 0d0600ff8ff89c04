import io

import pandas as pd
import pytest

from pukeko.jobs.kinds.batches import BATCH_ROWS_WITH_REASONS
from pukeko.table.lazy import GROUP_ROWS
from tests.serving import LOANS, codes, problem

AWKWARD = "label,age,housing\na,30,own\nb,old,rent\nc,40,boat\n"


def score(api, model, dataset, **options):
    scored = api.finish(f"/v1/models/{model['id']}/score", {"dataset": dataset["id"], **options})
    assert scored["status"] == "succeeded", scored["error"]
    export = api.get(f"/v1/datasets/{scored['id']}/export", params={"format": "parquet"})
    return scored, pd.read_parquet(io.BytesIO(export.content))


def test_batches_come_back_in_order_beside_their_rows(api, tree):
    loans = pd.read_csv(LOANS)
    known = loans.astype(object).where(loans.notna(), None).to_dict("records")
    predictions = api.predict(tree, known)["predictions"]
    many = loans.sample(GROUP_ROWS + 123, replace=True, random_state=1)
    scored, frame = score(api, tree, api.upload(many.to_csv(index=False)))
    assert list(frame) == [*loans, "label", "probability_no", "probability_yes"]
    assert frame["age"].tolist() == many["age"].tolist()
    expected = [predictions[row] for row in many.index]
    assert frame["label"].tolist() == [p["label"] for p in expected]
    assert frame["probability_yes"].tolist() == [p["probabilities"]["yes"] for p in expected]
    progress = api.read(f"/v1/jobs/{scored['job']}")["progress"]
    assert progress["done"] == progress["total"] == 3


def test_reasons_are_the_first_contributions_of_each_rows_explanation(api, tree):
    many = pd.read_csv(LOANS).sample(BATCH_ROWS_WITH_REASONS + 3, replace=True, random_state=1)
    decided = {"threshold": {"yes": 0.1}}
    _, frame = score(api, tree, api.upload(many.to_csv(index=False)), reasons=10, **decided)
    last = many.tail(6).astype(object).where(many.tail(6).notna(), None).to_dict("records")
    predictions = api.predict(tree, last, explain=True, **decided)["predictions"]
    for (_, row), prediction in zip(frame.tail(6).iterrows(), predictions, strict=True):
        listed = prediction["explanation"]["contributions"]
        for place, own in enumerate(listed, 1):
            name = f"reason_{place}"
            assert (row[name], row[f"{name}_contribution"]) == (own["feature"], own["contribution"])
        assert row["reason_1_value"] == str(listed[0]["value"]) and pd.isna(row["reason_10"])
        assert (row["reason_scale"], row["reason_sampling_error"]) == ("probability", 0)


def test_reasons_stay_text_in_a_spreadsheet_and_a_refused_row_has_none(api):
    model = api.train(api.upload("=kind,n,y\n" + "=1+1,1,a\n@sum,1,b\n" * 9), evaluation=None)
    rows = api.upload("=kind,n\n=1+1,1\n@sum,many\n")
    scored, frame = score(api, model, rows, reasons=1, on_error="row")
    assert frame["reason_1"].isna().tolist() == [False, True]
    assert ",'=kind,'=1+1,0.5," in api.get(f"/v1/datasets/{scored['id']}/export").text


def test_a_threshold_decides_the_label(api, tree, loans):
    scored, frame = score(api, tree, loans, threshold={"yes": 0.1}, name="wary")
    assert (frame["label"] == "yes").tolist() == (frame["probability_yes"] >= 0.1).tolist()
    assert (scored["name"], scored["source"], scored["model"]) == ("wary", loans["id"], tree["id"])


def test_a_bad_row_can_fail_alone(api, tree):
    scored, frame = score(api, tree, api.upload(AWKWARD), on_error="row")
    assert frame["label"].tolist() == ["a", "b", "c"]
    assert frame["predicted_label"].isna().tolist() == frame["error"].notna().tolist()
    assert frame["error"].notna().tolist() == [False, True, False] and "'old'" in frame["error"][1]
    assert set(codes(scored)) == {"absent_column", "unseen_category"}


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (AWKWARD, {}, "'age' holds 'old' in line 3 (row 1,"),
        ("age\n30\n", {"strict": True}, "is absent"),
        ("colour\nred\n", {"on_error": "row"}, "None of the model's columns"),
        ("age\n30\n", {"threshold": {"maybe": 0.5}}, "'maybe'"),
    ],
)
def test_what_would_fail_is_refused_before_it_is_queued(api, tree, text, options, cause):
    body = {"dataset": api.upload(text)["id"], **options}
    assert cause in problem(api.post(f"/v1/models/{tree['id']}/score", json=body), 422)
