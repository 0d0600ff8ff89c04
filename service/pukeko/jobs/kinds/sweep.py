"""Training and test scores against one parameter."""

from collections.abc import Sequence
from functools import partial

from pydantic import JsonValue

from pukeko.evaluation.splits import SplitPlan
from pukeko.evaluation.sweeps import Sweep, SweepResult, gather_sweep, run_sweep_task
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.jobs.kinds.study import Study
from pukeko.resources.experiments import SweepAnswer
from pukeko.resources.repository import Repository
from pukeko.store.leases import Outcome
from pukeko.store.records import Content


class SweepJob(JobSpec):
    kind = "sweep"

    study: Study
    parameter: str
    values: list[JsonValue]
    metric: str
    splits: int

    def sweep(self, plan: SplitPlan) -> Sweep:
        return Sweep(self.study.learner, plan, self.parameter, self.values, self.metric)

    async def run(self, attempt: Attempt) -> Outcome:
        attempt.total = len(self.values) * self.splits

        async def test(index: int) -> SweepResult:
            message = f"Trying value {index // self.splits + 1} of {len(self.values)}"
            return await attempt.step(partial(self._test, index), message)

        results = await attempt.each(range(attempt.total), test)
        return Outcome(await attempt.run(partial(self._gather, results)))

    def _test(self, index: int, repository: Repository) -> SweepResult:
        return run_sweep_task(self.sweep(self.study.plan(repository)), index, self.study.seed)

    def _gather(self, results: Sequence[SweepResult], repository: Repository) -> Content:
        curve = gather_sweep(self.sweep(self.study.plan(repository)), results)
        return SweepAnswer.content(**dict(curve))
