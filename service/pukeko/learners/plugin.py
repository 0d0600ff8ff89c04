"""The base class with which a scikit-learn estimator becomes a learner."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pukeko.errors import InvalidInput, quoted
from pukeko.explain.encoded.effects import mean_effects
from pukeko.features.encoding_fit import Scaling, fit_encoding, present_classes
from pukeko.learners.folds import resampled
from pukeko.learners.learner import Learner
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.learners.temperature import fit_score_scale
from pukeko.models import Model
from pukeko.models.pickled import PickledEstimator, estimator_scores, pickled
from pukeko.table import Table, Task

MAX_PROBES = 30
CALIBRATION_ROWS = 2000


class EstimatorLearner(Learner):
    """A subclass declares its name and parameters, as any learner does, and writes `estimator`.

    The estimator meets only finite numbers and at least two targets. Its `random_state` is set
    from the seed, and if its `fit` takes no `sample_weight` it gets rows drawn by weight.
    """

    family = "plugins"
    scaling: ClassVar[Scaling] = "standard"

    @abstractmethod
    def estimator(self, task: Task) -> Any:
        """A new, unfitted scikit-learn estimator for one of the class's `tasks`."""

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        from sklearn.utils.validation import has_fit_parameter

        estimator = _seeded(self.estimator(table.schema.task), rng)
        weighing = {}
        if (table.weights != 1).any():
            if self.takes_weights and has_fit_parameter(estimator, "sample_weight"):
                weighing = {"sample_weight": table.weights.copy()}
            elif (table.weights != table.weights[0]).any():
                table = resampled(table, rng)
        if (table.y == table.y[0]).all():
            return ZeroR().fit(table, rng)
        present, labels = present_classes(table)
        encoding = fit_encoding(table, self.scaling, dense=True)
        targets = labels if len(present) else table.y
        try:
            estimator.fit(encoding.transform(table.x), targets.copy(), **weighing)
        except (ValueError, ArithmeticError) as error:
            raise InvalidInput(
                "plugin_failed",
                f"The plug-in {quoted(self.algorithm)} could not learn from these "
                f"{len(table):,} rows: {error}",
            ) from error

        sample = rng.permutation(len(table))[:CALIBRATION_ROWS]
        encoded, score_scale = encoding.transform(table.x[sample]), 1.0
        if len(present) and not hasattr(estimator, "predict_proba"):
            scores = estimator_scores(estimator, encoded, len(present))
            score_scale = fit_score_scale(scores, labels[sample], table.weights[sample])
        model = PickledEstimator(
            table.schema,
            encoding,
            present,
            algorithm=self.algorithm,
            description=repr(estimator),
            pickle=pickled(estimator),
            probes=encoded[:0].copy(),
            score_scale=score_scale,
        )
        return replace(model, importances=tuple(mean_effects(model, encoded[:MAX_PROBES]).tolist()))


def _seeded(estimator: Any, rng: np.random.Generator) -> Any:
    seeds = {
        name: int(rng.integers(2**31))
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return estimator.set_params(**seeds)
