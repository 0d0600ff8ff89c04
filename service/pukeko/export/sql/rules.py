"""A list of crisp rules as an SQL expression. Its last rule is the default."""

import math
from collections.abc import Sequence

from pukeko.arrays import Floats, Ints
from pukeko.export.sql.blending import Link, blended_case, sql_share
from pukeko.export.sql.columns import over_columns
from pukeko.export.sql.values import sql_above, sql_at_most, sql_name, sql_rows, sql_value
from pukeko.models.rules.condition import Condition
from pukeko.models.rules.premises import Premises
from pukeko.models.rules.rule_list import RuleList
from pukeko.table import Column, Schema


def rules_sql(model: RuleList) -> str:
    if not model.default:
        return sql_value(model.schema.target, int(model.labels[-1]))
    if model.votes is None:
        return _ordered(model.schema, model.premises, model.labels, model.probabilities)
    return _voting(model.schema, model.premises, model.labels, model.ballots)


def _ordered(schema: Schema, premises: Premises, labels: Ints, probabilities: Floats) -> str:
    """The first rule that matches decides. probabilities: (rules, classes)."""
    *answers, default = (sql_value(schema.target, label) for label in labels.tolist())
    rules = [premises[rule] for rule in range(len(answers))]
    cases = [
        f"WHEN {_test(schema, rule)} THEN {answer}"
        for rule, answer in zip(rules, answers, strict=True)
    ]
    if dividing := sorted({c.feature for rule in rules for c in rule if 0 < c.missing < 1}):
        # Node r is the part of the row that reaches rule r, and node -1 - r what that rule takes.
        branches = []
        for number, rule in enumerate([*rules, []]):
            share = _share(schema, rule)
            branches.append(Link(number, -1 - number, share))
            branches.append(Link(number, number + 1, f"1 - {share}"))
        outputs = {-1 - number: output for number, output in enumerate(probabilities)}
        columns = (schema.features[feature] for feature in dividing)
        cases.insert(0, blended_case(schema, columns, branches, outputs))
    expression = "\n  ".join(["CASE", *cases, f"ELSE {default}"]) + "\nEND"
    return over_columns(schema.features, expression)


def _voting(schema: Schema, premises: Premises, labels: Ints, ballots: Floats) -> str:
    """Every rule that matches casts its ballot. ballots: (rules,) whole numbers."""
    *answers, default = (sql_value(schema.target, label) for label in labels.tolist())
    votes = sql_rows(
        (answer, labels[rule], f"{ballots[rule]:.0f} * {_share(schema, premises[rule])}")
        for rule, answer in enumerate(answers)
    )
    # SQLite and Postgres both name these columns column1, column2 and column3.
    expression = (
        f"COALESCE((SELECT column1 FROM ({votes}\n) AS ballots "
        "WHERE column3 > 0 GROUP BY column1, column2\n"
        f"ORDER BY SUM(column3) DESC, column2 LIMIT 1), {default})"
    )
    return over_columns(schema.features, expression)


def _test(schema: Schema, rule: Sequence[Condition]) -> str:
    return " AND ".join(_condition(c, schema.features[c.feature]) for c in rule) or "1 = 1"


def _share(schema: Schema, rule: Sequence[Condition]) -> str:
    """How far a row meets a rule, from 0 to 1."""
    if all(c.missing in (0, 1) for c in rule):
        return f"CASE WHEN {_test(schema, rule)} THEN 1 ELSE 0 END"
    return " * ".join(
        sql_share(schema.features[c.feature], _test(schema, [c]), c.missing) for c in rule
    )


def _condition(condition: Condition, column: Column) -> str:
    """NULL, like a category never seen, meets it only where a missing value does so in full."""
    name, takes_missing = sql_name(column), condition.missing == 1
    tests = []
    if column.is_coded:
        codes = condition.other_codes(column) if takes_missing else condition.values
        labels = ", ".join(sql_value(column, code) for code in codes)
        if not codes:
            return "1 = 1" if takes_missing else "1 = 0"
        if len(codes) == 1:
            tests.append(f"{name} {'<>' if takes_missing else '='} {labels}")
        else:
            tests.append(f"{name} {'NOT IN' if takes_missing else 'IN'} ({labels})")
    elif condition.takes_no_value:
        return f"{name} IS NULL" if takes_missing else "1 = 0"
    else:
        for test, bound in ((sql_above, condition.low), (sql_at_most, condition.high)):
            if math.isfinite(bound):
                tests.append(test(column, bound))
    known = " AND ".join(tests) or f"{name} IS NOT NULL"
    return f"({name} IS NULL OR {known})" if takes_missing else known
