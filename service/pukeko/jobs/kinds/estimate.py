"""A study's evaluation, with a second look where its rows seem to repeat entities."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from statistics import median_low
from typing import NamedTuple

from pukeko.errors import PukekoError
from pukeko.evaluation import protocols
from pukeko.evaluation.entities import MIN_ENTITIES, Score, entity_warning, repeated_entity
from pukeko.evaluation.running import SplitResult, pool
from pukeko.evaluation.summary import summarize
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.study import Study
from pukeko.store.contents import evaluation_content, warnings_field
from pukeko.store.library import Library
from pukeko.store.records import Content, Json


class _Suspect(NamedTuple):
    """study: the same, but grouped by the column in doubt. score: that of the study itself."""

    column: str
    study: Study
    splits: int
    score: Score


async def estimate(attempt: Attempt, study: Study, splits: int, about: str = "") -> Content:
    """The evaluation, with the usual size and fitting time of its models."""
    results = await study.run_splits(attempt, splits, about)
    content, suspect = await attempt.run(partial(_measure, study, results, attempt.lease.job_id))
    if suspect is not None:
        with suppress(PukekoError):  # The result that was asked for stands without it.
            attempt.total += suspect.splits
            about += "Keeping repeated entities together. "
            results = await suspect.study.run_splits(attempt, suspect.splits, about)
            more = await attempt.run(partial(_compare, suspect, results))
            content |= Content({"warnings": [*more, *content.fields["warnings"]]})
    return content


def _measure(
    study: Study, results: Sequence[SplitResult], job_id: str, library: Library
) -> tuple[Content, _Suspect | None]:
    held = study.held_out(results, library)
    units = [unit for unit in results[0].size if all(unit in result.size for result in results)]
    size = {unit: median_low(result.size[unit] for result in results) for unit in units}
    blobs = library.store.blobs
    content = evaluation_content(blobs, held, job_id, fit_seconds=held.fit_seconds, size=size)
    roles = study.roles
    if roles.group or roles.time or held.method in ("given_folds", "training_set"):
        return content, None
    column = repeated_entity(library.dataset(study.dataset), study.problem(library))
    if column is not None:
        with suppress(PukekoError):
            grouped = _grouped(study, column)
            score = Score.of(held, content.fields["metrics"])
            return content, _Suspect(column, grouped, len(grouped.plan(library)), score)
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


def _compare(suspect: _Suspect, results: Sequence[SplitResult], library: Library) -> list[Json]:
    held = pool(suspect.study.plan(library), results)
    notice = entity_warning(suspect.column, suspect.score, Score.of(held, summarize(held).metrics))
    return warnings_field([notice] if notice else [])
