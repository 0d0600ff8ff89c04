"""Naive Bayes in SQL."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.export.sql.answers import IMPOSSIBLE, softmax
from pukeko.export.sql.dialects import total
from pukeko.export.sql.query import Query
from pukeko.export.sql.steps import Cells
from pukeko.models.bayes.densities import NEGLIGIBLE, Densities
from pukeko.models.bayes.naive import NaiveTables

# In widths of a curve. Postgres raises an error where a square overflows or underflows.
_FARTHEST, _NEAREST = 1e148, 1e-20


def naive_outputs(model: NaiveTables, query: Query, cells: Cells) -> list[str]:
    dialect, classes = query.dialect, range(model.schema.outputs)
    priors = [*map(dialect.double, _logs(model.priors).tolist())]
    terms = [[prior] for prior in priors]
    for cell, levels, place in zip(cells, model.schema.levels, model.places, strict=True):
        if levels:
            logs = np.vstack([_logs(model.tables[place : place + levels]), np.zeros(len(classes))])
            own = [dialect.element(line, f"COALESCE({cell.value}, {levels})") for line in logs.T]
        else:
            own = [_log_density(model.densities, place, at, query, cell.value) for at in classes]
            # Taking off the best keeps one far value from drowning the others in rounding.
            best = query.let(dialect.greatest(*own, dialect.double(IMPOSSIBLE / 10)))
            own = [f"({log} - {best})" for log in own]
        for label in classes:
            terms[label].append(own[label])
    scores = [query.let(total(own)) for own in terms]
    # A row that no class can have gets the priors.
    is_possible = query.let(f"{dialect.greatest(*scores)} > {IMPOSSIBLE / 10}")
    pairs = zip(scores, priors, strict=True)
    return softmax(query, [f"CASE WHEN {is_possible} THEN {a} ELSE {b} END" for a, b in pairs])


def _log_density(densities: Densities, line: int, label: int, query: Query, value: str) -> str:
    dialect, number = query.dialect, query.dialect.number
    centres, shares, width = densities.mixture(line, label)
    reach, peak = min(_FARTHEST * width, 1e307), number(densities.log_peaks[line, label])
    low, high = float(centres[0]) - reach, float(centres[-1]) + reach
    is_near = f"{value} BETWEEN {number(max(low, -1e308))} AND {number(min(high, 1e308))}"

    def fall(centre: str) -> str:
        gap = f"(({value} - {centre}) / {number(width)})"
        is_on = f"abs({value} - {centre}) < {number(max(_NEAREST * width, 1e-307))}"
        return f"CASE WHEN {is_on} THEN 0 ELSE 0.5 * {gap} * {gap} END"

    def guarded(log: str) -> str:
        return f"CASE WHEN {value} IS NULL THEN 0 WHEN {is_near} THEN {log} ELSE {IMPOSSIBLE} END"

    if len(centres) == 1:
        return guarded(f"{peak} - {fall(number(centres[0]))}")

    def near_fall(centre: str) -> str:
        return f"CASE WHEN {is_near} THEN {fall(centre)} END"

    # Heights are taken relative to the nearest curve's, so that a far value does not underflow.
    least = query.let(dialect.aggregate("MIN", near_fall, centres))

    def own_height(centre: str, share: str) -> str:
        rise = f"{least} - {near_fall(centre)}"
        return f"CASE WHEN {rise} >= {-NEGLIGIBLE} THEN {share} * {dialect.exp(rise)} END"

    height = query.let(dialect.aggregate("SUM", own_height, centres, shares))
    return query.let(guarded(f"{peak} - {least} + {dialect.ln(height)}"))


def _logs(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities).clip(min=IMPOSSIBLE)
