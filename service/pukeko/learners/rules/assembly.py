"""Build a `RuleList` model, with its coverage counts, from the rules that a learner found."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from pukeko.arrays import Bools, Floats
from pukeko.models.rules.condition import Condition, merged, one_of
from pukeko.models.rules.premises import Premises
from pukeko.models.rules.rule_list import RuleList
from pukeko.notices import warn
from pukeko.table import Table

Found = TypeVar("Found")
Votes = Literal["accuracy", "equal"]
MinRows = Annotated[
    float, Field(gt=0, le=1e9, description="The fewest rows of its class that a rule is grown on.")
]
MaxRules = Annotated[
    int, Field(ge=1, le=100_000, description="Learning stops here, with a warning.")
]


class Rule(NamedTuple):
    conditions: Sequence[Condition]
    label: int

    def covers(self, table: Table) -> Bools:
        covered = np.ones(len(table), dtype=np.bool_)
        for condition in self.conditions:
            covered &= condition.met_by(table.columns)
        return covered


def conditions_from(table: Table, tests: Floats) -> list[Condition]:
    """Convert array rows of (feature, low, high[, missing]). A category's code is its `high`."""
    return [
        one_of(int(feature), [int(high)], *missing)
        if table.schema.levels[int(feature)]
        else Condition(int(feature), low, high, (), *missing)
        for feature, low, high, *missing in tests.tolist()
    ]


def up_to(max_rules: int, rules: Iterable[Found]) -> list[Found]:
    """Return the first `max_rules` rules, and warn if there were more."""
    taken = list(islice(rules, max_rules + 1))
    if len(taken) > max_rules:
        message = (
            f"Learning stopped at the limit of {max_rules} rules, so more rows fall to the "
            "default. Raise 'max_rules' to go on."
        )
        warn("rule_limit", message)
    return taken[:max_rules]


def rarest_first(table: Table) -> list[int]:
    """Return the classes present, rarest first. In a tie the first goes last, as the default."""
    weights = table.class_weights
    return sorted(np.flatnonzero(weights).tolist(), key=lambda label: (weights[label], -label))


def before_default(table: Table, rules: Sequence[Rule]) -> tuple[Sequence[Rule], int]:
    """Return the rules, without trailing ones that predict the default class, and that class."""
    uncovered = np.ones(len(table), dtype=np.bool_)
    for rule in rules:
        uncovered &= ~rule.covers(table)
    left_over = np.bincount(table.labels, table.weights * uncovered)
    default = int((left_over if uncovered.any() else table.class_weights).argmax())
    length = len(rules)
    while length and rules[length - 1].label == default:
        length -= 1
    return rules[:length], default


def ordered_rules(table: Table, rules: Sequence[Rule], default: int | None = None) -> RuleList:
    """Build an ordered list. `default` falls back to the majority of uncovered rows, or of all."""
    premises = premises_of(rules)
    counts, alone = premises.tally(table, ordered=True), premises.tally(table, ordered=False)
    if default is None:
        default = int((counts[-1] if counts[-1].any() else alone[-1]).argmax())
    labels = np.array([*(rule.label for rule in rules), default], dtype=np.int32)
    return RuleList(table.schema, premises, labels, counts, alone)


def voting_rules(
    table: Table, rules: Sequence[Rule], default: int, votes: Votes = "accuracy"
) -> RuleList:
    model = ordered_rules(table, rules, default)
    counts = np.vstack([model.counts_alone[:-1], model.counts[-1:]])
    right, covered = counts[np.arange(len(counts)), model.labels], counts.sum(axis=1)
    accuracy = np.divide(right, covered, out=np.zeros(len(counts)), where=covered > 0)
    weights = accuracy if votes == "accuracy" else np.ones(len(counts))
    return replace(model, counts=counts, votes=weights)


def premises_of(rules: Sequence[Rule]) -> Premises:
    """Return the rules' premises, followed by an empty one for the default rule."""
    return Premises.of([*(merged(rule.conditions) for rule in rules), ()])
