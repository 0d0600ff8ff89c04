"""Training and test scores against one parameter, or against the number of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel, Field, JsonValue

from pukeko.errors import InvalidInput, quoted
from pukeko.evaluation.protocols import MAX_SPLITS
from pukeko.evaluation.running import SplitResult, fit_and_test, pool
from pukeko.evaluation.splits import Split, SplitPlan, require_room
from pukeko.evaluation.summary import Metrics, metrics_of, summarize
from pukeko.learners import Learner
from pukeko.learners.parameters import require_fit_for, with_parameters
from pukeko.metrics.measures import METRICS, require_metric
from pukeko.notices import Notice
from pukeko.serving.predictor import predict_finite
from pukeko.table import Table
from pukeko.table.folds import choose_share

ROWS = "rows"
MAX_VALUES = 100
MAX_TRAINING_ROWS_SCORED = 5000


class SweepPoint(BaseModel):
    value: JsonValue
    train: float | None = Field(description="The metric on the rows that were learnt from.")
    test: float | None = Field(description="The metric on the held-out rows.")
    interval: tuple[float, float] | None = Field(description="The 95% interval of `test`.")
    training_rows: float = Field(description="The mean over the splits.")
    fit_seconds: float = Field(description="The median.")
    size: dict[str, float] = Field(description="The mean.")
    train_metrics: Metrics
    test_metrics: Metrics


class SweepCurve(BaseModel):
    parameter: str
    metric: str
    points: list[SweepPoint]
    best: JsonValue = Field(
        description="The value with the best test score. Having been chosen, that score is "
        "optimistic; `tuned` gives an honest one."
    )
    warnings: list[Notice]


@dataclass(frozen=True, eq=False)
class SweepResult:
    train: SplitResult
    test: SplitResult


@dataclass(frozen=True, eq=False)
class Sweep:
    """A task for each value and split. Every value meets the same splits.

    parameter: a name, a path such as `base.min_leaf`, or `rows`, whose values are counts, or
    shares of each split's training rows, up to 1.
    """

    learner: Learner
    plan: SplitPlan
    parameter: str
    values: Sequence[JsonValue]
    metric: str

    def __len__(self) -> int:
        return len(self.values) * len(self.plan)

    def learner_at(self, value: JsonValue) -> Learner:
        if self.parameter == ROWS:
            return self.learner
        return with_parameters(self.learner, {self.parameter: value})

    def check(self) -> None:
        """Raise for any problem that can be detected without fitting."""
        table, first = self.plan.prepared.table, self.plan[0]
        task = table.schema.task
        require_metric(self.metric, METRICS[task])
        most = min(MAX_VALUES, MAX_SPLITS // len(self.plan))
        if not 1 <= len(self.values) <= most:
            raise InvalidInput(
                "bad_sweep",
                f"With this protocol a sweep takes 1 to {most} 'values', not {len(self.values)}.",
            )
        scored = len(first.test) + min(len(first.train), MAX_TRAINING_ROWS_SCORED)
        require_room(table, len(self), len(self) * scored)
        for value in self.values:
            if self.parameter == ROWS:
                _require_row_count(value, len(table))
            require_fit_for(self.learner_at(value), table)


def run_sweep_task(sweep: Sweep, index: int, seed: int) -> SweepResult:
    position, split_index = divmod(index, len(sweep.plan))
    table, split = sweep.plan.prepared.table, sweep.plan[split_index]
    (rng,) = split.rng(seed).spawn(1)
    value = sweep.values[position]
    if sweep.parameter == ROWS and isinstance(value, int | float):
        split = _with_fewer_rows(
            table, split, value if value > 1 else value * len(split.train), rng
        )
    model, tested = fit_and_test(sweep.learner_at(value), table, split, seed)
    scored = _with_fewer_rows(table, split, MAX_TRAINING_ROWS_SCORED, rng).train
    outputs, labels = predict_finite(model, table.x[scored])
    trained = replace(tested, test=scored, outputs=outputs, labels=labels, share=1.0)
    return SweepResult(trained, tested)


def gather_sweep(sweep: Sweep, results: Sequence[SweepResult]) -> SweepCurve:
    """Build the curve from the results of `run_sweep_task` for each index, in order."""
    plan, splits = sweep.plan, len(sweep.plan)
    points = [
        _point(sweep, value, results[position * splits : (position + 1) * splits])
        for position, value in enumerate(sweep.values)
    ]
    sign = 1 if METRICS[plan.prepared.table.schema.task][sweep.metric].higher_is_better else -1
    merits = [-np.inf if point.test is None else sign * point.test for point in points]
    from_fits = {(n.code, n.column): n for result in results for n in result.test.notices}
    return SweepCurve(
        parameter=sweep.parameter,
        metric=sweep.metric,
        points=points,
        best=sweep.values[int(np.argmax(merits))],
        warnings=[*plan.prepared.notices, *plan.notices, *from_fits.values()],
    )


def _point(sweep: Sweep, value: JsonValue, results: Sequence[SweepResult]) -> SweepPoint:
    tests = [result.test for result in results]
    held = pool(sweep.plan, tests)
    test = summarize(held)
    train = metrics_of(pool(sweep.plan, [result.train for result in results]))
    return SweepPoint(
        value=value,
        train=train[sweep.metric],
        test=test.metrics[sweep.metric],
        interval=test.intervals.get(sweep.metric),
        training_rows=float(held.splits.training_rows.mean()),
        fit_seconds=held.fit_seconds,
        size={unit: sum(t.size.get(unit, 0) for t in tests) / len(tests) for unit in tests[0].size},
        train_metrics=train,
        test_metrics=test.metrics,
    )


def _require_row_count(value: JsonValue, rows: int) -> None:
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else 0
    if not (0 < number <= rows and (number < 1 or number % 1 == 0)):
        raise InvalidInput(
            "bad_sweep",
            f"{quoted(value)} is no number of rows. Give whole numbers up to {rows}, or shares "
            "of the training rows up to 1.",
        )


def _with_fewer_rows(table: Table, split: Split, rows: float, rng: np.random.Generator) -> Split:
    if rows >= len(split.train):
        return split
    targets = table.without_features().take(split.train)
    kept = choose_share(targets, max(rows, 1) / len(split.train), rng)
    draws = None if split.draws is None else split.draws[kept]
    return replace(split, train=split.train[kept], draws=draws)
