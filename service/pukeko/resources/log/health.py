"""The latest state of an alias's model, which the gauges show and the webhook tells of."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

import numpy as np
from pydantic import BaseModel

from pukeko.monitoring.answered import Answered
from pukeko.monitoring.drift import MIN_ANSWER_DISTANCE, MIN_DISTANCE
from pukeko.monitoring.report import Report, measured_on, report_on
from pukeko.resources.log.reading import Span, answered_in
from pukeko.resources.repository import Repository
from pukeko.store.aliases import Alias, Aliases
from pukeko.store.log import StoredBatch
from pukeko.store.records import Json

# The latest rows are those of the last hour with traffic, but at least and at most so many.
RECENT = timedelta(hours=1)
MIN_ROWS, MAX_ROWS = 2000, 100_000
MAX_COLUMNS = 100
# Stands among the names of columns for the answers. No column's name is empty.
_ANSWERS = ""


class Health(BaseModel):
    """mark: the state of the log that it is of. told: the drift that the webhook knows of."""

    mark: str
    model: str
    latest: Report
    told: list[str] = []


def check_health(alias: Alias, mark: str, repository: Repository) -> Health:
    """Report on the current model's latest rows, and on its latest that have an outcome."""
    aliases = repository.store.aliases
    batches = list(repository.store.log.read(alias.serial))
    numbers = {batch.version for batch in batches}
    current = {n for n in numbers if aliases.version(alias, n).model == alias.model}
    batches = [batch for batch in batches if batch.version in current]

    def read(ends: tuple[datetime, datetime] | None) -> list[Answered]:
        parts = answered_in(alias, Span(*ends), repository) if ends else []
        return [part for part in parts if part.version in current]

    recent = _covering(batches, lambda batch: batch.rows)
    judged = _covering([batch for batch in batches if batch.known], lambda batch: batch.known)
    # Outcomes may be so late that all the rows between would be far more than both together.
    if recent and judged and judged[1] >= recent[0]:
        answered = with_outcomes = read((min(recent[0], judged[0]), recent[1]))
    else:
        answered, with_outcomes = read(recent), read(judged)
    report = report_on(_latest(answered), alias.costs)
    known = [part.take(~np.isnan(part.actual)) for part in with_outcomes]
    report.measured = measured_on(_latest(known), alias.costs)
    report.columns, report.warnings = report.columns[:MAX_COLUMNS], []
    return Health(mark=mark, model=alias.model, latest=report)


def record_health(aliases: Aliases, alias: Alias, health: Health) -> None:
    aliases.record_health(alias.serial, partial(_revised, alias, health))


def _covering(
    batches: Sequence[StoredBatch], count: Callable[[StoredBatch], int]
) -> tuple[datetime, datetime] | None:
    """Return the ends of a span that holds the latest rows. batches: the newest first."""
    if not batches:
        return None
    rows, chosen = 0, []
    for batch in batches:
        is_old = batch.last_at < batches[0].last_at - RECENT
        if rows >= (MIN_ROWS if is_old else MAX_ROWS):
            break
        rows += count(batch)
        chosen.append(batch)
    return min(batch.first_at for batch in chosen), batches[0].last_at + timedelta(seconds=1)


def _latest(parts: Sequence[Answered]) -> list[Answered]:
    times = np.sort(np.concatenate([[], *(part.times for part in parts)])).astype(np.int64)
    if not len(times):
        return []
    start = min(times[-1] - RECENT // timedelta(microseconds=1), times[-MIN_ROWS:][0])
    return [part.between(max(start, times[-MAX_ROWS:][0]), times[-1] + 1) for part in parts]


def _revised(alias: Alias, health: Health, stored: Json | None) -> tuple[Json, Json | None]:
    """A drift is told once. It is new again only after falling well below the bar."""
    report = health.latest
    told = set(stored["told"]) if stored and stored["model"] == health.model else set()
    found = {column.name: (column, MIN_DISTANCE) for column in report.columns} | {
        _ANSWERS: (report.predictions, MIN_ANSWER_DISTANCE)
    }
    new = [name for name, (drift, _) in found.items() if drift.drifted and name not in told]
    lasting = [
        name for name, (drift, bar) in found.items() if name in told and drift.distance > bar / 2
    ]
    health.told = [*lasting, *new]
    event = {
        "alias": alias.name,
        "version": alias.version,
        "model": alias.model,
        "rows": report.rows,
        "columns": [{"name": n, "distance": found[n][0].distance} for n in new if n != _ANSWERS],
        "predictions": report.predictions.model_dump(exclude={"change"}),
    }
    return health.model_dump(mode="json"), event if new else None
