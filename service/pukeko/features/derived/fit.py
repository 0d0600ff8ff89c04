"""Choosing and fitting the features that a learner gets from dates, categories and text."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice
from typing import Literal

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.derived.categories import CategoryScores, fit_category_scores
from pukeko.features.derived.category_choice import MIN_Z, choose_category_scores, has_many_values
from pukeko.features.derived.date_spans import DateSpan, date_spans
from pukeko.features.derived.dates import READABLE_PARTS, DateGap, DateParts, Part, date_part
from pukeko.features.derived.embedder import embedder_name
from pukeko.features.derived.meaning import fit_meaning_scores
from pukeko.features.derived.phrases import choose_phrases
from pukeko.features.derived.step import Derived, Deriver
from pukeko.features.derived.target import Target, association, banded, max_classes_scored
from pukeko.features.derived.text_fit import fit_text_scores
from pukeko.features.derived.text_scores import TextLength, TextScores
from pukeko.table import Schema, Table
from pukeko.table.folds import RowSplit, fold_rows

# readable: calendar parts and phrases, for models that people read. Categories stay as they are.
# independent: scores too, but none that repeats another, for a learner that multiplies evidence.
# selected: all that are seen to matter alone, for learners that a useless feature harms.
# all: every calendar part and gap as well, for learners that find what matters only together.
Style = Literal["readable", "independent", "selected", "all"]

# Bagging takes this count too, since only then does `fold_rows` give it the same folds.
FOLDS = 5
MAX_ROWS_SAMPLED = 30_000
MAX_GAPS_TRIED, MAX_GAPS = 200, 15
# A useless branch costs a reader more than a useless feature costs other models.
MIN_Z_TO_SHOW = 4.0
_PARTS: dict[Style, tuple[Part, ...]] = {
    "readable": READABLE_PARTS,
    "independent": ("weekday", "month", "hour_band"),
    "selected": ("weekday", "month", "day", "hour_band", "time_of_day"),
    "all": ("weekday", "month", "day", "day_of_year", "hour_band", "time_of_day"),
}

# A deriver, and its cells for the training rows.
Fitted = tuple[Deriver, Floats]


def derive_features(
    table: Table, style: Style, rng: np.random.Generator, may_embed: bool = True
) -> tuple[Derived | None, Table]:
    """Return the step, or None if it would change nothing, and the table to learn from.

    That table differs from what the step makes of the same rows: a feature that has seen the
    target is cross-fitted, so that a learner trusts it no more than it deserves on new rows.

    may_embed: whether there is time to run the operator's sentence model, if one is named.
    """
    fitter = _Fitter(table, style, rng, embeds=may_embed and bool(embedder_name()))
    fitted = [*fitter.dates(), *fitter.texts(), *fitter.categories()]
    features = table.schema.features
    kept = [
        position
        for position, column in enumerate(features)
        if column.type != "text" and not (fitter.scores_categories and has_many_values(column))
    ]
    if not (kept or fitted):
        # Nothing tells of the target, but a learner needs some feature.
        if features[0].type == "text":
            fitted = [fitter.computed(TextLength.of(table.x, 0))]
        else:
            kept = [0]
    spans = fitter.spans(kept)
    if len(kept) == len(features) and not (fitted or spans):
        return None, table.as_it_is()
    step = Derived(np.array(kept, dtype=np.int32), tuple(deriver for deriver, _ in fitted), spans)
    schema = Schema(step.output_features(features), table.schema.target)
    derived = table.with_features(schema, step.joined(table.x, [cells for _, cells in fitted]))
    is_cross_fitted = any(isinstance(own, CategoryScores | TextScores) for own in step.derivers)
    return step, replace(derived, splits=fitter.splits if is_cross_fitted else ())


def scores_categories(table: Table, style: Style) -> bool:
    """Whether scores replace many categories. They must not, if some class would have none."""
    classes = np.count_nonzero(table.class_weights) if table.schema.classes else 0
    # A score for each class would count one column's evidence many times over.
    most = 2 if style == "independent" else max_classes_scored(table)
    return "categories" in table.derive and style != "readable" and bool(classes <= most)


class _Fitter:
    def __init__(self, table: Table, style: Style, rng: np.random.Generator, embeds: bool) -> None:
        self.table, self.style, self._learners_rng, self.embeds = table, style, rng, embeds
        self.scores_categories = scores_categories(table, style)

    @cached_property
    def rng(self) -> np.random.Generator:
        """A stream of its own, so that looking for features changes no learner's draws."""
        return np.random.default_rng(deepcopy(self._learners_rng).integers(2**62))

    @cached_property
    def splits(self) -> tuple[RowSplit, ...]:
        return tuple(fold_rows(self.table, FOLDS, self.rng))

    @cached_property
    def target(self) -> Target:
        return Target.of(self.table)

    @cached_property
    def sample(self) -> tuple[Table, Target]:
        """The rows on which features are chosen."""
        if len(self.table) <= MAX_ROWS_SAMPLED:
            return self.table, self.target
        rows = self.rng.choice(len(self.table), MAX_ROWS_SAMPLED, replace=False)
        return (sample := self.table.sample(rows)), Target.of(sample)

    def dates(self) -> Iterator[Fitted]:
        dates = self._features("date") if "dates" in self.table.derive else []
        for date in dates:
            seconds = np.asarray(self.sample[0].x)[:, date]
            parts = [part for part in _PARTS[self.style] if self._keeps(date_part(seconds, part))]
            if parts:
                yield self.computed(DateParts((date,), tuple(parts), self.style != "readable"))
        gaps = map(DateGap, islice(combinations(dates, 2), MAX_GAPS_TRIED))
        cells = {gap: gap.compute(self.sample[0].x)[:, 0] for gap in gaps}
        kept = sorted(
            (gap for gap in cells if self._keeps(cells[gap])), key=lambda gap: -self._z(cells[gap])
        )
        yield from map(self.computed, kept[:MAX_GAPS])

    def spans(self, kept: list[int]) -> tuple[DateSpan, ...]:
        # A tree or a rule answers alike for all dates past its last cut.
        if (
            self.style == "readable"
            or "dates" not in self.table.derive
            or not self._features("date")
        ):
            return ()
        return tuple(date_spans(self.table, kept, self.sample))

    def texts(self) -> Iterator[Fitted]:
        for text in self._features("text"):
            is_scored = self.style != "readable"
            if self.style != "independent" and (
                phrases := choose_phrases(self.table, text, self.target, is_scored)
            ):
                yield self.computed(phrases)
            if not is_scored:
                continue
            yield fit_text_scores(self.table.x, text, self.target, self.splits, self.rng)
            if self.embeds and self.style != "independent":
                yield fit_meaning_scores(self.table.x, text, self.target, self.splits)
            length = TextLength.of(self.table.x, text)
            if self._keeps(length.compute(self.sample[0].x)[:, 0]):
                yield self.computed(length)

    def categories(self) -> Iterator[Fitted]:
        if not self.scores_categories:
            return
        features, is_independent = self.table.schema.features, self.style == "independent"
        dates, numbers = "dates" in self.table.derive, self.style == "all"
        for choice in choose_category_scores(*self.sample, dates, numbers, not is_independent):
            if is_independent:
                if features[choice.keys[0].feature].type != "nominal" or not choice.has_effects:
                    continue
                choice = choice._replace(has_count=False)
            yield fit_category_scores(self.table.x, self.target, self.splits, choice)

    def computed(self, deriver: Deriver) -> Fitted:
        return deriver, deriver.compute(self.table.x)

    def _features(self, kind: str) -> list[int]:
        return [at for at, column in enumerate(self.table.schema.features) if column.type == kind]

    def _keeps(self, cells: Floats) -> bool:
        """Whether a feature is worth making, by its cells in the sample."""
        if not np.fmax.reduce(cells) > np.fmin.reduce(cells):
            return False
        least = MIN_Z_TO_SHOW if self.style == "readable" else MIN_Z
        return self.style == "all" or self._z(cells) > least

    def _z(self, cells: Floats) -> float:
        target = self.sample[1]
        distinct, codes = np.unique(cells, return_inverse=True)
        groups: Ints = codes.astype(np.int32) if len(distinct) <= 32 else banded(cells)
        return association(groups, target.residuals(), target.weights).z
