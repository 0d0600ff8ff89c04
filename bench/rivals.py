"""Real learners that are truly equal, or truly unequal, for simulating the tests of significance.

Each rival is the same learner on columns of its own, drawn alike, so none is better than another.
"""

from dataclasses import dataclass, replace

import numpy as np

from pukeko.evaluation.outside import evaluate_model
from pukeko.evaluation.protocols import parse_protocol
from pukeko.evaluation.running import pool, run_split
from pukeko.evaluation.splits import plan_splits
from pukeko.learners import parse_learner
from pukeko.table import Column, Dataset
from pukeko.table.prepared import Roles, prepare_data

OWN_COLUMNS = 3
ROWS_IN_A_GROUP = 4
GIVEN_FOLD_SHARES = (0.4, 0.25, 0.15, 0.1, 0.05, 0.05)


@dataclass(frozen=True)
class Source:
    """signal: how far the target moves each column, in standard deviations.

    share: that of the rarer class, or None for a numeric target.
    """

    rows: int
    signal: float
    share: float | None = 0.5


def tables(source, signals, rng, grouped=False):
    """A dataset for each signal, with the same target and one column in common."""
    size = ROWS_IN_A_GROUP if grouped else 1
    group = np.arange(source.rows) // size
    groups = group[-1] + 1
    if source.share is None:
        target, y = Column("y"), rng.normal(size=groups)[group]
    else:
        target = Column("y", "nominal", ("no", "yes"))
        y = 1.0 * (rng.random(groups) < source.share)[group]

    def sign(strength):
        noise = rng.normal(size=groups)[group] + 0.5 * grouped * rng.normal(size=source.rows)
        return strength * y + noise

    fixed = {
        "shared": sign(source.signal),
        "group": 1.0 * group,
        "fold": 1.0 * rng.choice(len(GIVEN_FOLD_SHARES), source.rows, p=GIVEN_FOLD_SHARES),
    }
    for signal in signals:
        cells = {f"x{at}": sign(signal) for at in range(OWN_COLUMNS)} | fixed
        yield Dataset((*map(Column, cells), target), (*cells.values(), y))


def evaluations(source, learner, protocol, signals, seed):
    """An evaluation for each signal, on the same target.

    protocol: as JSON. With `test_set`, one fitted model meets each rival's columns, since a test
    set judges models and not learners. With `"paired": false`, each rival has splits of its own.
    """
    rng, learner = np.random.default_rng(seed), parse_learner(learner)
    settings = dict(protocol)
    paired = settings.pop("paired", True)
    features = (*(f"x{at}" for at in range(OWN_COLUMNS)), "shared")
    roles = Roles(target="y", features=features)
    datasets = list(tables(source, signals, rng, grouped="group" in settings))
    if settings["method"] == "test_set":
        (training,) = tables(replace(source, rows=100), [source.signal], rng)
        model = learner.fit(prepare_data(training, roles).table, rng)
        return [evaluate_model(model, dataset) for dataset in datasets]
    results = []
    for at, dataset in enumerate(datasets):
        prepared, own_seed = prepare_data(dataset, roles), seed * len(datasets) + at
        plan = plan_splits(
            parse_protocol(settings), dataset, prepared, seed if paired else own_seed
        )
        fits = [run_split(learner, prepared.table, split, own_seed) for split in plan]
        results.append(pool(plan, fits))
    return results
