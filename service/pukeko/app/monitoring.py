"""Watching models: outcomes, reports, the log as a dataset, and erasing from it."""

import asyncio
from functools import partial
from typing import Self

from pydantic import Field, model_validator

from pukeko.app.catalogue import Labelled
from pukeko.app.creating import Upload, submit
from pukeko.app.moments import Moment
from pukeko.app.runtime.context import Context
from pukeko.app.runtime.log_writer import SETTLE_SECONDS
from pukeko.app.runtime.parcels import Received, bytes_of
from pukeko.errors import Conflict, InvalidInput, quoted
from pukeko.io import ReadOptions, read_records_for
from pukeko.io.limits import Limits
from pukeko.io.raw import raw_table
from pukeko.jobs.kinds.log_dataset import LogDatasetJob
from pukeko.jobs.kinds.spec import Submission
from pukeko.monitoring.outcomes import Matches, SentOutcome, SentOutcomes
from pukeko.monitoring.periods import Monitor, Period, monitor
from pukeko.monitoring.report import Report
from pukeko.monitoring.stored_rows import report_on_table
from pukeko.notices import Notice
from pukeko.resources.base import Answer
from pukeko.resources.datasets import DatasetAnswer, DatasetBrief
from pukeko.resources.log import upkeep
from pukeko.resources.log.matching import store_outcomes
from pukeko.resources.log.reading import Span, answered_in, signatures
from pukeko.resources.models import ModelBrief
from pukeko.resources.references import ensure_reference
from pukeko.resources.repository import Repository
from pukeko.store.aliases import Alias
from pukeko.store.records import NewResource
from pukeko.store.tables import now
from pukeko.table import Column
from pukeko.validation import Body, parse_json


class Stretch(Body):
    since: Moment | None = Field(
        default=None, description="Rows logged from this date or time on. UTC unless it has a zone."
    )
    until: Moment | None = Field(default=None, description="Rows logged before this.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("'since' must be before 'until'.")
        return self

    @property
    def span(self) -> Span:
        return Span(self.since, self.until)


class OutcomesRequest(Body):
    outcomes: list[SentOutcome]


class LogDatasetRequest(Labelled, Stretch):
    with_outcomes: bool = Field(default=False, description="Only the rows that have an outcome.")
    with_predictions: bool = Field(
        default=False, description="Add each prediction's id, time, version and answer."
    )


class DriftRequest(Body):
    dataset: str


class Erased(Answer):
    erased: int = Field(description="How many logged predictions.")


async def add_outcomes(
    context: Context, name: str, sent: Received | Upload, options: ReadOptions
) -> Matches:
    """The prediction may be so new that another replica has yet to store it."""
    alias = await _with_log_stored(context, name)
    work = partial(_add_outcomes, alias, sent, options, context.service.settings.limits)
    # By key, an older prediction would be taken for it. By id, it would merely not be found.
    if alias.key is None or context.store.database.is_sqlite:
        matches = await context.offload(work)
        if not {"unknown_id", "unknown_key"} & {warning.code for warning in matches.warnings}:
            return matches
    await asyncio.sleep(SETTLE_SECONDS)
    return await context.offload(work)


async def erase(context: Context, name: str, span: Span, keys: list[str]) -> Erased:
    alias = await _with_log_stored(context, name)
    if keys and alias.key is None:
        raise _no_key(alias)
    await asyncio.sleep(SETTLE_SECONDS)  # For what other replicas still hold.
    return Erased(erased=await context.offload(_erase, alias, span, keys))


async def make_dataset(context: Context, name: str, request: LogDatasetRequest) -> DatasetAnswer:
    alias = await _with_log_stored(context, name)
    prepare = partial(_prepare_dataset, alias, context.service.settings.limits)
    return await submit(context, DatasetAnswer, prepare, request)


async def monitor_view(
    context: Context, name: str, span: Span, period: Period | None
) -> partial[Monitor]:
    return partial(_monitor, await _with_log_stored(context, name), span, period)


def drift(id: str, request: DriftRequest, repository: Repository) -> Report:
    model, alias = repository.finished(ModelBrief, id), repository.store.aliases.find(id)
    repository.finished(DatasetBrief, request.dataset)
    ensure_reference(model.id, repository)
    if (reference := repository.calibrated_reference(model)) is None:
        raise Conflict(
            "no_reference",
            f"The model {model.id} has no summary of its training, and the data to make one from "
            "is not on this server. Train it again, with 'from_model'.",
        )
    table = raw_table(repository.dataset(request.dataset)).data_rows()
    rule = (alias.threshold, alias.costs) if alias else (None, None)
    return report_on_table(repository.predictor(model.id), reference, table, *rule)


async def _with_log_stored(context: Context, name: str) -> Alias:
    await context.service.log.flush()
    return await asyncio.to_thread(context.store.aliases.get, name)


def _add_outcomes(
    alias: Alias,
    sent: Received | Upload,
    options: ReadOptions,
    limits: Limits,
    repository: Repository,
) -> Matches:
    if isinstance(sent, Upload):
        target = signatures(alias, repository)(alias.version).target
        expected = [Column(name) for name in ("id", "key", "actual", target, alias.key) if name]
        limits = limits.model_copy(update={"max_predict_rows": limits.max_lines})
        table = read_records_for(expected, sent.path, options, limits, sent.filename)
        outcomes = SentOutcomes.of_file(table, alias.key, target)
    else:
        outcomes = SentOutcomes.of_json(parse_json(OutcomesRequest, bytes_of(sent)).outcomes)
    if alias.key is None and any(outcomes.keys) and not any(outcomes.ids):
        raise _no_key(alias)
    return store_outcomes(alias, outcomes, repository)


def _no_key(alias: Alias) -> InvalidInput:
    return InvalidInput(
        "no_key",
        f"The alias {quoted(alias.name)} has no 'key'. Give it the name of that column, and the "
        "rows logged so far can be found by it too.",
    )


def _erase(alias: Alias, span: Span, keys: list[str], repository: Repository) -> int:
    return upkeep.erase(repository.store.log, alias, span, keys)


def _prepare_dataset(
    alias: Alias, limits: Limits, request: LogDatasetRequest, repository: Repository
) -> Submission:
    asked = request.model_dump(include={"since", "with_outcomes", "with_predictions"})
    until = min(request.until or now(), now())
    job = LogDatasetJob(alias=alias.name, until=until, limits=limits, **asked)
    batches = list(repository.store.log.read(alias.serial, (), job.since, job.until))
    if not any(batch.known if job.with_outcomes else batch.rows for batch in batches):
        raise job.no_rows()
    name = request.name or f"{alias.name} (log)"
    return NewResource("dataset", DatasetAnswer.content(), name, request.tags), job


def _monitor(alias: Alias, span: Span, period: Period | None, repository: Repository) -> Monitor:
    report = monitor(alias.name, answered_in(alias, span, repository), alias.costs, period)
    if not alias.log:
        message = f'The alias {quoted(alias.name)} logs nothing. Give it "log": true.'
        report.warnings = [*report.warnings, Notice(code="not_logging", message=message)]
    return report
