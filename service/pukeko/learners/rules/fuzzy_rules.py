from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.features.class_cuts import TIE
from pukeko.features.discretizers import SortedColumn, sorted_columns
from pukeko.kernels import kernel
from pukeko.learners import Learner
from pukeko.learners.rules.assembly import MinRows, rarest_first
from pukeko.learners.rules.quality import Quality
from pukeko.models.rules.fuzzy import DEFAULT_STRENGTH, SET_NAMES, FuzzyRuleSet
from pukeko.table import Table
from pukeko.table.folds import rows_where

# The outer sets peak this far in from the ends of the rows, so that outliers cannot stretch them.
_TAIL = 0.03
_TUNING_ROUNDS = 30
_MIN_CERTAINTY = 0.01


class _Rule(NamedTuple):
    """conditions: (feature, set) pairs. rows, degrees: the covered rows and their memberships."""

    conditions: tuple[tuple[int, int], ...]
    label: int
    rows: Ints
    degrees: Floats


class FuzzyRules(Learner):
    """Rules over overlapping sets such as low, medium and high, so answers change smoothly.

    Each class's rules are grown by FOIL gain on memberships. Certainties are then fitted
    together, so that rules which say the same thing do not count twice.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(FuzzyRules()).fit(*load_iris(return_X_y=True)).model_.size()
    {'rules': 15, 'conditions': 40}
    """

    algorithm: Literal["fuzzy_rules"] = "fuzzy_rules"
    sets: int = Field(
        default=3, ge=min(SET_NAMES), le=max(SET_NAMES), description="Sets for each number."
    )
    max_conditions: int = Field(default=4, ge=1, le=20, description="The most in one rule.")
    rules_per_class: int = Field(default=12, ge=1, le=200, description="The most for one class.")
    min_rows: MinRows = 2

    family = "rules"
    search_space = {"sets": [2, 3, 5], "max_conditions": [2, 4]}

    def fit(self, table: Table, rng: np.random.Generator) -> FuzzyRuleSet:
        sets = _Sets(table, self.sets)
        rules = [rule for label in rarest_first(table) for rule in self._class_rules(sets, label)]
        certainties = _certainties(table, rules)
        strengths = certainties * [rule.degrees @ table.weights[rule.rows] for rule in rules]
        strongest_first = np.argsort(-strengths, kind="stable")
        kept = strongest_first[certainties[strongest_first] >= _MIN_CERTAINTY]
        rules = [rules[at] for at in kept]
        conditions = [condition for rule in rules for condition in rule.conditions]
        features, chosen = np.array(conditions, dtype=np.int32).reshape(-1, 2).T.copy()
        return FuzzyRuleSet(
            table.schema,
            np.cumsum([0, *map(len, sets.peaks)], dtype=np.int32),
            np.concatenate(sets.peaks),
            np.cumsum([0, *(len(rule.conditions) for rule in rules)], dtype=np.int32),
            features,
            chosen,
            np.array([rule.label for rule in rules], dtype=np.int32),
            certainties[kept],
            np.array([*(_class_weights(table, rule) for rule in rules), table.class_weights]),
        )

    def _class_rules(self, sets: "_Sets", label: int) -> Iterator[_Rule]:
        """Yield one class's rules. Its covered rows lose weight by membership, and stay in."""
        table = sets.table
        weights, seen = table.weights.copy(), set()
        for _ in range(self.rules_per_class):
            rule = self._grow(sets, weights, label)
            if not rule.conditions:
                return
            weights[rule.rows] *= 1 - rule.degrees * (table.labels[rule.rows] == label)
            if frozenset(rule.conditions) not in seen:
                seen.add(frozenset(rule.conditions))
                yield rule

    def _grow(self, sets: "_Sets", weights: Floats, label: int) -> _Rule:
        table = sets.table
        rule = _Rule((), label, rows_where(weights >= 0), np.ones(len(table)))
        sides = (table.labels != label).astype(np.int32)
        parent = np.bincount(sides, weights, 2).astype(np.float64)
        quality = Quality("foil_gain", parent)
        while parent.all() and len(rule.conditions) < self.max_conditions:
            counts = sets.tally(rule.rows, sides, weights[rule.rows] * rule.degrees)
            gains = quality.of(counts, 0, parent)
            gains[counts[:, 0] < self.min_rows * (1 - TIE)] = 0
            for feature, _ in rule.conditions:
                gains[sets.starts[feature] : sets.starts[feature + 1]] = 0
            if gains.max(initial=0) <= TIE:
                break
            best = int(gains.argmax())
            feature = int(np.searchsorted(sets.starts, best, side="right")) - 1
            degrees = rule.degrees * sets.membership(rule.rows, feature, best)
            conditions = (*rule.conditions, (feature, best - int(sets.starts[feature])))
            rule = _Rule(conditions, label, rule.rows[degrees > 0], degrees[degrees > 0])
            parent = counts[best]
        return rule


