"""Experiments and sweeps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from pukeko.client import _notebook
from pukeko.client._frames import records_frame
from pukeko.client._options import Json
from pukeko.client._resources import Field, Resource
from pukeko.client._views import View

if TYPE_CHECKING:
    from pandas import DataFrame


class Experiment(Resource):
    """Every learner on every dataset, on paired folds. One failed cell does not fail the rest."""

    _collection = "experiments"

    datasets = Field[list[Json]]()
    learners = Field[list[Json]]()

    def cells(self) -> DataFrame:
        """A row for each dataset and learner, while it runs too. `learner` is an index."""
        return records_frame(self._session.items(self._route("cells")))

    def ranking(
        self,
        *,
        metric: str | None = None,
        scale: Literal["extremes", "places"] = "extremes",
        accuracy_weight: float = 1,
        time_weight: float = 0,
        memory_weight: float = 0,
        readability_weight: float = 0,
        baseline: int = 0,
        chart: Literal["ranks", "critical_difference", "z", "frontier"] = "ranks",
    ) -> View:
        """The learners, best `z` first, with Friedman's test.

        The weights, from 0 to 2, say how much each count matters to `z`.
        scale: whether a rank counts only being best or worst on a dataset, or every place.
        baseline: the place of the learner that wins are counted against.
        chart: the picture that the view draws.
        """
        options = {
            "metric": metric,
            "scale": scale,
            "accuracy_weight": accuracy_weight,
            "time_weight": time_weight,
            "memory_weight": memory_weight,
            "readability_weight": readability_weight,
            "baseline": baseline,
            "chart": chart,
        }
        return View(self._session, self._route("ranking"), "items", options)._with_warnings_issued()

    def _facts(self) -> list[str]:
        return [f"learners {len(self.learners)}", f"datasets {len(self.datasets)}"]

    def _display(self) -> list[str]:
        ranking = self.ranking()
        table = ranking.to_frame().set_index("name")[["mean", "mean_rank", "z", "failures"]]
        return [_notebook.table(table), _notebook.picture(ranking._repr_svg_(), "The ranking")]


class Sweep(Resource):
    """Training and test scores against a parameter, or against the number of rows."""

    _collection = "sweeps"

    parameter = Field[str]()
    metric = Field[str]()
    best = Field[Any]()

    def curve(self) -> View:
        return View(self._session, self._route(), "points")

    def _facts(self) -> list[str]:
        return [f"{self.metric} is best at {self.parameter}={self.best}"]

    def _display(self) -> list[str]:
        return [_notebook.picture(self.curve()._repr_svg_(), f"The {self.metric} at each value")]
