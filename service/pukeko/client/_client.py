"""The `Client` class, which is the package's entry point."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

import httpx

from pukeko.client._aliases import Alias
from pukeko.client._datasets import Data, Dataset, dataset_id, upload
from pukeko.client._encoding import Source, route
from pukeko.client._errors import without_password
from pukeko.client._evaluations import Evaluation
from pukeko.client._experiments import Experiment, Sweep
from pukeko.client._models import Model, drift, train
from pukeko.client._options import (
    Costs,
    Json,
    Judging,
    Label,
    Labels,
    Learner,
    Predicting,
    Protocol,
    Sweeping,
    Training,
    Uploading,
    spelt_out,
)
from pukeko.client._predicting import Rows, predict
from pukeko.client._resources import Collection, Job, Resource, id_of
from pukeko.client._session import Session
from pukeko.client._teams import Projects
from pukeko.client._views import View
from pukeko.errors import Unauthorized

if TYPE_CHECKING:
    from pandas import DataFrame

DEFAULT_URL = "http://localhost:8000"
# The server gives up on reading a file after 900 seconds, and then says why.
TIMEOUT = httpx.Timeout(960, connect=10)


class Client:
    """A pukeko server, from Python. Threads may share one.

    url: default PUKEKO_URL, else localhost:8000.
    key: default PUKEKO_KEY.
    project: default PUKEKO_PROJECT, else the key's own, else `default`.
    retries: how often a call is made again if the network fails or the server is busy.
    progress: whether to draw bars. Default: in a terminal or a notebook.
    http: your own `httpx.Client`, for timeouts, proxies or certificates. It is yours to close.

    Calls that start long work return when it has succeeded, and Ctrl-C cancels it. With
    `wait=False` they return at once.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        key: str | None = None,
        project: str | None = None,
        retries: int = 4,
        progress: bool | None = None,
        http: httpx.Client | None = None,
    ) -> None:
        url = url or (http and str(http.base_url)) or os.environ.get("PUKEKO_URL") or DEFAULT_URL
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        key = (key or os.environ.get("PUKEKO_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise Unauthorized("bad_key", "The key has characters that no key has. Copy it again.")
        if progress is None:
            progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._owns_http = http is None
        http = http or httpx.Client(timeout=TIMEOUT)
        project = project or os.environ.get("PUKEKO_PROJECT")
        self._session = session = Session(http, self.url, key, retries, progress, project)

        self.datasets = Collection(session, Dataset)
        self.models = Collection(session, Model)
        self.evaluations = Collection(session, Evaluation)
        self.experiments = Collection(session, Experiment)
        self.sweeps = Collection(session, Sweep)
        self.jobs = Collection(session, Job)
        self.projects = Projects(session)

    def __repr__(self) -> str:
        return f"Client({without_password(self.url)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_http:
            self._session.http.close()

    def upload(self, source: "Source", /, **options: Unpack[Uploading]) -> Dataset:
        """Upload a path, a DataFrame (without its index), bytes, or a binary file object."""
        return upload(self._session, source, dict(options))

    def train(
        self, data: "Data", learner: Learner, *, wait: bool = True, **options: Unpack[Training]
    ) -> Model:
        """Fit "c45", say, or {"algorithm": "knn", "k": 5}, and by default cross-validate it."""
        return train(self._session, data, learner, dict(options), wait)

    def predict(
        self, model: Model | str, rows: "Rows", **options: Unpack[Predicting]
    ) -> "DataFrame":
        """As `Model.predict`, but it follows an alias as it moves, and a `predict` key will do."""
        return predict(self._session, id_of(model), rows, options)

    def drift(self, model: Model | str, data: "Data") -> View:
        """As `Model.drift`. For an alias, performance is by its decision rule."""
        return drift(self._session, id_of(model), data)

    def judge(
        self, data: "Data", actual: str, *, wait: bool = True, **options: Unpack[Judging]
    ) -> Evaluation:
        """Evaluate predictions made elsewhere, which stand in columns beside the true answers."""
        body = {"dataset": dataset_id(self._session, data), "actual": actual, **options}
        return Evaluation._start(self._session, route("evaluations"), body, wait)

    def compare(
        self,
        rivals: Sequence[Model | Evaluation | str],
        *,
        data: "Data | None" = None,
        metric: str | None = None,
        costs: Costs | None = None,
        positive: Label | None = None,
    ) -> View:
        """Rank models, or evaluations, and recommend one. `data` first tests each model on it."""
        ids = [id_of(rival) for rival in rivals]
        body = {
            "evaluations" if all(id.startswith("ev_") for id in ids) else "models": ids,
            "dataset": None if data is None else dataset_id(self._session, data),
            "metric": metric,
            "costs": costs,
            "positive": positive,
        }
        return View(self._session, route("compare"), "ranking", body=body)._with_warnings_issued()

    def experiment(
        self,
        datasets: "Iterable[Data | Mapping[str, Any]]",
        learners: Sequence[Learner],
        *,
        protocol: Protocol | None = None,
        seed: int = 1,
        wait: bool = True,
        **labels: Unpack[Labels],
    ) -> Experiment:
        """Every learner on every dataset, each given as data or {"dataset": data, "target": …}."""
        if not isinstance(datasets, list | tuple | Iterator) or isinstance(learners, str | Mapping):
            raise TypeError("Give the datasets and the learners as lists.")
        entries = [
            entry if isinstance(entry, Mapping) else {"dataset": entry} for entry in datasets
        ]
        body = {
            "datasets": [
                {**e, "dataset": dataset_id(self._session, e["dataset"])} for e in entries
            ],
            "learners": [spelt_out(learner, "algorithm") for learner in learners],
            "protocol": spelt_out(protocol, "method"),
            "seed": seed,
        }
        return Experiment._start(self._session, route("experiments"), body | labels, wait)

    def sweep(
        self,
        data: "Data",
        learner: Learner,
        parameter: str,
        values: Sequence[Any],
        *,
        protocol: Protocol | None = None,
        wait: bool = True,
        **options: Unpack[Sweeping],
    ) -> Sweep:
        """Training and test scores at each value of a parameter, or of `rows`."""
        body = {
            "dataset": dataset_id(self._session, data),
            "learner": spelt_out(learner, "algorithm"),
            "parameter": parameter,
            "values": values,
            "protocol": spelt_out(protocol, "method"),
        }
        return Sweep._start(self._session, route("sweeps"), body | options, wait)

    def import_model(
        self, source: "Source", *, target: str | None = None, **labels: Unpack[Labels]
    ) -> Model:
        """Import a `pukeko` export, or a Bayesian network as BIF, XMLBIF or JSON."""
        params = {"target": target, "name": labels.get("name"), "tag": labels.get("tags")}
        params["description"] = labels.get("description")
        answer = self._session.call("POST", route("models", "import"), params=params, file=source)
        return Model(self._session, answer).wait()

    def algorithms(self) -> dict[str, Json]:
        """By name: each one's `family`, `summary`, `tasks` and `parameters`."""
        listing = self._session.call("GET", route("algorithms"))
        return {algorithm["name"]: algorithm for algorithm in listing["items"]}

    def alias(self, name: str) -> Alias:
        return Alias(self._session, self._session.call("GET", route("aliases", name)))

    def aliases(self) -> dict[str, str]:
        """Return each alias's model id. `Model.set_alias` makes or moves an alias."""
        return {alias["name"]: alias["model"] for alias in self._session.items(route("aliases"))}

    def delete_alias(self, name: str) -> None:
        self._session.request("DELETE", route("aliases", name))

    def caller(self) -> Json:
        """Who the server takes this client for: its `scope`, its `project` and its `key`."""
        return self._session.call("GET", route("caller"))

    def audit(
        self,
        *,
        subject: Resource | str | None = None,
        by: str | None = None,
        action: str | None = None,
        limit: int | None = None,
    ) -> list[Json]:
        """Who changed what, newest first."""
        wanted = {"subject": subject and id_of(subject), "by": by, "action": action}
        return self._session.items(route("audit"), limit, **wanted)

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        json: object = None,
        file: "Source | None" = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        """Any route, such as "/v1/keys", with this client's key, retries and exceptions."""
        return self._session.request(
            method.upper(),
            "/" + path.lstrip("/"),
            params=params,
            json=json,
            file=file,
            headers=headers,
        )
