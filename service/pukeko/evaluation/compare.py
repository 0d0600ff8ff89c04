"""Which of several results to trust, and why."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from pukeko.errors import InvalidInput, quoted
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.measures import HEADLINE, METRICS, require_metric
from pukeko.evaluation.significance import LEVEL, Scored, Test, difference_test, holm, same_splits
from pukeko.models.decisions import Costs, cheapest, cost_matrix
from pukeko.notices import Notice
from pukeko.table.cells import class_index

MOST_ENTRIES = 20
COST_METRICS = {"cost": "mean cost", "expected_cost": "mean cost when deciding by the costs"}
READ_AT_A_GLANCE, READ_WITH_PATIENCE = 30, 300

_USE_A_DATASET = "Compare models with 'dataset', which first tests them all on the same rows."
_CARRIED_WARNINGS = ("optimistic_estimate", "test_overlaps_training", "target_leak")

Readability = Literal["high", "medium", "low"]


@dataclass(frozen=True, eq=False)
class Entry:
    """size: the model's own counts, and `bytes`; empty where there is no model.

    title: the name that the user gave it.
    """

    id: str
    held: HeldOut
    fit_seconds: float | None = None
    size: Mapping[str, int] = field(default_factory=dict)
    algorithm: str | None = None
    title: str | None = None

    @property
    def name(self) -> str:
        known_as = self.title or self.algorithm
        return f"{known_as} ({self.id})" if known_as else self.id

    @property
    def parts(self) -> float:
        """How much a reader must take in: the largest of the model's counts."""
        return max((n for unit, n in self.size.items() if unit != "bytes"), default=math.inf)


class Standing(BaseModel):
    id: str
    name: str | None
    algorithm: str | None
    score: float
    fit_seconds: float | None
    size: dict[str, int] = Field(description="Its `bytes` in memory, and its leaves, rules…")
    readability: Readability | None = Field(
        description=f"High up to {READ_AT_A_GLANCE} parts, medium up to {READ_WITH_PATIENCE}."
    )


class Pair(BaseModel):
    a: str
    b: str
    difference: float = Field(description="The score of `a` minus that of `b`.")
    test: Test
    p_value: float = Field(description="Two-sided, and corrected by Holm's method for all pairs.")
    raw_p_value: float = Field(description="Before that correction.")
    significant: bool = Field(description=f"Whether `p_value` is below {LEVEL}.")


class Recommendation(BaseModel):
    id: str = Field(description="The simplest of those not significantly worse than the best.")
    reason: str


class Comparison(BaseModel):
    metric: str
    higher_is_better: bool
    ranking: list[Standing] = Field(description="Best score first.")
    pairs: list[Pair] = Field(description="In the order in which the results were given.")
    recommended: Recommendation
    warnings: list[Notice]


def compare(
    entries: Sequence[Entry], metric: str | None = None, costs: Costs | None = None
) -> Comparison:
    """With `costs`, the metric may also be `cost` (then the default) or `expected_cost`."""
    _require_comparable(entries)
    task = entries[0].held.task
    metric = metric or (HEADLINE[task] if costs is None else "cost")
    require_metric(metric, [*METRICS[task], *(COST_METRICS if task == "classification" else ())])
    if costs is not None:
        entries[0].held.require_classes("A cost")
    scored = dict(zip((entry.id for entry in entries), _score(entries, metric, costs), strict=True))
    higher = metric not in COST_METRICS and METRICS[task][metric].higher_is_better
    ranked = sorted(entries, key=lambda entry: scored[entry.id].score * (-1 if higher else 1))
    pairs = _pairs(scored)
    recommended, doubts = _recommend(ranked, scored, pairs)
    return Comparison(
        metric=metric,
        higher_is_better=higher,
        ranking=[
            Standing(
                id=entry.id,
                name=entry.title,
                algorithm=entry.algorithm,
                score=scored[entry.id].score,
                fit_seconds=entry.fit_seconds,
                size=dict(entry.size),
                readability=_readability(entry.parts),
            )
            for entry in ranked
        ],
        pairs=pairs,
        recommended=recommended,
        warnings=[*doubts, *_warnings(entries)],
    )


def _require_comparable(entries: Sequence[Entry]) -> None:
    if not 2 <= len({entry.id for entry in entries}) == len(entries) <= MOST_ENTRIES:
        raise InvalidInput(
            "bad_comparison", f"Name from 2 to {MOST_ENTRIES} different results, each once."
        )
    first = entries[0]
    for other in entries[1:]:
        if reason := _why_not_alike(first.held, other.held):
            raise InvalidInput(
                "not_comparable", f"{first.name} and {other.name} {reason}. {_USE_A_DATASET}"
            )


def _why_not_alike(a: HeldOut, b: HeldOut) -> str | None:
    if (a.target, a.task) != (b.target, b.task):
        return (
            f"predict different targets: {quoted(a.target)} by {a.task}, and "
            f"{quoted(b.target)} by {b.task}"
        )
    if not np.array_equal(a.distinct_rows, b.distinct_rows):
        return "were tested on different rows"
    # Two models may code the same labels differently.
    known = {label: code for code, label in enumerate(a.classes)}
    recoded = np.array([known.get(label, -1) for label in b.classes])
    actual, weight = np.zeros((2, a.distinct_rows[-1] + 1))
    actual[a.row], weight[a.row] = a.actual, a.weight
    if not np.array_equal(actual[b.row], recoded[b.codes] if b.classes else b.actual):
        return "were tested on different rows"
    if not np.array_equal(weight[b.row], b.weight):
        return "weigh their test rows differently"
    for method in ("training_set", "bootstrap"):
        if (a.method == method) != (b.method == method):
            return f"cannot be set side by side, as only one was estimated by {method}"
    return None


