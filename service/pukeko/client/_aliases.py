"""Aliases: a model in production, with its versions, its log and its reports."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, Unpack

from pukeko.client._datasets import Data, Dataset
from pukeko.client._encoding import Source, route
from pukeko.client._errors import issue_warnings
from pukeko.client._options import (
    Aliasing,
    Costs,
    Json,
    Label,
    Labels,
    Parsing,
    Predicting,
    Scoring,
)
from pukeko.client._predicting import Rows, predict, score
from pukeko.client._session import Session
from pukeko.client._views import View
from pukeko.errors import printable

if TYPE_CHECKING:
    from pandas import DataFrame

# A date, a datetime, or either as text. UTC unless it has a zone.
Moment: TypeAlias = date | str


class Alias:
    """A name for a model. Its calls follow it as it moves, and go by its decision rule."""

    def __init__(self, session: Session, json: Json) -> None:
        self._session = session
        self._take(json)

    def __repr__(self) -> str:
        return printable(f"<Alias {self.name}: version {self.version}, {self.model}>")

    def refresh(self) -> Self:
        return self._take(self._session.call("GET", self._route()))

    def update(self, **settings: Unpack[Aliasing]) -> Self:
        """Change its settings, and keep its model. None clears one."""
        return self._take(point(self._session, self.name, self.refresh().model, settings))

    def versions(self) -> list[Json]:
        """Newest first."""
        return self._session.items(self._route("versions"))

    def rollback(self, version: int | None = None, *, note: str | None = None) -> Self:
        """Make a new version with the model and rule of an earlier one, by default the last."""
        body = {"version": version, "note": note}
        return self._take(self._session.call("POST", self._route("rollback"), json=body))

    def predict(self, rows: Rows, **options: Unpack[Predicting]) -> DataFrame:
        """As `Model.predict`. Where the alias logs, there is also a column `id`."""
        return predict(self._session, self.name, rows, options)

    def score(self, data: Data, *, wait: bool = True, **options: Unpack[Scoring]) -> Dataset:
        """As `Model.score`."""
        return score(self._session, self.name, data, options, wait)

    def add_outcomes(
        self, outcomes: Sequence[Mapping[str, Any]] | Source, **options: Unpack[Parsing]
    ) -> Json:
        """Send [{"id" or "key": …, "actual": …}], or a DataFrame or a file with such columns.

        It returns `matched` and `unmatched`, and warns of those that were left out.
        """
        is_json = isinstance(outcomes, list | tuple)
        sent = {"json": {"outcomes": outcomes}} if is_json else {"file": outcomes}
        matches = self._session.call("POST", self._route("outcomes"), params=options, **sent)
        issue_warnings(matches)
        return matches

    def monitor(
        self,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        period: Literal["hour", "day", "week", "month"] | None = None,
    ) -> View:
        """Drift and performance on the logged rows: in all, by period and by version."""
        params = {"since": since, "until": until, "period": period}
        return View(
            self._session, self._route("monitor"), "columns", params
        )._with_warnings_issued()

    def dataset(
        self,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        with_outcomes: bool = False,
        with_predictions: bool = False,
        wait: bool = True,
        **labels: Unpack[Labels],
    ) -> Dataset:
        """The logged rows, oldest first. `with_outcomes` leaves out those that have none yet."""
        body = {"since": since, "until": until, **labels}
        body |= {"with_outcomes": with_outcomes, "with_predictions": with_predictions}
        return Dataset._start(self._session, self._route("dataset"), body, wait)

    def erase(
        self,
        *,
        keys: Iterable[Label] = (),
        since: Moment | None = None,
        until: Moment | None = None,
        everything: bool = False,
    ) -> int:
        """Erase logged predictions, with their rows and outcomes. Return how many."""
        keys = [keys] if isinstance(keys, str | int | float) else list(keys)
        # Else a list of keys that happens to be empty would erase the whole log.
        if everything == bool(keys or since or until):
            raise TypeError("Give keys, since or until; or else everything=True.")
        params = {"key": keys, "since": since, "until": until}
        erased: int = self._session.call("DELETE", self._route("log"), params=params)["erased"]
        return erased

    def delete(self) -> None:
        """Its versions and its log go with it. The models stay."""
        self._session.request("DELETE", self._route())

    def _route(self, *steps: str) -> str:
        return route("aliases", self.name, *steps)

    def _take(self, json: Json) -> Self:
        self.json = json
        self.name: str = json["name"]
        self.model: str = json["model"]
        self.version: int = json["version"]
        self.threshold: dict[str, float] | None = json["threshold"]
        self.costs: Costs | None = json["costs"]
        self.log: bool = json["log"]
        self.key: str | None = json["key"]
        return self


def point(session: Session, name: str, model: str, settings: Aliasing) -> Json:
    body = {"model": model, **settings}
    params = {"force": body.pop("force", None)}
    alias = session.call("PUT", route("aliases", name), params=params, json=body)
    issue_warnings(alias)
    return alias
