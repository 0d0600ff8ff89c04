"""A list of crisp rules in SQL. Its last rule is the default."""

from collections.abc import Sequence

import numpy as np

from pukeko.export.sql.answers import answer_of, normalized, weighted_sum
from pukeko.export.sql.conditions import is_among, is_within, lacks_any
from pukeko.export.sql.dialects import TINY, Dialect, total
from pukeko.export.sql.query import Query
from pukeko.export.sql.steps import Cells
from pukeko.models.rules.condition import Condition
from pukeko.models.rules.rule_list import RuleList

Rule = Sequence[Condition]


def rule_answer(model: RuleList, query: Query, cells: Cells) -> str:
    """Return a CASE with a WHEN for each rule, unless they vote."""
    dialect, schema = query.dialect, model.schema
    if model.votes is not None and model.default:
        return answer_of(query, schema, rule_outputs(model, query, cells))
    *answers, default = (dialect.text(schema.classes[label]) for label in model.labels)
    tests = [_test(dialect, cells, model.premises[rule]) for rule in range(model.default)]
    cases = [f"WHEN {test} THEN {answer}" for test, answer in zip(tests, answers, strict=True)]
    if is_divided := _is_divided(model, query, cells):
        blend = _blended(model, query, cells, is_divided)
        cases.insert(0, f"WHEN {is_divided} THEN {answer_of(query, schema, blend)}")
    return "\n  ".join(["CASE", *cases, f"ELSE {default}"]) + "\nEND" if cases else default


def rule_outputs(model: RuleList, query: Query, cells: Cells) -> list[str]:
    dialect = query.dialect
    if not model.default:
        return [*map(dialect.double, model.probabilities[0].tolist())]
    if model.votes is not None:
        return _voted(model, query, cells)
    cases = (
        f"WHEN {_test(dialect, cells, model.premises[rule])} THEN {rule}\n    "
        for rule in range(model.default)
    )
    first = query.let(f"CASE {''.join(cases)}ELSE {model.default} END")
    whole = [dialect.element(own, first) for own in model.probabilities.T]
    if not (is_divided := _is_divided(model, query, cells)):
        return whole
    pairs = zip(_blended(model, query, cells, is_divided), whole, strict=True)
    return [f"CASE WHEN {is_divided} THEN {blend} ELSE {own} END" for blend, own in pairs]


def _is_divided(model: RuleList, query: Query, cells: Cells) -> str:
    """Return the test that a missing value may share the row among rules, if any can."""
    missing = model.premises.limits[:, -1]
    dividing = np.unique(model.premises.features[(missing > 0) & (missing < 1)])
    return query.let(lacks_any([cells[at].shown for at in dividing])) if len(dividing) else ""


def _blended(model: RuleList, query: Query, cells: Cells, only_if: str) -> list[str]:
    """Each rule takes its share of what those before it have left."""
    dialect = query.dialect
    shares = "".join(
        f"\n    WHEN {rule} THEN {_share(dialect, cells, model.premises[rule])}"
        for rule in range(model.default)
    )
    sums = [f"SUM(_taken * {dialect.element(own, '_rule')})" for own in model.probabilities.T]
    blend = (
        "(WITH RECURSIVE _walk (_rule, _left, _share) AS (\n"
        f"SELECT -1, {dialect.double(1)}, {dialect.double(0)} WHERE {only_if} UNION ALL\n"
        f"SELECT _rule + 1, _left - _left * _share, CASE _rule + 1{shares}\n"
        f"    ELSE {dialect.double(1)} END FROM _walk WHERE _share < 1 AND _left > {TINY})\n"
        "SELECT _rule, _left * _share AS _taken FROM _walk WHERE _share > 0) AS _rules"
    )
    return query.columns_of(sums, blend)


def _voted(model: RuleList, query: Query, cells: Cells) -> list[str]:
    """Every rule that matches casts its ballot."""
    dialect = query.dialect
    shares = [_share(dialect, cells, model.premises[rule]) for rule in range(model.default)]
    *votes, smoothing = (
        query.let(f"CAST({weighted_sum(query, shares, own.tolist())} AS FLOAT8)")
        for own in model.ballots_and_smoothing[:-1].T
    )
    totals = [
        f"CASE WHEN {query.let(total(votes))} = 0 THEN {dialect.double(default)}"
        f" ELSE {vote}{f' + {smoothing}' if is_seen else ''} END"
        for vote, is_seen, default in zip(votes, model.seen, model.probabilities[-1], strict=True)
    ]
    return normalized(query, totals)


def _test(dialect: Dialect, cells: Cells, rule: Rule) -> str:
    return " AND ".join(_condition(dialect, cells, own) for own in rule) or "1 = 1"


def _share(dialect: Dialect, cells: Cells, rule: Rule) -> str:
    """Return how far a row meets a rule, from 0 to 1."""
    if all(own.missing in (0, 1) for own in rule):
        return f"CASE WHEN {_test(dialect, cells, rule)} THEN {dialect.double(1)} ELSE 0 END"
    return " * ".join(
        f"CASE WHEN {cells[own.feature].shown} IS NULL THEN {dialect.double(own.missing)}"
        f" WHEN {_condition(dialect, cells, own)} THEN 1 ELSE 0 END"
        for own in rule
    )


def _condition(dialect: Dialect, cells: Cells, condition: Condition) -> str:
    """NULL, like a category never seen, meets it only where a missing value does so in full."""
    cell = cells[condition.feature]
    if cell.column.is_coded:
        known = is_among(dialect, cell, condition.values)
    else:
        known = is_within(dialect, cell, condition.low, condition.high)
    if condition.missing < 1:
        return known
    return f"{cell.shown} IS NULL" if known == "1 = 0" else f"({cell.shown} IS NULL OR {known})"
