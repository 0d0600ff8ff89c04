"""C5.0's rules: a tree's paths, shortened, of which a subset votes (Quinlan 1993, chapter 5)."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import borrowing_kernel
from pukeko.learners.rules.assembly import Rule, voting_rules
from pukeko.learners.rules.c45_rules import path_rules
from pukeko.learners.rules.post_pruning import Pruner
from pukeko.learners.trees.confidence import Confidence
from pukeko.learners.trees.rows import Entries
from pukeko.models.rules.condition import merged
from pukeko.models.rules.rule_list import RuleList
from pukeko.models.trees import Tree
from pukeko.table import Table
from pukeko.table.folds import rows_where

# Many rule sets say much the same, so naming one takes fewer bits than spelling it out.
REDUNDANCY = 0.25
MAX_PASSES = 10
# What adding votes and taking them away again may leave behind.
_NO_VOTE = 1e-9


class _Candidates(NamedTuple):
    """Rule r covers rows[starts[r] : starts[r + 1]]. The others are (rules,)."""

    starts: Entries
    rows: Ints
    labels: Ints
    votes: Floats
    bits: Floats


def rules_from(tree: Tree, table: Table, confidence: float) -> RuleList:
    """Return the rules of `tree` that describe `table` most briefly, by class and best first."""
    pruner = Pruner(table, Confidence.of(confidence))
    shortened = (pruner.prune(rule)[0] for rule in path_rules(tree, to_inner_nodes=True))
    rules = list({(frozenset(merged(r.conditions)), r.label): r for r in shortened}.values())
    candidates = _candidates(rules, table)
    chosen, default = _choose(candidates, table)
    order = [at for at in np.lexsort((-candidates.votes, candidates.labels)) if chosen[at]]
    model = voting_rules(table, [rules[at] for at in order], default)
    return replace(model, votes=np.append(candidates.votes[order], 0.0))


def _candidates(rules: list[Rule], table: Table) -> _Candidates:
    """A rule's vote is its accuracy, with one more row right and one more wrong."""
    covered = [rows_where(rule.covers(table)) for rule in rules]
    votes = [
        (table.weights[rows] @ (table.labels[rows] == rule.label) + 1)
        / (table.weights[rows].sum() + 2)
        for rule, rows in zip(rules, covered, strict=True)
    ]
    test_bits = _test_bits(table)
    # The order of a rule's conditions tells nothing.
    bits = [
        sum(test_bits[condition.feature] for condition in rule.conditions)
        - math.log2(math.factorial(len(rule.conditions)))
        for rule in rules
    ]
    return _Candidates(
        np.cumsum([0, *map(len, covered)], dtype=np.int64),
        np.concatenate([np.empty(0, np.int32), *covered]),
        np.array([rule.label for rule in rules], dtype=np.int32),
        np.array(votes, dtype=np.float64),
        REDUNDANCY * np.maximum(bits, 1.0),
    )


def _test_bits(table: Table) -> Floats:
    """(features,) the bits to name a feature, and then a value or a side of a cut."""
    choices = table.schema.levels.astype(np.float64)
    for feature, order in zip(table.schema.numeric, table.order, strict=True):
        values = table.columns[feature].take(order)
        # Neighbouring cuts say nearly the same, so half of a cut's bits suffice.
        choices[feature] = 2 * math.sqrt(np.count_nonzero(values[1:] > values[:-1]) + 1)
    bits: Floats = np.log2(len(choices) * choices)
    return bits


def _choose(candidates: _Candidates, table: Table) -> tuple[Bools, int]:
    """Start with all rules, and drop or restore one at a time while that saves bits.

    Returns which are chosen, and the default class.
    """
    labels, weights, total = table.labels, table.weights, float(table.weights.sum())
    chosen = np.zeros(len(candidates.labels), dtype=np.bool_)
    totals = np.zeros((len(table), table.schema.outputs))
    for rule in range(len(chosen)):
        _toggle(candidates, rule, chosen, totals)
    default = int(table.class_weights.argmax())
    rivals = max(int(np.count_nonzero(table.class_weights)) - 1, 1)

    def error_bits(errors: float) -> float:
        """To say which rows are wrong, and what their classes are."""
        share = min(max(errors / total, 1e-12), 0.5)
        entropy = -share * math.log2(share) - (1 - share) * math.log2(1 - share)
        return total * entropy + errors * math.log2(rivals) + max(errors - total / 2, 0)

    for _ in range(MAX_PASSES):
        before, covered = chosen.copy(), totals.max(axis=1) > _NO_VOTE
        errors = weights @ (np.where(covered, totals.argmax(axis=1), default) != labels)
        for rule in np.argsort(candidates.votes, kind="stable").tolist():
            added = _added_errors(candidates, rule, chosen, totals, labels, weights, default)
            own_bits = -candidates.bits[rule] if chosen[rule] else candidates.bits[rule]
            if error_bits(errors + added) + own_bits < error_bits(errors):
                _toggle(candidates, rule, chosen, totals)
                errors += added
        uncovered = np.bincount(labels, weights * (totals.max(axis=1) <= _NO_VOTE))
        default = int(uncovered.argmax()) if uncovered.any() else default
        if np.array_equal(before, chosen):
            break
    return chosen, default


def _toggle(candidates: _Candidates, rule: int, chosen: Bools, totals: Floats) -> None:
    rows = candidates.rows[candidates.starts[rule] : candidates.starts[rule + 1]]
    chosen[rule] = not chosen[rule]
    totals[rows, candidates.labels[rule]] += candidates.votes[rule] * (1 if chosen[rule] else -1)


@borrowing_kernel
def _added_errors(
    candidates: _Candidates,
    rule: int,
    chosen: Bools,
    totals: Floats,
    labels: Ints,
    weights: Floats,
    default: int,
) -> float:
    """The weight that would turn wrong, less that which would turn right, on toggling a rule.

    totals: (rows, classes) the votes of the chosen rules.
    """
    change = -candidates.votes[rule] if chosen[rule] else candidates.votes[rule]
    added = 0.0
    for at in range(candidates.starts[rule], candidates.starts[rule + 1]):
        row = candidates.rows[at]
        old, old_votes, new, new_votes = default, _NO_VOTE, default, _NO_VOTE
        for label in range(totals.shape[1]):
            votes = totals[row, label]
            if votes > old_votes:
                old, old_votes = label, votes
            votes += change * (label == candidates.labels[rule])
            if votes > new_votes:
                new, new_votes = label, votes
        added += weights[row] * ((old == labels[row]) - (new == labels[row]))
    return added
