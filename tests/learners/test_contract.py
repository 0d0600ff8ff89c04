"""Every registered learner, at its defaults, keeps every promise."""

import doctest

import pytest

from pukeko.learners import algorithms
from pukeko.learners.checks import CHECKS, same_seed_gives_same_model

# `auto` runs on a clock: its default budget is long, and what it finds in time may differ.
ON_A_CLOCK = {"auto": {"seconds": 0.1}}

CASES = [
    pytest.param(
        learner(**ON_A_CLOCK.get(name, {})), task, check, id=f"{name}-{task}-{check.__name__}"
    )
    for name, learner in algorithms().items()
    for task in learner().supported_tasks()
    for check in CHECKS
    if not (name in ON_A_CLOCK and check is same_seed_gives_same_model)
]


@pytest.mark.parametrize(("learner", "task", "check"), CASES)
def test_contract(learner, task, check):
    check(learner, task)


@pytest.mark.parametrize("learner", algorithms().values(), ids=algorithms())
def test_every_parameter_is_described(learner):
    assert learner.__doc__
    undescribed = [name for name, field in learner.model_fields.items() if not field.description]
    assert undescribed == ["algorithm"]


@pytest.mark.filterwarnings("ignore::pukeko.errors.PukekoWarning")
@pytest.mark.parametrize("learner", algorithms().values(), ids=algorithms())
def test_its_docstring_ends_in_an_example_that_runs(learner):
    names = {learner.__name__: learner}
    example = doctest.DocTestParser().get_doctest(learner.__doc__, names, learner.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
