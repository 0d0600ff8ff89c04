"""Summarise an evaluation: metrics, intervals, per-class and per-fold results, and baseline."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Floats
from pukeko.evaluation import cautions
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.intervals import intervals
from pukeko.metrics import measures as m
from pukeko.metrics.ranking import auc_of
from pukeko.models import Json
from pukeko.notices import Notice

MAX_FOLDS_IN_FULL = 200
MAX_FOLDS_LISTED = 1200

Metrics = dict[str, float | None]


class ClassMeasures(BaseModel):
    """One class against the rest."""

    support: int | float = Field(description="Its rows, by weight, averaged over repeats.")
    tpr: float | None = Field(description="Recall: the share of its rows that were found.")
    fpr: float | None = Field(description="The share of other rows that were taken for it.")
    tnr: float | None = Field(description="Specificity: 1 − fpr.")
    fnr: float | None = Field(description="1 − tpr.")
    precision: float | None = Field(description="The share of rows given this label that have it.")
    f: float | None = Field(description="The F-measure, in which recall counts `beta` times.")
    auc: float | None = Field(description="The area under its ROC curve.")
    pd: float | None = Field(
        description="One minus the distance to the perfect classifier, where `w` weighs misses."
    )


class Fold(BaseModel):
    repeat: int = Field(description="The repeat or bootstrap round, counted from 0.")
    fold: int
    rows: int = Field(description="The rows tested.")
    training_rows: int | None
    fit_seconds: float | None
    peak_bytes: int | None = Field(
        default=None, description="In an experiment: the most memory that fitting and testing took."
    )
    size: dict[str, int] | None = Field(default=None, description="In an experiment: the model's.")
    metrics: Metrics = Field(
        description=f"Only the leading metric where there are over {MAX_FOLDS_IN_FULL} folds."
    )


class Baseline(BaseModel):
    """The result of always answering the training rows' commonest class, or their mean."""

    label: str | None = Field(description="That class.")
    value: float | None = Field(description="That mean.")
    metrics: Metrics


class Summary(BaseModel):
    protocol: Json = Field(
        description="As requested, less any `assignment`. The method is `test_set` for a stored "
        "model on other rows, and `predictions` for predictions made elsewhere."
    )
    target: str
    rows: int = Field(description="How many different rows were tested.")
    classes: tuple[str, ...] = Field(description="Empty for regression.")
    positive: str | None
    metrics: Metrics = Field(description="Pooled over the test rows; null where undefined.")
    per_class: dict[str, ClassMeasures]
    averages: dict[str, ClassMeasures] = Field(
        description="The `macro` (plain) and `weighted` (by size) means of `per_class`."
    )
    intervals: dict[str, tuple[float, float]] = Field(
        description="Each metric's 95% interval, where it has one. Repeats do not narrow it."
    )
    folds: list[Fold] = Field(description=f"The first {MAX_FOLDS_LISTED:,} splits.")
    baseline: Baseline
    warnings: list[Notice]


def summarize(held: HeldOut) -> Summary:
    summary = _figures(held)
    summary.warnings += _cautions(held, summary)
    return summary


def _figures(held: HeldOut) -> Summary:
    by_split = held.sums_by_split()
    sums = {name: held.splits.share @ values for name, values in by_split.items()}
    values = {name: float(value) for name, value in m.measures(sums).items()}
    sample, sample_auc = held.one_repeat(), None
    per_class: dict[str, ClassMeasures] = {}
    averages: dict[str, ClassMeasures] = {}
    if held.classes:
        sample_auc = auc_of(sample, with_influence=True)
        auc = sample_auc if sample is held else auc_of(held)
        values["auc"] = auc.weighted
        rates = m.class_rates(sums) | {"auc": auc.by_class}
        per_class, averages = _by_class(held.classes, rates, sums["support"])
    ranges = intervals(sample, values, sample_auc)
    return Summary(
        protocol=held.protocol,
        target=held.target,
        rows=len(held.distinct_rows),
        classes=held.classes,
        positive=held.positive,
        metrics=_in_order(held, values),
        per_class=per_class,
        averages=averages,
        intervals={name: ends for name, ends in ranges.items() if ends and np.isfinite(ends).all()},
        folds=_folds(held, by_split),
        baseline=_baseline(held, by_split),
        warnings=list(held.notices),
    )


