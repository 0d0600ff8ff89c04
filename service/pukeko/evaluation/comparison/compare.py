"""Which of several results to trust, and why."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from pukeko.errors import InvalidInput, quoted
from pukeko.evaluation.cautions import why_undefined
from pukeko.evaluation.comparison.entries import Entry, require_comparable
from pukeko.evaluation.comparison.recommendation import Recommendation, recommend
from pukeko.evaluation.comparison.significance import (
    LEVEL,
    Difference,
    Test,
    difference_test,
    holm,
    same_splits,
)
from pukeko.evaluation.scored import COST_METRICS, Scored
from pukeko.metrics.decisions import Costs, cost_matrix
from pukeko.metrics.measures import HEADLINE, METRICS, require_metric
from pukeko.notices import Notice
from pukeko.table.cells.reader import class_index

READ_AT_A_GLANCE, READ_WITH_PATIENCE = 30, 300

_CARRIED_WARNINGS = ("optimistic_estimate", "test_overlaps_training", "target_leak")

Readability = Literal["high", "medium", "low"]


class Standing(BaseModel):
    id: str
    name: str | None
    algorithm: str | None
    score: float = Field(description="Of a bootstrap, on its out-of-bag rows alone.")
    fit_seconds: float | None
    size: dict[str, int] = Field(description="Its `bytes` in memory, and its leaves, rules…")
    readability: Readability | None = Field(
        description=f"High up to {READ_AT_A_GLANCE} parts, medium up to {READ_WITH_PATIENCE}."
    )


class Pair(BaseModel):
    a: str
    b: str
    difference: float = Field(description="The score of `a` minus that of `b`.")
    test: Test = Field(description="`none` where no test is sound; `p_value` is then 1.")
    p_value: float = Field(description="Two-sided, and corrected by Holm's method for all pairs.")
    raw_p_value: float = Field(description="Before that correction.")
    significant: bool = Field(description=f"Whether `p_value` is below {LEVEL}.")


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
    """Rank the results, test each pair, and recommend one.

    With `costs`, the metric may also be `cost` (then the default) or `expected_cost`.
    """
    require_comparable(entries)
    task = entries[0].held.task
    metric = metric or (HEADLINE[task] if costs is None else "cost")
    require_metric(metric, [*METRICS[task], *(COST_METRICS if task == "classification" else ())])
    if costs is not None:
        entries[0].held.require_classes("A cost")
    scored = dict(zip((entry.id for entry in entries), _score(entries, metric, costs), strict=True))
    higher = scored[entries[0].id].higher_is_better
    # Rounded, so that sums taken in another order still tie, and the simpler leads.
    losses = {id: float(f"{own.score:.12g}") * (-1 if higher else 1) for id, own in scored.items()}
    ranked = sorted(entries, key=lambda entry: (losses[entry.id], entry.parts))
    tests = {(a, b): difference_test(scored[a], scored[b]) for a, b in combinations(scored, 2)}
    recommended, doubts = recommend(ranked, scored)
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
        pairs=_pairs(scored, tests),
        recommended=recommended,
        warnings=[*doubts, *_warnings(entries, tests.values())],
    )


def _score(entries: Sequence[Entry], metric: str, costs: Costs | None) -> list[Scored]:
    if costs is None and metric in COST_METRICS:
        raise InvalidInput("bad_costs", f"The metric {quoted(metric)} needs 'costs'. Give them.")
    classes = tuple(dict.fromkeys(label for entry in entries for label in entry.held.classes))
    matrix = None if costs is None else cost_matrix(classes, costs)
    scored = []
    for entry in entries:
        # A bootstrap's score on its training rows would favour whatever memorises them.
        held, own = entry.held.out_of_bag(), None
        if matrix is not None and metric in COST_METRICS:
            codes = [class_index(classes, label) for label in held.classes]
            own = matrix[np.ix_(codes, codes)]
        scored.append(Scored(held, metric, own))
        if not math.isfinite(scored[-1].score):
            raise InvalidInput(
                "undefined_metric",
                f"{quoted(metric)} is undefined for {entry.name}, as "
                f"{why_undefined(held, metric)}. Choose another 'metric'.",
            )
    return scored


def _pairs(scored: Mapping[str, Scored], tests: Mapping[tuple[str, str], Difference]) -> list[Pair]:
    adjusted = holm([found.p_value for found in tests.values()])
    return [
        Pair(
            a=a,
            b=b,
            difference=scored[a].score - scored[b].score,
            test=found.test,
            p_value=p_value,
            raw_p_value=found.p_value,
            significant=p_value < LEVEL,
        )
        for ((a, b), found), p_value in zip(tests.items(), adjusted, strict=True)
    ]


def _readability(parts: float) -> Readability | None:
    if math.isinf(parts):
        return None
    if parts <= READ_AT_A_GLANCE:
        return "high"
    return "medium" if parts <= READ_WITH_PATIENCE else "low"


def _warnings(entries: Sequence[Entry], tests: Iterable[Difference]) -> list[Notice]:
    warnings = [
        notice.model_copy(update={"message": f"{entry.name}: {notice.message}"})
        for entry in entries
        for notice in entry.held.notices
        if notice.code in _CARRIED_WARNINGS
    ]
    for reason in dict.fromkeys(found.why_untested for found in tests if found.why_untested):
        message = (
            f"Some differences were not tested, as {reason}. Accuracy or RMSE, by "
            "cross_validation with ten folds, can always be tested."
        )
        warnings.append(Notice(code="weak_evidence", message=message))
    if not all(same_splits(entries[0].held, entry.held) for entry in entries):
        message = (
            "The results come from different splits of the rows, so their tests are unpaired and "
            "miss small differences. Evaluate them with one protocol and seed."
        )
        warnings.append(Notice(code="unpaired_comparison", message=message))
    return warnings
