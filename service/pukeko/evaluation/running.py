"""Evaluate a learner: one pure task for each split, and a step that gathers the results."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.evaluation.held_out import HeldOut, Splits
from pukeko.evaluation.own_costs import own_costs
from pukeko.evaluation.pitfalls import duplicates_across_folds, leaks
from pukeko.evaluation.protocols import Protocol, default_protocol, protocol_json
from pukeko.evaluation.splits import Split, SplitPlan, plan_splits
from pukeko.learners import Learner
from pukeko.learners.fitting import check_learner, fit_model
from pukeko.models import Model
from pukeko.notices import Notice, collect_notices
from pukeko.serving.predictor import predict_finite
from pukeko.table import Dataset, Table
from pukeko.table.labels import default_positive
from pukeko.table.prepared import PreparedData


@dataclass(frozen=True, eq=False)
class SplitResult:
    """One split's predictions. `test` holds their positions in the problem's table.

    peak_bytes: the memory that fitting and testing took, if that was measured.
    """

    repeat: int
    fold: int
    share: float
    test: Ints
    outputs: Floats
    labels: Ints
    training_rows: int
    prior: Floats
    fit_seconds: float
    size: dict[str, int]
    notices: tuple[Notice, ...]
    costs: Floats | None = None
    peak_bytes: int | None = None


def run_split(learner: Learner, table: Table, split: Split, seed: int) -> SplitResult:
    """Fit on the split's training rows, and predict its test rows."""
    return fit_and_test(learner, table, split, seed)[1]


def fit_and_test(
    learner: Learner, table: Table, split: Split, seed: int
) -> tuple[Model, SplitResult]:
    training = split.training_table(table)
    with collect_notices() as notices:
        started = time.perf_counter()
        model = fit_model(learner, training, split.rng(seed))
        seconds = time.perf_counter() - started
    outputs, labels = predict_finite(model, table.x[split.test])
    prior = prior_of(training)
    return model, SplitResult(
        repeat=split.repeat,
        fold=split.fold,
        share=split.share,
        test=split.test,
        outputs=outputs,
        labels=labels,
        training_rows=len(training),
        prior=prior,
        fit_seconds=seconds,
        size=model.size(),
        notices=tuple(notices),
        costs=own_costs(model, learner, prior),
    )


def prior_of(table: Table) -> Floats:
    """Return the class weights, or the target's mean: all that the baseline learns."""
    if table.schema.classes:
        return table.class_weights
    return np.array([np.average(table.y, weights=table.weights)])


def gather(plan: SplitPlan, results: Sequence[SplitResult]) -> HeldOut:
    """Pool the `run_split` results, in the plan's order, and warn of leaks and duplicates."""
    held = pool(plan, results)
    found = [*leaks(plan.prepared.table)]
    if held.method != "training_set":
        found += duplicates_across_folds(plan.prepared, [result.test for result in results])
    return held.warned(*found)


def pool(plan: SplitPlan, results: Sequence[SplitResult]) -> HeldOut:
    """Pool the results as `gather` does, without checking for leaks and duplicates."""
    prepared, table = plan.prepared, plan.prepared.table
    tested = np.concatenate([result.test for result in results])
    sizes = [len(result.test) for result in results]
    rows = prepared.rows[tested]
    from_fits = {(n.code, n.column): n for result in reversed(results) for n in result.notices}
    # Default costs follow the class shares, which differ a little from split to split.
    costs = [result.costs for result in results if result.costs is not None]
    return HeldOut(
        protocol=protocol_json(plan.protocol),
        target=table.schema.target.name,
        classes=table.schema.classes,
        positive=prepared.positive,
        splits=Splits(
            repeat=np.array([result.repeat for result in results], dtype=np.int32),
            fold=np.array([result.fold for result in results], dtype=np.int32),
            share=np.array([result.share for result in results]),
            training_rows=np.array([result.training_rows for result in results], dtype=np.int32),
            fit_seconds=np.array([result.fit_seconds for result in results]),
            prior=np.array([result.prior for result in results]),
        ),
        split=np.repeat(np.arange(len(results), dtype=np.int32), sizes),
        row=rows,
        unit=rows if plan.groups is None else plan.groups[tested],
        weight=table.weights[tested],
        actual=table.y[tested],
        outputs=np.concatenate([result.outputs for result in results]),
        label=np.concatenate([result.labels for result in results]),
        notices=(*prepared.notices, *plan.notices, *from_fits.values()),
        costs=np.mean(costs, axis=0) if costs else None,
    )


def evaluate(
    learner: Learner, table: Table, protocol: Protocol | None = None, seed: int = 1
) -> HeldOut:
    """Run a whole evaluation in this process. For a group or fold column, use `plan_splits`."""
    schema = table.schema
    positive = default_positive(schema.classes, table.class_weights) if schema.classes else None
    prepared = PreparedData(table, np.arange(len(table), dtype=np.int32), positive, ())
    dataset = Dataset((*schema.features, schema.target), (*table.x.T, table.y))
    check_learner(learner, table)
    plan = plan_splits(protocol or default_protocol(prepared), dataset, prepared, seed)
    return gather(plan, [run_split(learner, table, split, seed) for split in plan])
