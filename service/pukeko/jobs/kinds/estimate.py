"""Evaluate a study, and again by group if its rows seem to repeat entities."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from statistics import median_low
from typing import NamedTuple

from pukeko.errors import PukekoError, quoted
from pukeko.evaluation import protocols
from pukeko.evaluation.entities import MIN_ENTITIES, Score, entity_warning, repeated_entity
from pukeko.evaluation.running import SplitResult, pool
from pukeko.evaluation.summary import summarize
from pukeko.jobs.attempt import Attempt, in_database
from pukeko.jobs.kinds.study import Study
from pukeko.learners.wrappers.discretized import Discretized
from pukeko.notices import Notice
from pukeko.resources.datasets import CutBy, DatasetAnswer, DatasetBrief
from pukeko.resources.evaluations import EvaluationAnswer, evaluation_content
from pukeko.resources.repository import Repository
from pukeko.store.records import Content


class _Suspect(NamedTuple):
    """study: the same, but grouped by the column in doubt. score: that of the study itself."""

    column: str
    study: Study
    splits: int
    score: Score


async def estimate(
    attempt: Attempt, study: Study, splits: int, about: str = "", is_cell: bool = False
) -> Content:
    """Run a study's evaluation, and record the median size and fit time of its models.

    is_cell: it is part of an experiment, so each fit's memory and size are recorded too.
    """
    dataset = DatasetAnswer.of(
        await in_database(attempt.store.resources.get, "dataset", study.dataset)
    )
    notices: list[Notice] = []
    if dataset.cut_by:
        study, notices = await attempt.run(
            partial(_cutting_in_folds, study, dataset, dataset.cut_by)
        )
    results = await study.run_splits(attempt, splits, about, measures_memory=is_cell)
    measure = partial(_measure, study, results, notices, attempt.lease.job_id)
    content, suspect = await attempt.run(measure)
    if is_cell:
        content |= _memory_and_sizes(content, results)
    if suspect is not None:
        with suppress(PukekoError):  # The result that was asked for stands without it.
            attempt.total += suspect.splits
            about += "Keeping repeated entities together. "
            results = await suspect.study.run_splits(attempt, suspect.splits, about)
            more = await attempt.run(partial(_compare, suspect, results))
            content |= EvaluationAnswer.content(warnings=[*more, *content.fields["warnings"]])
    return content


def _memory_and_sizes(content: Content, results: Sequence[SplitResult]) -> Content:
    folds = [
        fold | {"peak_bytes": result.peak_bytes, "size": result.size}
        for fold, result in zip(content.bulky_fields["folds"], results, strict=False)
    ]
    peaks = [result.peak_bytes for result in results if result.peak_bytes is not None]
    return EvaluationAnswer.content(folds=folds, peak_bytes=median_low(peaks) if peaks else None)


def _cutting_in_folds(
    study: Study, binned: DatasetAnswer, cut_by: CutBy, repository: Repository
) -> tuple[Study, list[Notice]]:
    """Redo supervised binning in each fold, or else warn: the bins have seen the test labels."""
    schema = study.prepared(repository).table.schema
    if schema.target.name != cut_by.target:
        return study, []
    if binned.cuts is not None and binned.source and not len(schema.numeric):
        with suppress(PukekoError):  # Its source may have been deleted.
            names = tuple(feature.name for feature in schema.features)
            # The model saw bins, and so no dates.
            derive = tuple(kind for kind in study.roles.derive if kind != "dates")
            own = {
                "dataset": binned.source,
                "learner": Discretized(base=study.learner, method=cut_by.method),
                "roles": study.roles.model_copy(update={"features": names, "derive": derive}),
                "read_like": (),
            }
            source = repository.finished(DatasetBrief, binned.source)
            if not source.cut_by:
                (uncut := study.model_copy(update=own)).plan(repository)
                return uncut, []
    message = (
        f"This dataset's bins were cut to follow {quoted(cut_by.target)} in all its rows, so "
        "the figures are optimistic. Train the `discretized` learner on the original numbers."
    )
    return study, [Notice(code="optimistic_estimate", message=message)]


def _measure(
    study: Study,
    results: Sequence[SplitResult],
    notices: list[Notice],
    job_id: str,
    repository: Repository,
) -> tuple[Content, _Suspect | None]:
    held = study.held_out(results, repository).warned(*notices)
    units = [unit for unit in results[0].size if all(unit in result.size for result in results)]
    size = {unit: median_low(result.size[unit] for result in results) for unit in units}
    content = evaluation_content(repository.store.blobs, held, job_id)
    content |= EvaluationAnswer.content(fit_seconds=held.fit_seconds, size=size)
    roles = study.roles
    if roles.group or roles.time or held.method in ("given_folds", "training_set"):
        return content, None
    column = repeated_entity(repository.dataset(study.dataset), study.prepared(repository))
    if column is not None:
        with suppress(PukekoError):
            grouped = _grouped(study, column)
            score = Score.of(held, content.fields["metrics"])
            return content, _Suspect(column, grouped, len(grouped.plan(repository)), score)
    return content, None


def _grouped(study: Study, column: str) -> Study:
    protocol: protocols.Protocol = protocols.CrossValidation(folds=MIN_ENTITIES, group=column)
    if isinstance(study.protocol, protocols.CrossValidation):
        protocol = protocol.model_copy(update={"folds": min(study.protocol.folds, MIN_ENTITIES)})
    elif isinstance(study.protocol, protocols.Holdout):
        protocol = protocols.Holdout(test=study.protocol.test, group=column)
    features = tuple(name for name in study.roles.features or () if name != column)
    roles = study.roles.model_copy(update={"group": column, "features": features or None})
    return study.model_copy(update={"roles": roles, "protocol": protocol})


def _compare(
    suspect: _Suspect, results: Sequence[SplitResult], repository: Repository
) -> list[Notice]:
    held = pool(suspect.study.plan(repository), results)
    notice = entity_warning(suspect.column, suspect.score, Score.of(held, summarize(held).metrics))
    return [notice] if notice else []
