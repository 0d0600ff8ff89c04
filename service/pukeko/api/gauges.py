"""The service's state as Prometheus metrics, read afresh for each scrape."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from pukeko.app.runtime.context import Context
from pukeko.errors import Unavailable
from pukeko.monitoring.report import Report
from pukeko.store.records import Status

_ALIAS = ["project", "alias"]
# By the values of the labels.
Samples = Mapping[Any, float | None]


class ServiceState(Collector):
    """A key that lives in a project is shown only that project's jobs and aliases."""

    def __init__(self, context: Context) -> None:
        self._service = context.service
        self._store = context.store if context.caller.tenant.is_bound else context.service.store

    def collect(self) -> Iterator[Metric]:
        service, stored = self._service, []
        yield GaugeMetricFamily(
            "pukeko_workers", "Tasks that can run.", service.runner.workers.slots
        )
        yield GaugeMetricFamily("pukeko_workers_busy", "Tasks running.", service.runner.busy)
        dropped = "Predictions that this server could not log."
        yield CounterMetricFamily("pukeko_log_dropped", dropped, service.log.dropped)
        with suppress(Unavailable):
            stored = list(self._stored())
        yield GaugeMetricFamily("pukeko_database_up", "Whether the database answers.", bool(stored))
        yield from stored

    def _stored(self) -> Iterator[Metric]:
        store = self._store
        counts, aliases = store.queue.counts(), store.aliases.all()
        jobs = {(status,): counts.get(status, 0) for status in get_args(Status)}
        yield _gauge("jobs", "Jobs in the database.", ["status"], jobs)
        yield _gauge("webhook_waiting", "Events not yet delivered.", [], {(): store.events.count()})
        versions = {(alias.project, alias.name): alias.version for alias in aliases}
        yield _gauge("alias_version", "Each alias's version.", _ALIAS, versions)
        health = store.aliases.health()
        checked = {(a.project, a.name): health[a.serial] for a in aliases if a.serial in health}
        yield from _of_reports({at: Report(**own["latest"]) for at, own in checked.items()})


def _of_reports(reports: Mapping[tuple[str, str], Report]) -> Iterator[Metric]:
    columns = {(*alias, c.name): c for alias, report in reports.items() for c in report.columns}
    answers = {alias: report.predictions for alias, report in reports.items()}
    for subject, labels, drifts in (
        ("column", [*_ALIAS, "column"], columns),
        ("predictions", _ALIAS, answers),
    ):
        distances = {key: drift.distance for key, drift in drifts.items()}
        yield _gauge(f"{subject}_drift_distance", "In the latest rows.", labels, distances)
        verdicts = {key: drift.drifted for key, drift in drifts.items()}
        yield _gauge(f"{subject}_drifted", "1 if it has, in the latest rows.", labels, verdicts)
    estimated = {(*a, m): value for a, r in reports.items() for m, value in r.estimated.items()}
    yield _gauge("estimated", "For the latest rows.", [*_ALIAS, "metric"], estimated)
    known = {alias: report.measured for alias, report in reports.items() if report.measured}
    measured = {(*a, m): value for a, own in known.items() for m, value in own.metrics.items()}
    yield _gauge("measured", "On the latest rows with an outcome.", [*_ALIAS, "metric"], measured)


def _gauge(name: str, about: str, labels: list[str], samples: Samples) -> Metric:
    gauge = GaugeMetricFamily(f"pukeko_{name}", about, labels=labels)
    for values, value in samples.items():
        if value is not None:
            gauge.add_metric(values, value)
    return gauge
