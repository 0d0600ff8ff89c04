"""Evaluations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pukeko.client import _notebook
from pukeko.client._frames import frame, with_probabilities_spread
from pukeko.client._options import Costs, Json, Label
from pukeko.client._resources import Field, Resource
from pukeko.client._views import View
from pukeko.errors import printable

if TYPE_CHECKING:
    from pandas import DataFrame

Metrics = dict[str, float | None]


class _CostView(View):
    def __repr__(self) -> str:
        best = self["best_threshold"]
        if best is None or best["held_out_mean"] is None:
            return super().__repr__()
        return (
            f"best threshold: {printable(self['positive'])} from {best['threshold']:.4g}, "
            f"held_out_mean: {best['held_out_mean']:.4g}\n{super().__repr__()}"
        )


class Evaluation(Resource):
    """Held-out predictions, and all that follows from them. No view trains again."""

    _collection = "evaluations"

    protocol = Field[Json]()
    rows = Field[int]()
    classes = Field[list[str]]()
    positive = Field[str | None]()
    metrics = Field[Metrics]()
    intervals = Field[dict[str, list[float]]]()
    per_class = Field[dict[str, Metrics]]()
    folds = Field[list[Json]]()
    baseline = Field[Json]()

    def to_frame(self) -> DataFrame:
        """A row for each metric: its value, its 95% interval, and the baseline's value."""
        rows = [
            (value, *self.intervals.get(name, (None, None)), self.baseline["metrics"].get(name))
            for name, value in self.metrics.items()
        ]
        return frame(rows, list(self.metrics), ["value", "low", "high", "baseline"]).astype(float)

    def report(self) -> str:
        """The measures and the confusion matrix, as text."""
        return self._session.request("GET", self._route(), params={"format": "text"}).text

    def predictions(self, *, wrong: bool | None = None) -> DataFrame:
        """Each test row's prediction; with `wrong`, only the errors, or only the rest."""
        items = self._session.items(self._route("predictions"), wrong=wrong)
        return frame([with_probabilities_spread(item) for item in items])

    def confusion(self) -> View:
        return View(self._session, self._route("confusion"), _matrix_frame)

    def cell(self, actual: Label, predicted: Label) -> DataFrame:
        """The rows behind one cell of the confusion matrix. `counts_as` adds up to its figure."""
        return frame(self._session.items(self._route("cell"), actual=actual, predicted=predicted))

    def roc(self, positive: Label | None = None) -> View:
        return self._curve("roc", positive=positive)

    def lift(self, positive: Label | None = None, *, bins: int | None = None) -> View:
        return self._curve("lift", positive=positive, bins=bins)

    def precision_recall(self, positive: Label | None = None) -> View:
        return self._curve("precision-recall", positive=positive)

    def calibration(self, positive: Label | None = None, *, bins: int | None = None) -> View:
        return self._curve("calibration", positive=positive, bins=bins)

    def residuals(self) -> View:
        return self._curve("residuals")

    def slices(self, by: str | None = None, *, bins: int | None = None) -> View:
        """The metrics for each value or band of a column; with no `by`, where it does worse."""
        return View(self._session, self._route("slices"), _slices_frame, {"by": by, "bins": bins})

    def cost(
        self,
        costs: Costs | None = None,
        *,
        utilities: Costs | None = None,
        positive: Label | None = None,
    ) -> View:
        """What the decisions cost: as made, by least expected cost, and at the best threshold."""
        body = {"costs": costs, "utilities": utilities, "positive": positive}
        return _CostView(self._session, self._route("cost"), "curve", body=body)

    def _curve(self, name: str, **params: Any) -> View:
        return View(self._session, self._route(name), "points", params)

    def _facts(self) -> list[str]:
        return [self.protocol["method"], f"{self.rows:,} rows", *headline(self.metrics)]

    def _display(self) -> list[str]:
        view = self.confusion() if self.classes else self.residuals()
        description = "The confusion matrix" if self.classes else "The residuals"
        return [_notebook.table(self.to_frame()), _notebook.picture(view._repr_svg_(), description)]


def headline(metrics: Metrics | None) -> list[str]:
    """Return the main metric for a one-line summary: accuracy, or else RMSE."""
    name = "accuracy" if metrics and "accuracy" in metrics else "rmse"
    return [f"{name} {metrics[name]:.4g}"] if metrics and metrics.get(name) is not None else []


def _slices_frame(slices: Json) -> DataFrame:
    """The leading metric and its interval come first, and then the other metrics."""
    metric = slices["metric"]
    names = ["column", "value", "rows", metric, "low", "high"]
    names += ["p_value"] * (slices["by"] is None) + [n for n in slices["overall"] if n != metric]
    records = [
        item
        | item["metrics"]
        | dict(zip(("low", "high"), item["intervals"].get(metric, ()), strict=False))
        for item in slices["items"]
    ]
    return frame(records, columns=names)


def _matrix_frame(confusion: Json) -> DataFrame:
    matrix = frame(confusion["matrix"], confusion["classes"], confusion["classes"])
    return matrix.rename_axis(index="actual", columns="predicted")
