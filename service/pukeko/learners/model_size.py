"""How large an ensemble will be. That turns on how noisy the rows are, so a member is tried."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pukeko.learners.ensembles.forests import Forests
from pukeko.learners.ensembles.rounds import Rounds
from pukeko.learners.fitting import fit_model
from pukeko.learners.learner import Learner
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.notices import collect_notices
from pukeko.stored import array_bytes
from pukeko.table import Table

# Members that see fewer rows than this between them are not worth a trial.
MIN_ROWS_OF_ALL_MEMBERS = 500_000
TRIAL_ROWS, SHRINKAGE = 24_000, 8
# These are quick to try, and their models grow with their rows.
_GROWING_FAMILIES = ("trees", "neighbours")


class Growth(NamedTuple):
    """A size that is `bytes` at `rows`, and goes as a power of the rows."""

    rows: int
    bytes: float
    power: float

    def at(self, rows: float) -> float:
        return self.bytes * math.pow(rows / self.rows, self.power)


def growths(learner: Learner, table: Table) -> Iterator[Growth]:
    """Yield one for each large ensemble within the learner."""
    few: Learner
    if isinstance(learner, Forests):
        members, tried = learner.trees, 1
        few = learner.model_copy(update={"trees": tried})
    elif isinstance(learner, Rounds) and learner.base.family in _GROWING_FAMILIES:
        # A boosted member is larger than the first, which sees every row alike.
        members, tried = learner.rounds, min(learner.rounds, 4)
        few = learner.model_copy(update={"rounds": tried})
    else:
        copies = learner.rounds if isinstance(learner, Rounds) else 1
        for inner in learner.inner_learners():
            yield from (own._replace(bytes=copies * own.bytes) for own in growths(inner, table))
        return
    if members * len(table) < MIN_ROWS_OF_ALL_MEMBERS or len(table) < 10 * SHRINKAGE:
        return
    rows = np.random.default_rng(0).choice(len(table), min(len(table), TRIAL_ROWS), replace=False)
    sample = table.sample(np.sort(rows)).with_full_weight()
    small, large = (
        _bytes(few, sample.sample(np.arange(0, len(sample), step))) for step in (SHRINKAGE, 1)
    )
    power = min(max(math.log(large / small, SHRINKAGE), 0), 1)
    yield Growth(len(sample), members / tried * large, power)


def _bytes(learner: Learner, table: Table) -> int:
    """Without the derived features, which all members share."""
    with collect_notices():
        model = fit_model(learner, table, np.random.default_rng(0))
    return max(array_bytes(model.inner if isinstance(model, Pipeline) else model), 1)