def _score(entries: Sequence[Entry], metric: str, costs: Costs | None) -> list[Scored]:
    if costs is None and metric in COST_METRICS:
        raise InvalidInput("bad_costs", f"The metric {quoted(metric)} needs 'costs'. Give them.")
    classes = tuple(dict.fromkeys(label for entry in entries for label in entry.held.classes))
    matrix = None if costs is None else cost_matrix(classes, costs)
    scored = []
    for entry in entries:
        held, row_costs = entry.held, None
        if matrix is not None and metric in COST_METRICS:
            codes = [class_index(classes, label) for label in held.classes]
            own = matrix[np.ix_(codes, codes)]
            labels = held.label if metric == "cost" else cheapest(held.outputs, own)
            row_costs = own[held.codes, labels]
        scored.append(Scored(held, metric, row_costs))
        if not math.isfinite(scored[-1].score):
            raise InvalidInput(
                "undefined_metric",
                f"{quoted(metric)} is undefined for {entry.name}. Choose another 'metric'.",
            )
    return scored


def _pairs(scored: dict[str, Scored]) -> list[Pair]:
    ids = list(combinations(scored, 2))
    tests = [difference_test(scored[a], scored[b]) for a, b in ids]
    adjusted = holm([p_value for _, p_value in tests])
    return [
        Pair(
            a=a,
            b=b,
            difference=scored[a].score - scored[b].score,
            test=test,
            p_value=p_value,
            raw_p_value=raw,
            significant=p_value < LEVEL,
        )
        for (a, b), (test, raw), p_value in zip(ids, tests, adjusted, strict=True)
    ]


def _recommend(
    ranked: list[Entry], scored: dict[str, Scored], pairs: list[Pair]
) -> tuple[Recommendation, list[Notice]]:
    best = ranked[0]
    against_best = {
        pair.b if pair.a == best.id else pair.a: pair
        for pair in pairs
        if best.id in (pair.a, pair.b)
    }
    adequate = [
        entry for entry in ranked if entry is best or not against_best[entry.id].significant
    ]
    chosen = min(adequate, key=lambda entry: entry.parts)
    metric = scored[best.id].metric
    title, top = COST_METRICS.get(metric, metric), f"{scored[best.id].score:.4g}"
    if chosen is not best:
        reason = (
            f"{chosen.name} is the simplest ({_size_in_words(chosen)}) whose {title} of "
            f"{scored[chosen.id].score:.4g} is not significantly worse than the best, {top} from "
            f"{best.name} (p = {against_best[chosen.id].p_value:.2g})."
        )
    elif len(adequate) == 1:
        reason = f"{best.name} has the best {title}, {top}, and every other is significantly worse."
    else:
        reason = (
            f"{best.name} has the best {title}, {top}; its lead over {adequate[1].name} is not "
            "significant, but nothing that comes as close is simpler."
        )
    doubts = []
    if chosen is not best and (raw := against_best[chosen.id].raw_p_value) < LEVEL:
        message = (
            f"{chosen.name} is significantly worse than {best.name} when only they are compared "
            f"(p = {raw:.2g}), though not among {len(pairs)} pairs. Compare fewer results, or "
            "evaluate with more 'repeats', before you settle on it."
        )
        doubts.append(Notice(code="weak_evidence", message=message))
    return Recommendation(id=chosen.id, reason=reason), doubts


def _size_in_words(entry: Entry) -> str:
    unit = next(unit for unit, n in entry.size.items() if unit != "bytes" and n == entry.parts)
    return f"{unit.replace('_', ' ')}: {entry.size[unit]:,}"


def _readability(parts: float) -> Readability | None:
    if math.isinf(parts):
        return None
    if parts <= READ_AT_A_GLANCE:
        return "high"
    return "medium" if parts <= READ_WITH_PATIENCE else "low"


def _warnings(entries: Sequence[Entry]) -> list[Notice]:
    warnings = [
        notice.model_copy(update={"message": f"{entry.name}: {notice.message}"})
        for entry in entries
        for notice in entry.held.notices
        if notice.code in _CARRIED_WARNINGS
    ]
    if any(entry.held.method == "leave_one_out" for entry in entries):
        message = (
            "Leave-one-out trains nearly the same model every time, so its p-values are too small "
            "for unstable learners such as trees. Confirm a difference by cross_validation."
        )
        warnings.append(Notice(code="weak_evidence", message=message))
    if not all(same_splits(entries[0].held, entry.held) for entry in entries):
        message = (
            "The results come from different splits of the rows, so their tests are unpaired and "
            "miss small differences. Evaluate them with one protocol and seed."
        )
        warnings.append(Notice(code="unpaired_comparison", message=message))
    return warnings
