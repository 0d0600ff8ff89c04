"""Reading a stretch of an alias's log."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.errors import NotFound
from pukeko.monitoring.answered import Answered, Signature
from pukeko.monitoring.batches import (
    Answers,
    Times,
    as_time,
    load_answers,
    load_lookup,
    load_outcomes,
)
from pukeko.resources.models import ModelAnswer
from pukeko.resources.repository import Repository
from pukeko.store.aliases import Alias
from pukeko.store.log import StoredBatch
from pukeko.table import Schema


class Span(NamedTuple):
    """From `since`, and before `until`."""

    since: datetime | None = None
    until: datetime | None = None

    def holds(self, times: Times) -> Bools:
        held = np.ones(len(times), np.bool_)
        if self.since:
            held &= times >= as_time(self.since)
        if self.until:
            held &= times < as_time(self.until)
        return held


def answered_in(alias: Alias, span: Span, repository: Repository) -> list[Answered]:
    """Return the rows of each version that has some, by rising version."""
    by_version: dict[int, list[tuple[Times, Answers, Floats]]] = defaultdict(list)
    for batch in repository.store.log.read(alias.serial, ("lookup", "answers", "outcomes"), *span):
        times = load_lookup(batch.parts).times
        by_version[batch.version].append((times, load_answers(batch.parts), outcomes_of(batch)))
    found = []
    for number in sorted(by_version):
        own_times, answers, outcomes = zip(*reversed(by_version.pop(number)), strict=True)
        times = np.concatenate(own_times)
        part = _answered(
            alias, number, times, Answers.joined(answers), np.concatenate(outcomes), repository
        )
        held = span.holds(times)
        if not held.all() or (np.diff(times) < 0).any():
            part = part.take(np.flatnonzero(held)[np.argsort(times[held], kind="stable")])
        found.append(part)
    return [part for part in found if len(part)]


def outcomes_of(batch: StoredBatch) -> Floats:
    return load_outcomes(batch.parts.get("outcomes"), batch.rows)


def signatures(alias: Alias, repository: Repository) -> Callable[[int], Signature]:
    return cache(
        lambda number: Signature(**repository.store.aliases.version(alias, number).signature)
    )


def schema_of(model: ModelAnswer) -> Schema:
    """Return a model's schema without loading the model."""
    *features, target = model.columns()
    return Schema(tuple(features), target)


def _answered(
    alias: Alias,
    number: int,
    times: Times,
    answers: Answers,
    actual: Floats,
    repository: Repository,
) -> Answered:
    version = repository.store.aliases.version(alias, number)
    signature = Signature(**version.signature)
    part = Answered(
        number, version.model, signature, version.costs, None, None, times, answers, actual
    )
    with suppress(NotFound):
        model = repository.get(ModelAnswer, version.model)
        reference = repository.calibrated_reference(model)
        if reference and len(reference.histograms) == len(answers.bins):
            return replace(part, schema=schema_of(model), reference=reference)
    return part
