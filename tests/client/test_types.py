"""The client's keyword arguments and fields are those of the server's records."""

from typing import get_args, get_type_hints

import pytest

from pukeko import client
from pukeko.app import (
    aliases,
    catalogue,
    datasets,
    deriving,
    evaluations,
    jobs,
    predicting,
    projects,
    sweeps,
    training,
)
from pukeko.client import _options as options
from pukeko.client._resources import Field
from pukeko.io.options import Format, ReadingOptions
from pukeko.resources.datasets import DatasetAnswer
from pukeko.resources.evaluations import EvaluationAnswer
from pukeko.resources.experiments import ExperimentAnswer, SweepAnswer
from pukeko.resources.models import ModelAnswer
from pukeko.store.records import Status
from pukeko.table.schema import ColumnType, Task


@pytest.mark.parametrize(
    ("ours", "theirs", "given_otherwise"),
    [
        (options.Labels, catalogue.Labelled, ""),
        (options.ReadingOptions, ReadingOptions, ""),
        (options.Uploading, datasets.UploadOptions, "tag tags wait"),
        (options.Retyping, deriving.RetypeRequest, "types ordinal readings"),
        (options.Training, training.TrainRequest, "dataset learner from_model"),
        (options.Sweeping, sweeps.SweepRequest, "dataset learner parameter values protocol"),
        (options.Judging, evaluations.JudgeRequest, "dataset actual"),
        (options.Aliasing, aliases.AliasRequest, "model force"),
        (options.ProjectSettings, projects.ProjectSettings, ""),
        (options.Scoring, predicting.ScoreRequest, "dataset"),
        (options.Predicting, predicting.PredictQuery, "merge_case numeric nominal date text"),
    ],
)
def test_every_option_of_a_request_is_a_keyword(ours, theirs, given_otherwise):
    assert get_type_hints(ours).keys() ^ theirs.model_fields.keys() == {*given_otherwise.split()}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (options.Status, Status),
        (options.Task, Task),
        (options.ColumnType, ColumnType),
        (get_type_hints(options.Parsing)["format"], Format),
    ],
)
def test_choices_are_the_same(ours, theirs):
    assert set(get_args(ours)) == set(get_args(theirs))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (client.Dataset, DatasetAnswer),
        (client.Model, ModelAnswer),
        (client.Evaluation, EvaluationAnswer),
        (client.Experiment, ExperimentAnswer),
        (client.Sweep, SweepAnswer),
        (client.Job, jobs.JobAnswer),
    ],
)
def test_every_field_is_one_that_the_server_answers(ours, theirs):
    fields = {name for name in dir(ours) if isinstance(getattr(ours, name), Field)}
    answered = {name for name, field in theirs.model_fields.items() if not field.exclude}
    assert "id" in fields and fields <= answered
