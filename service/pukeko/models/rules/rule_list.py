"""A list of crisp rules, tried in order or put to a vote."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from pukeko.arrays import Floats
from pukeko.models.model import Json, Model, View
from pukeko.models.rules import listing
from pukeko.models.rules.condition import condition_json, condition_text
from pukeko.models.rules.premises import Premises
from pukeko.models.rules.sql import ordered_sql, voting_sql
from pukeko.models.sql.values import sql_value
from pukeko.stored import FloatMatrix, FloatVector, IntVector, Nested, require

# Votes are counted in whole millionths, so that every database adds them up as we do.
FULL_VOTE = 1_000_000
# Imaginary rows, spread over the classes, that keep a small rule from claiming certainty.
_SMOOTHING_ROWS = 2.0
_MAX_RULES_IN_A_SENTENCE = 3


@dataclass(frozen=True, eq=False)
class RuleList(Model):
    """The last rule is the default, and has no conditions.

    labels: (rules,) the class that each answers.
    counts: (rules, classes) the training weight that each decides, or votes on.
    counts_alone: (rules, classes) the same if it were the only rule.
    votes: (rules,) from 0 to 1, or None where the first rule that matches decides.
    notes: what the learner has to add about each rule but the default.
    findings: what else the learner shows in the structure; `remarks` say it in the text.
    """

    form = "rules"

    premises: Nested[Premises]
    labels: IntVector
    counts: FloatMatrix
    counts_alone: FloatMatrix
    votes: FloatVector | None = None
    notes: dict[Literal["kind", "fitness"], tuple[str, ...]] = field(default_factory=dict)
    findings: Json = field(default_factory=dict)
    remarks: tuple[str, ...] = ()

    def predict(self, x: Floats) -> Floats:
        if self.votes is None:
            return self.premises.blend(x, self._probabilities, ordered=True)
        blended = self.premises.blend(x, self._ballots_and_doubts, ordered=False)
        totals: Floats = blended[:, :-1] + blended[:, -1:] * self._seen
        totals[~totals.any(axis=1)] = self._probabilities[-1]
        totals /= totals.sum(axis=1, keepdims=True)
        return totals

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        shares = self.premises.firing(row, ordered=self.votes is None)
        if self.votes is not None:
            shares[-1] = not shares[:-1].any()
        strengths = shares if self.votes is None else shares * self.votes
        fired = sorted(np.flatnonzero(shares).tolist(), key=lambda rule: -strengths[rule])
        rules = [self._rule_json(rule) | {"share": float(shares[rule])} for rule in fired]
        if not shows_rows:
            rules = [*map(listing.anonymous, rules)]
        probabilities = self.predict(np.array(row, ndmin=2))[0]
        explanation = {"text": self._sentence(rules, probabilities, label), "rules": rules}
        if self.votes is None or shares[-1]:
            return explanation
        totals = np.bincount(self.labels[:-1], strengths[:-1], len(self.schema.classes))
        return explanation | {"votes": dict(zip(self.schema.classes, totals.tolist(), strict=True))}

    def structure(self, view: View) -> Json:
        shown = self._shown(view.depth)
        return self.findings | {
            "form": self.form,
            "ordered": self.votes is None,
            "rules": [self._rule_json(rule) for rule in range(shown)],
            "hidden_rules": self._default - shown,
            "default": self._rule_json(self._default),
        }

    def text(self, view: View) -> str:
        return listing.as_text(self.schema, *self._listing(view.depth))

    def dot(self, view: View) -> str:
        depth = listing.MAX_RULES_DRAWN if view.depth is None else view.depth
        return listing.as_drawing(self.schema, *self._listing(depth))

    def size(self) -> dict[str, int]:
        return {"rules": len(self.labels), "conditions": len(self.premises.features)}

    def importance(self) -> Floats:
        premises, width = self.premises, len(self.schema.features)
        return listing.share_out(
            self.counts, self.counts_alone[-1], premises.starts, premises.features, width
        )

    def sql(self) -> str:
        if not self._default:
            return sql_value(self.schema.target, int(self.labels[-1]))
        if self.votes is None:
            return ordered_sql(self.schema, self.premises, self.labels, self._probabilities)
        return voting_sql(self.schema, self.premises, self.labels, self._ballots)

    def check(self) -> None:
        rules, classes = len(self.premises), len(self.schema.classes)
        self.premises.check_against(self.schema)
        require(rules > 0 and not self.premises[rules - 1], "the last rule is a default")
        require(len(self.labels) == rules, "each rule has a class")
        require(((self.labels >= 0) & (self.labels < classes)).all(), "classes exist")
        listing.check_counts(rules, classes, self.counts, self.counts_alone)
        if self.votes is not None:
            require(len(self.votes) == rules, "each rule has a vote")
            require(((self.votes >= 0) & (self.votes <= 1)).all(), "votes lie between 0 and 1")
        require(all(len(n) == rules - 1 for n in self.notes.values()), "each rule has its notes")
        json.dumps(self.findings, allow_nan=False)

    @property
    def _default(self) -> int:
        return len(self.labels) - 1

    @cached_property
    def _seen(self) -> Floats:
        """(classes,) 1 for a class that occurred in training."""
        return np.where(self.counts_alone[-1] > 0, 1.0, 0.0)

    @cached_property
    def _probabilities(self) -> Floats:
        """(rules, classes) smoothed class shares, in which a rule's own class always leads."""
        smoothed: Floats = self.counts + _SMOOTHING_ROWS * self._seen / self._seen.sum()
        smoothed[np.arange(len(smoothed)), self.labels] = smoothed.max(axis=1) * (1 + 1e-9)
        smoothed /= smoothed.sum(axis=1, keepdims=True)
        return smoothed

    @cached_property
    def _ballots(self) -> Floats:
        assert self.votes is not None
        return np.append(np.maximum(np.round(self.votes[:-1] * FULL_VOTE), 1), 0)

    @cached_property
    def _ballots_and_doubts(self) -> Floats:
        """(rules, classes + 1) each rule's ballot, then what it adds to every class alike.

        That doubt changes no winner. It gives a rule that fires alone its own probability.
        """
        rules = np.arange(len(self.labels))
        own = self._probabilities[rules, self.labels]
        outputs = np.zeros((len(rules), len(self.schema.classes) + 1))
        outputs[rules, self.labels] = self._ballots
        outputs[:, -1] = self._ballots * (1 - own) / np.maximum(self._seen.sum() * own - 1, 0.1)
        return outputs

    def _shown(self, depth: int | None) -> int:
        return self._default if depth is None else min(depth, self._default)

    def _figures(self, counts: Floats, rule: int) -> Json:
        total = float(self.counts_alone[-1].sum())
        return listing.figures_json(counts[rule], int(self.labels[rule]), total)

    def _notes_on(self, rule: int) -> dict[str, str]:
        return {name: notes[rule] for name, notes in self.notes.items()}

    def _rule_json(self, rule: int) -> Json:
        columns, classes = self.schema.features, self.schema.classes
        described = {
            "number": rule + 1 if rule < self._default else None,
            "conditions": [condition_json(c, columns[c.feature]) for c in self.premises[rule]],
            "label": classes[self.labels[rule]],
            **self._figures(self.counts, rule),
            "distribution": dict(zip(classes, self.counts[rule].tolist(), strict=True)),
        }
        if rule == self._default:
            return described
        described |= self._notes_on(rule)
        if self.votes is None:
            return described | {"alone": self._figures(self.counts_alone, rule)}
        return described | {"vote": float(self.votes[rule])}

    def _listing(self, depth: int | None) -> tuple[list[str], list[listing.Line], int]:
        shown, columns = self._shown(depth), self.schema.features
        lines = []
        for rule in [*range(shown), self._default]:
            figures = listing.figures_text(self._figures(self.counts, rule))
            if rule < shown and self.votes is not None:
                figures["vote"] = f"{self.votes[rule]:.3g}"
            if rule < shown:
                figures |= self._notes_on(rule)
            conditions = [condition_text(c, columns[c.feature]) for c in self.premises[rule]]
            number = rule + 1 if rule < shown else None
            lines.append(listing.Line(number, conditions, int(self.labels[rule]), figures))
        how = (
            "The first rule that matches decides. Figures count the rows that reach a rule."
            if self.votes is None
            else "Every rule that matches votes for its class."
        )
        return [how, *self.remarks], lines, self._default - shown

    def _sentence(self, rules: list[Json], probabilities: Floats, label: int) -> str:
        answer = f"{self.schema.target.name} = {self.schema.classes[label]}"
        is_likeliest = label == probabilities.argmax()
        if not is_likeliest:
            answer += f" with a probability of {probabilities[label]:.3f}"
        if len(rules) == 1 and rules[0]["number"] is None:
            return f"No rule matches, so the default applies: {answer}."
        if len(rules) == 1:
            text = f"Rule {rules[0]['number']} fires: {listing.premise_text(rules[0])}, so {answer}"
            # Its accuracy is that of its own class.
            if is_likeliest and "rows" in rules[0]:
                figures = listing.figures_text(rules[0])
                text += f" (coverage {figures['coverage']}, accuracy {figures['accuracy']})"
            return f"{text}."
        parts = [
            f"{_name(rule)} says {rule['label']} with "
            + (f"{rule['share']:.0%}" if self.votes is None else f"a vote of {rule['vote']:.3g}")
            for rule in rules[:_MAX_RULES_IN_A_SENTENCE]
        ]
        parts += ["…"] * (len(rules) > len(parts))
        opening = "Missing values share the row among" if self.votes is None else "It matches"
        return f"{opening} {len(rules)} rules: {'; '.join(parts)}. Together they give {answer}."


def _name(rule: Json) -> str:
    return (
        f"rule {rule['number']} ({listing.premise_text(rule)})" if rule["number"] else "the default"
    )
