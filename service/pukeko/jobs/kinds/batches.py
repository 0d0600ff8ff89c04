"""Predicting a dataset's rows in batches. Each is a task that reads only its own rows.

Answers go from task to task as staged blobs, which are swept when the job has ended.
"""

import io
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from pukeko.io.by_schema import encode_part
from pukeko.io.encoder import Ways
from pukeko.io.raw import raw_table
from pukeko.jobs.attempt import Attempt
from pukeko.notices import Notice
from pukeko.resources.repository import Repository
from pukeko.serving.predictor import DEFAULT_OPTIONS, Predicted, PredictOptions
from pukeko.serving.top_reasons import TopReasons, top_reasons
from pukeko.table.lazy import row_groups

# Reasons take long, and progress shows only between batches.
BATCH_ROWS_WITH_REASONS = 2048


class _Remarks(BaseModel, ser_json_inf_nan="constants"):
    notices: tuple[Notice, ...]
    reasons: list[TopReasons]


class Batches(NamedTuple):
    """ways: how the whole dataset is read, which some of its rows alone may not show.

    only_data: whether blank records and totals are left out.
    """

    model: str
    dataset: str
    rows: int
    ways: Ways
    options: PredictOptions = DEFAULT_OPTIONS
    reasons: int = 0
    only_data: bool = False

    async def predict(self, attempt: Attempt) -> list[str]:
        """Return the ids of the staged answers. One more step is left for the caller."""
        parts, job_id = row_groups(self.rows), attempt.lease.job_id
        if self.reasons:
            size = BATCH_ROWS_WITH_REASONS
            parts = [slice(start, start + size) for start in range(0, self.rows, size)]
        attempt.total = len(parts) + 1
        return await attempt.each(
            parts, lambda rows: attempt.step(partial(self._predict, rows, job_id), "Predicting")
        )

    def _predict(self, rows: slice, job_id: str, repository: Repository) -> str:
        predictor = repository.predictor(self.model)
        table = raw_table(repository.dataset(self.dataset), rows)
        table = table.data_rows() if self.only_data else table
        x = encode_part(predictor.model.schema.features, table, self.ways)
        outputs, labels, notices = predictor.predict(x, self.options)[:3]
        reasons = top_reasons(predictor.explainer, x, labels, self.reasons) if self.reasons else []
        remarks = _Remarks(notices=notices, reasons=reasons).model_dump_json().encode()
        np.savez(file := io.BytesIO(), outputs, labels, np.frombuffer(remarks, np.uint8))
        return repository.store.blobs.stage(file, job_id)


def gathered(staged: Sequence[str], repository: Repository) -> tuple[Predicted, list[TopReasons]]:
    outputs, labels, remarks = [], [], []
    for blob_id in staged:
        file = io.BytesIO(repository.store.blobs.read_staged(blob_id))
        with np.load(file, allow_pickle=False) as archive:
            own_outputs, own_labels, own_remarks = archive.values()
        outputs.append(own_outputs)
        labels.append(own_labels)
        remarks.append(_Remarks.model_validate_json(own_remarks.tobytes()))
    notices = tuple(notice for own in remarks for notice in own.notices)
    predicted = Predicted(np.concatenate(outputs), np.concatenate(labels), notices)
    return predicted, [reason for own in remarks for reason in own.reasons]
