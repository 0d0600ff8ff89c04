"""Models, and predictions."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack

from pukeko.client import _notebook
from pukeko.client._datasets import Data, Dataset, dataset_id
from pukeko.client._encoding import route, to_json
from pukeko.client._errors import issue_warnings
from pukeko.client._evaluations import Evaluation, Metrics, headline
from pukeko.client._frames import frame, is_frame, is_mixed, is_series, predictions_frame
from pukeko.client._options import (
    Json,
    Labels,
    Learner,
    Predicting,
    Protocol,
    Scoring,
    Task,
    Training,
    spelt_out,
)
from pukeko.client._resources import Collection, Field, Resource
from pukeko.client._session import Session
from pukeko.client._views import View
from pukeko.errors import Conflict

if TYPE_CHECKING:
    from pandas import DataFrame

Rows: TypeAlias = "Mapping[str, Any] | Sequence[Mapping[str, Any]] | Data"
ModelFormat = Literal["pukeko", "onnx", "sql", "bif", "xmlbif", "joblib"]
Dialect = Literal["postgres", "sqlite", "duckdb"]


class Model(Resource):
    """A learner fitted to a dataset. `metrics` are those of its own `evaluation`."""

    _collection = "models"

    learner = Field[Json | None]()
    target = Field[str]()
    task = Field[Task]()
    classes = Field[list[str]]()
    positive = Field[str | None]()
    features = Field[list[Json]]()
    formats = Field[list[ModelFormat] | None]()
    size = Field[dict[str, int]]()
    fit_seconds = Field[float | None]()
    metrics = Field[Metrics | None]()

    @property
    def evaluation(self) -> Evaluation:
        """The evaluation that was made when the model was trained."""
        if self.json["evaluation"] is None:
            detail = f"{self.id} has no evaluation of its own. Wait for it, or call `evaluate`."
            raise Conflict("no_evaluation", detail)
        return Collection(self._session, Evaluation).get(self.json["evaluation"])

    def predict(self, rows: Rows, **options: Unpack[Predicting]) -> DataFrame:
        """Predict each row: `label` and a `probability_` column for each class, or `value`.

        A DataFrame's index is kept. Labels are strings, whatever the target's type was.
        """
        return predict(self._session, self.id, rows, options)

    def explain(self, row: Mapping[str, Any]) -> Json:
        """Why one row gets its answer: a sentence in `text`, and the data behind it."""
        if is_frame(row):
            raise TypeError("Give one row, such as frame.iloc[0], or call predict(explain=True).")
        answer = self._session.call(
            "POST", self._route("predict"), json={"rows": [dict(row)], "explain": True}
        )
        issue_warnings(answer)
        explanation: Json = answer["predictions"][0]["explanation"]
        return explanation

    def score(self, data: Data, *, wait: bool = True, **options: Unpack[Scoring]) -> Dataset:
        """A new dataset of the rows and their predictions, for more rows than `predict` takes."""
        body = {"dataset": dataset_id(self._session, data), **options}
        return Dataset._start(self._session, self._route("score"), body, wait)

    def evaluate(
        self,
        data: Data | None = None,
        *,
        protocol: Protocol | None = None,
        seed: int | None = None,
        wait: bool = True,
        **labels: Unpack[Labels],
    ) -> Evaluation:
        """Test the model on `data`, or evaluate its learner by `protocol` on its own dataset."""
        dataset = None if data is None else dataset_id(self._session, data)
        body = {"dataset": dataset, "protocol": spelt_out(protocol, "method"), "seed": seed}
        return Evaluation._start(self._session, self._route("evaluate"), body | labels, wait)

    def retrain(self, data: Data, *, wait: bool = True, **options: Unpack[Training]) -> Model:
        """A new model with this one's settings, from other rows."""
        return train(self._session, data, None, {"from_model": self.id, **options}, wait)

    def structure(self, *, depth: int | None = None, member: int | None = None) -> View:
        """What was learnt. It prints as text, and draws itself in a notebook."""
        params = {"depth": depth, "member": member}
        return View(self._session, self._route("structure"), None, params)

    def importance(self) -> View:
        return View(self._session, self._route("importance"), "items")

    def boundary(self, x: str | None = None, y: str | None = None) -> View:
        """Return the decision regions over two numeric features, by default the top two."""
        return View(self._session, self._route("boundary"), "points", {"x": x, "y": y})

    def training_curve(self) -> View:
        """For a neural network: its error in each epoch."""
        return View(self._session, self._route("training-curve"), _epochs_frame)

    def query(
        self, evidence: Mapping[str, Any] | None = None, targets: Sequence[str] | None = None
    ) -> dict[str, dict[str, float]]:
        """For a Bayesian network: each target's posterior, as {node: {value: p}}."""
        body = {"evidence": evidence or {}, "targets": targets}
        answer = self._session.call("POST", self._route("query"), json=body)
        posteriors: dict[str, dict[str, float]] = answer["posteriors"]
        return posteriors

    def export(
        self,
        path: str | os.PathLike[str],
        format: ModelFormat | None = None,
        *,
        dialect: Dialect | None = None,
        probability: str | None = None,
    ) -> Path:
        """Save the model, by default in the format that the path's suffix names (`.pukeko`).

        SQL is for the database `dialect`, and gives the label, or one class's `probability`.
        It warns `holds_training_rows` if the model contains its training rows.
        """
        return self._export(Path(path), format, dialect=dialect, probability=probability)

    def set_alias(self, name: str) -> None:
        """Make an alias, or move it here."""
        self._session.request("PUT", route("aliases", name), json={"model": self.id})

    def _facts(self) -> list[str]:
        algorithm = self.learner["algorithm"] if self.learner else "imported"
        return [f"{algorithm} for {self.target!r}", *headline(self.metrics)]

    def _display(self) -> list[str]:
        evaluated = self.json["evaluation"] is not None
        picture = _notebook.picture(self.structure()._repr_svg_(), "What was learnt")
        return [*([_notebook.table(self.evaluation.to_frame())] if evaluated else []), picture]


def _epochs_frame(curve: Json) -> DataFrame:
    errors = {rows: curve[rows] for rows in ("training", "validation") if curve[rows]}
    return frame(errors, range(1, len(curve["training"]) + 1)).rename_axis("epoch")


def train(
    session: Session, data: Data, learner: Learner | None, options: Json, wait: bool
) -> Model:
    body = options | {
        "dataset": dataset_id(session, data),
        "learner": spelt_out(learner, "algorithm"),
    }
    if "evaluation" in body:
        body["evaluation"] = spelt_out(body["evaluation"], "method")
    return Model._start(session, route("models"), body, wait)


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
    predictions.attrs["model"] = answer["model"]
    return predictions
