"""All that a plug-in may import. The modules behind these names are private."""

from pukeko.errors import InvalidInput
from pukeko.learners import AnyLearner, Learner, parse_learner
from pukeko.learners.checks import CHECKS
from pukeko.learners.plugin import EstimatorLearner
from pukeko.learners.spaces import AutoEntry
from pukeko.models import Model, View
from pukeko.stored import FloatMatrix, FloatVector, IntMatrix, IntVector, require
from pukeko.table import Column, Schema, Table

__all__ = [
    "CHECKS",
    "AnyLearner",
    "AutoEntry",
    "Column",
    "EstimatorLearner",
    "FloatMatrix",
    "FloatVector",
    "IntMatrix",
    "IntVector",
    "InvalidInput",
    "Learner",
    "Model",
    "Schema",
    "Table",
    "View",
    "parse_learner",
    "require",
]
