"""Models, and predictions."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from pukeko.client import _notebook
from pukeko.client._aliases import Alias, point
from pukeko.client._datasets import Data, Dataset, dataset_id
from pukeko.client._encoding import route
from pukeko.client._errors import issue_warnings
from pukeko.client._evaluations import Evaluation, Metrics, headline
from pukeko.client._frames import frame, is_frame
from pukeko.client._options import (
    Aliasing,
    Json,
    Label,
    Labels,
    Learner,
    Predicting,
    Protocol,
    Scoring,
    Task,
    Training,
    spelt_out,
)
from pukeko.client._predicting import Rows, predict, score
from pukeko.client._resources import Collection, Field, Resource
from pukeko.client._session import Session
from pukeko.client._views import View
from pukeko.errors import Conflict, PukekoError

if TYPE_CHECKING:
    from pandas import DataFrame

ModelFormat = Literal["pukeko", "onnx", "sql", "bif", "xmlbif", "joblib"]
Dialect = Literal["postgres", "sqlite", "duckdb"]


class Model(Resource):
    """A learner fitted to a dataset. `metrics` are those of its own `evaluation`."""

    _collection = "models"

    parent = Field[str | None]()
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
        self._warn_if_alias_is_bypassed()
        return predict(self._session, self.id, rows, options)

    def explain(self, row: Mapping[str, Any]) -> Json:
        """Why one row gets its answer: `text`, `contributions`, and the model's own reason."""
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
        self._warn_if_alias_is_bypassed()
        return score(self._session, self.id, data, options, wait)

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
        """A new model with this one's settings and labels, from other rows."""
        return train(self._session, data, None, {"from_model": self.id, **options}, wait)

    def structure(
        self, *, depth: int | None = None, member: int | None = None, node: int | None = None
    ) -> View:
        """What was learnt. It prints as text, and draws itself in a notebook."""
        params = {"depth": depth, "member": member, "node": node}
        return View(self._session, self._route("structure"), None, params)

    def importance(self, by: Literal["weights", "answers"] = "weights") -> View:
        """Each column's weight in the model, or how far it moves the model's answers."""
        return View(self._session, self._route("importance"), "items", {"by": by})

    def effect(
        self, feature: str, *, positive: Label | None = None, data: Data | None = None
    ) -> View:
        """How the mean answer moves with one feature, over `data` or the model's own dataset."""
        dataset = None if data is None else dataset_id(self._session, data)
        params = {"feature": feature, "positive": positive, "dataset": dataset}
        return View(self._session, self._route("effect"), "points", params)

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

    def drift(self, data: Data) -> View:
        """How the rows differ from those that it was trained on, and how well it does on them."""
        return drift(self._session, self.id, data)

    def set_alias(self, name: str, **settings: Unpack[Aliasing]) -> Alias:
        """Make an alias, or move it here. A setting that is left out carries over."""
        return Alias(self._session, point(self._session, name, self.id, settings))

    def _warn_if_alias_is_bypassed(self) -> None:
        """A model that was fetched by an alias looks like it, and has neither its rule nor log."""
        name, self._fetched_as = self._fetched_as, None
        if name is None or name == self.id:
            return
        with suppress(PukekoError):
            alias = self._session.call("GET", route("aliases", name))
            if alias["threshold"] or alias["costs"] or alias["log"]:
                message = (
                    f"This is the model {self.id}, so the decision rule and the log of {name!r} "
                    f"do not apply. Call client.alias({name!r}) for those."
                )
                issue_warnings({"warnings": [{"code": "alias_bypassed", "message": message}]})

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


def drift(session: Session, model: str, data: Data) -> View:
    body = {"dataset": dataset_id(session, data)}
    return View(
        session, route("models", model, "drift"), "columns", body=body
    )._with_warnings_issued()