def reweighed(summary: Summary, held: HeldOut, beta: float, w: float) -> Summary:
    """Return the summary with F and Pd recomputed, reusing the AUCs to avoid a sort.

    beta: how much more recall counts than precision in F. w: the weight of misses in Pd.
    """
    if not held.classes:
        return summary
    sums = m.class_sums(held.confusion_matrix(held.label))
    auc = np.array([summary.per_class[label].auc for label in held.classes], dtype=np.float64)
    rates = m.class_rates(sums, beta, w) | {"auc": auc}
    per_class, averages = _by_class(held.classes, rates, sums["support"])
    return summary.model_copy(update={"per_class": per_class, "averages": averages})


def metrics_of(held: HeldOut) -> Metrics:
    """Return only the pooled metrics."""
    return _in_order(held, held.scores() | ({"auc": auc_of(held).weighted} if held.classes else {}))


def _in_order(held: HeldOut, values: dict[str, float]) -> Metrics:
    return {name: m.defined(values[name]) for name in m.METRICS[held.task] if name in values}


def _by_class(
    classes: tuple[str, ...], rates: m.Sums, support: Floats
) -> tuple[dict[str, ClassMeasures], dict[str, ClassMeasures]]:
    per_class = {
        label: ClassMeasures(
            support=m.tally(support[code]),
            **{name: m.defined(values[code]) for name, values in rates.items()},
        )
        for code, label in enumerate(classes)
    }
    averages = {
        kind: ClassMeasures(
            support=m.tally(support.sum()),
            **{name: m.defined(m.mean_of_defined(rate, weights)) for name, rate in rates.items()},
        )
        for kind, weights in (("macro", 1.0), ("weighted", support))
    }
    return per_class, averages


def _folds(held: HeldOut, by_split: m.Sums) -> list[Fold]:
    splits, values = held.splits, m.measures(by_split)
    if len(splits) > MAX_FOLDS_IN_FULL:
        values = {m.HEADLINE[held.task]: values[m.HEADLINE[held.task]]}
    elif held.classes:
        values["auc"] = held.auc_by_split()
    sizes = np.bincount(held.split).tolist()
    lines = {name: line.tolist() for name, line in values.items()}
    return [
        Fold(
            repeat=int(splits.repeat[index]),
            fold=int(splits.fold[index]),
            rows=sizes[index],
            training_rows=int(splits.training_rows[index]) or None,
            fit_seconds=float(splits.fit_seconds[index]) or None,
            metrics=_in_order(held, {name: line[index] for name, line in lines.items()}),
        )
        for index in range(min(len(splits), MAX_FOLDS_LISTED))
    ]


def _baseline(held: HeldOut, by_split: m.Sums) -> Baseline:
    prior = held.splits.prior
    if not held.classes:
        metrics = metrics_of(replace(held, outputs=prior[held.split]))
        return Baseline(label=None, value=m.defined(prior.mean()), metrics=metrics)
    # The rows of one class in one split all fare alike, so one weighted row stands for them.
    split, code = (part.astype(np.int32) for part in np.nonzero(by_split["support"]))
    shares = prior / prior.sum(axis=1, keepdims=True)
    commonest = int(shares.sum(axis=0).argmax())
    # With balanced classes, each fold's training majority is its test minority; use one label.
    constant = replace(
        held,
        split=split,
        row=split,
        unit=split,
        weight=by_split["support"][split, code],
        actual=code.astype(np.float64),
        outputs=shares[split],
        label=np.full_like(split, commonest),
        has_probabilities=True,
    )
    values = constant.scores()
    values["auc"] = 0.5 if len(set(code.tolist())) > 1 else np.nan
    return Baseline(label=held.classes[commonest], value=None, metrics=_in_order(held, values))


def _cautions(held: HeldOut, summary: Summary) -> list[Notice]:
    unpredicted = [
        label for label, own in summary.per_class.items() if own.support and own.precision is None
    ]
    # A bootstrap's figures include its training rows, which an overfitted model gets right.
    unseen = held.out_of_bag()
    judged = summary if unseen is held else _figures(unseen)
    return [
        *cautions.no_better_than_baseline(
            unseen, judged.metrics, judged.intervals, judged.baseline.metrics, judged.baseline.label
        ),
        *cautions.never_predicted(unpredicted),
        *cautions.undefined_metrics(held, summary.metrics),
    ]
