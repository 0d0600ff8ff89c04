import io

import pandas as pd
import pytest

from pukeko.jobs.kinds.score import BATCH_ROWS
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
    many = loans.sample(BATCH_ROWS + 123, replace=True, random_state=1)
    scored, frame = score(api, tree, api.upload(many.to_csv(index=False)))
    assert list(frame) == [*loans, "label", "probability_no", "probability_yes"]
    assert frame["age"].tolist() == many["age"].tolist()
    expected = [predictions[row] for row in many.index]
    assert frame["label"].tolist() == [p["label"] for p in expected]
    assert frame["probability_yes"].tolist() == [p["probabilities"]["yes"] for p in expected]
    progress = api.read(f"/v1/jobs/{scored['job']}")["progress"]
    assert progress["done"] == progress["total"] == 3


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
