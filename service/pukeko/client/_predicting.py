"""Predicting and scoring, by a model's id or by an alias."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from pukeko.client._datasets import Data, Dataset, dataset_id
from pukeko.client._encoding import route, to_json
from pukeko.client._errors import issue_warnings
from pukeko.client._frames import is_frame, is_mixed, is_series, predictions_frame
from pukeko.client._options import Predicting, Scoring
from pukeko.client._session import Session

if TYPE_CHECKING:
    from pandas import DataFrame

Rows: TypeAlias = "Mapping[str, Any] | Sequence[Mapping[str, Any]] | Data"


def predict(session: Session, model: str, rows: Rows, options: Predicting) -> DataFrame:
    path = route("models", model, "predict")
    index = rows.index if is_frame(rows) else None
    if index is not None and index.empty:
        rows = []  # A file of no rows is refused, as it is most likely a mistake.
    if isinstance(rows, Mapping) or is_series(rows):
        rows = [dict(rows)]
    if isinstance(rows, Dataset):
        body = {"model": model, **options}
        answer = session.call("POST", route("datasets", rows.id, "predict"), json=body)
    elif isinstance(rows, list | tuple):
        answer = session.call("POST", path, json={"rows": rows, **options})
    else:
        # Parquet would turn a mixed column's numbers into text, which a decimal mark can change.
        file = to_json(rows.to_dict("records")) if is_frame(rows) and is_mixed(rows) else rows
        answer = session.call("POST", path, params=options, file=file)
    issue_warnings(answer)
    predictions = predictions_frame(answer["predictions"], index)
    predictions.attrs |= {
        name: answer[name] for name in ("model", "alias_version") if name in answer
    }
    return predictions


def score(session: Session, model: str, data: Data, options: Scoring, wait: bool) -> Dataset:
    body = {"dataset": dataset_id(session, data), **options}
    return Dataset._start(session, route("models", model, "score"), body, wait)
