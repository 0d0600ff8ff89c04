"""The base class of the kinds of job."""

from abc import ABC, abstractmethod
from typing import ClassVar

from pydantic import BaseModel

from pukeko.jobs.attempt import Attempt
from pukeko.store.leases import Outcome
from pukeko.store.records import Json, NewResource


class JobSpec(BaseModel, ABC):
    """All that is needed to do a job, as it waits in the queue."""

    kind: ClassVar[str]

    @abstractmethod
    async def run(self, attempt: Attempt) -> Outcome:
        """Hand pure tasks to the workers, and gather their results. It may be run again."""

    def as_json(self) -> Json:
        return self.model_dump(mode="json")


Submission = tuple[NewResource, JobSpec]
