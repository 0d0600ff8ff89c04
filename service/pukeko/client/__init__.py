"""The Python client.

    client = Client("localhost:8000")
    model = client.train("loans.csv", "c45", target="late")
    print(model.metrics["accuracy"])
    model.predict([{"age": 31, "housing": "own"}])

The names below are all that is public.
"""

from pukeko.client._aliases import Alias
from pukeko.client._client import Client
from pukeko.client._datasets import Dataset
from pukeko.client._errors import Cancelled, StillRunning, Unreachable
from pukeko.client._evaluations import Evaluation
from pukeko.client._experiments import Experiment, Sweep
from pukeko.client._models import Model
from pukeko.client._resources import Collection, Job, Resource
from pukeko.client._views import View
from pukeko.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    PukekoError,
    PukekoWarning,
    TooLarge,
    TooMany,
    Unauthorized,
    Unavailable,
    WorkFailed,
)

__all__ = [
    "Alias",
    "Cancelled",
    "Client",
    "Collection",
    "Conflict",
    "Dataset",
    "Evaluation",
    "Experiment",
    "Forbidden",
    "InvalidInput",
    "Job",
    "Model",
    "NotFound",
    "PukekoError",
    "PukekoWarning",
    "Resource",
    "StillRunning",
    "Sweep",
    "TooLarge",
    "TooMany",
    "Unauthorized",
    "Unavailable",
    "Unreachable",
    "View",
    "WorkFailed",
]