class _Sets:
    """The sets of all features, numbered from starts[feature] on.

    A cell belongs to at most two, which are neighbours. lower: (rows, features) the first, or -1
    for a missing cell. upper_share: (rows, features) its membership of the second.
    """

    def __init__(self, table: Table, wanted: int) -> None:
        self.table = table
        places = table.x.copy()
        self.peaks = [np.empty(0) for _ in table.schema.features]
        for feature, cells in zip(table.schema.numeric, sorted_columns(table), strict=True):
            peaks = self.peaks[feature] = _peaks(cells, wanted)
            steps = np.arange(len(peaks))
            column = table.columns[feature]
            places[:, feature] = np.interp(column / 2, peaks / 2, steps) if len(peaks) else np.nan
        sizes = table.schema.levels + [len(peaks) for peaks in self.peaks]
        self.starts = np.append(0, np.cumsum(sizes))
        self.upper_share, whole = np.modf(places)
        self.lower = np.where(np.isnan(places), -1, whole + self.starts[:-1]).astype(np.int32)

    def tally(self, rows: Ints, sides: Ints, weights: Floats) -> Floats:
        """(sets, 2) the weight on each side, by membership. `weights` follow `rows`."""
        counts = np.zeros((self.starts[-1] + 1, 2))
        _tally(self.lower, self.upper_share, sides, rows, weights, counts)
        return counts[:-1]

    def membership(self, rows: Ints, feature: int, chosen: int) -> Floats:
        lower, share = self.lower[rows, feature], self.upper_share[rows, feature]
        return np.select([lower < 0, lower == chosen, lower == chosen - 1], [0, 1 - share, share])


def _peaks(cells: SortedColumn, wanted: int) -> Floats:
    """Return peaks at evenly spaced quantiles: fewer if values repeat, none for a constant."""
    if not len(cells.values) or cells.values[0] == cells.values[-1]:
        return np.empty(0)
    so_far = np.cumsum(cells.weights)
    depths = np.linspace(_TAIL, 1 - _TAIL, wanted) * so_far[-1]
    peaks = np.unique(cells.values[np.searchsorted(so_far, depths)])
    return peaks if len(peaks) > 1 else cells.values[[0, -1]]


def _class_weights(table: Table, rule: _Rule) -> Floats:
    weights = table.weights[rule.rows] * rule.degrees
    return np.bincount(table.labels[rule.rows], weights, len(table.schema.classes)).astype(float)


def _certainties(table: Table, rules: list[_Rule]) -> Floats:
    """Fit each rule's certainty, from 0 to 1, by iteratively raising the training likelihood.

    A rule gains where it gives the right class a larger share of its strength than it gives the
    row in all. One imaginary row pulls each towards its accuracy.
    """
    if not rules:
        return np.empty(0)
    rule_of = np.repeat(np.arange(len(rules)), [len(rule.rows) for rule in rules])
    rows = np.concatenate([rule.rows for rule in rules])
    degrees = np.concatenate([rule.degrees for rule in rules])
    is_right = table.labels[rows] == np.array([rule.label for rule in rules])[rule_of]
    prior = (table.class_weights / table.class_weights.sum())[table.labels]
    weights = table.weights[rows]
    accuracy = np.bincount(rule_of, weights * degrees * is_right) / np.bincount(
        rule_of, weights * degrees
    )
    certainties = accuracy
    for _ in range(_TUNING_ROUNDS):
        strengths = degrees * certainties[rule_of]
        own = np.bincount(rows, strengths * is_right, len(table)) + DEFAULT_STRENGTH * prior
        everything = np.bincount(rows, strengths, len(table)) + DEFAULT_STRENGTH
        earned = np.bincount(rule_of, weights * strengths * is_right / own[rows])
        claimed = np.bincount(rule_of, weights * degrees / everything[rows])
        certainties = np.minimum((earned + accuracy) / (claimed + 1), 1)
    return certainties


@kernel
def _tally(
    lower: Ints, upper_share: Floats, sides: Ints, rows: Ints, weights: Floats, counts: Floats
) -> None:
    for place in range(len(rows)):
        row = rows[place]
        for feature in range(lower.shape[1]):
            if lower[row, feature] >= 0:
                upper = weights[place] * upper_share[row, feature]
                counts[lower[row, feature], sides[row]] += weights[place] - upper
                counts[lower[row, feature] + 1, sides[row]] += upper
