"""Routes that describe the learners."""

from pukeko.api.routing import Reader, new_router
from pukeko.app.algorithms import Algorithm, describe_algorithm
from pukeko.learners import algorithms
from pukeko.resources.base import Items

router = new_router("algorithms")


@router.get("/algorithms")
def list_algorithms(context: Reader) -> Items[Algorithm]:
    """Every learner that is installed, plug-ins too, on one page."""
    return Items[Algorithm](items=[*map(describe_algorithm, algorithms())])


@router.get("/algorithms/{name}")
def get_algorithm(context: Reader, name: str) -> Algorithm:
    """One learner and its parameters."""
    return describe_algorithm(name)
