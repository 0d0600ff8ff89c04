"""The kinds of job, a file each."""

import asyncio

from pydantic import ValidationError

from pukeko.errors import WorkFailed
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.evaluate import EstimateJob, JudgeJob, TestJob
from pukeko.jobs.kinds.experiment import ExperimentJob
from pukeko.jobs.kinds.log_dataset import LogDatasetJob
from pukeko.jobs.kinds.score import ScoreJob
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.jobs.kinds.sweep import SweepJob
from pukeko.jobs.kinds.train import TrainJob
from pukeko.store.leases import Outcome

_SPECS: tuple[type[JobSpec], ...] = (
    TrainJob,
    EstimateJob,
    TestJob,
    JudgeJob,
    ExperimentJob,
    SweepJob,
    ScoreJob,
    LogDatasetJob,
)
_BY_KIND = {spec.kind: spec for spec in _SPECS}


async def run_job(attempt: Attempt) -> Outcome:
    kind = _BY_KIND[attempt.lease.kind]
    try:
        # On a thread, since `tuned` checks each of its settings.
        spec = await asyncio.to_thread(kind.model_validate, attempt.lease.spec)
    except ValidationError as error:  # Its plug-in has been uninstalled since it was queued.
        raise WorkFailed("learner_missing", error.errors()[0]["msg"]) from error
    return await spec.run(attempt)
