"""The tables that tests learn from."""

import os
from pathlib import Path

import numpy as np
import pytest

from pukeko.io import read_file
from pukeko.learners import parse_learner
from pukeko.learners.fitting import fit_model
from pukeko.table.prepared import Roles, prepare_data

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "tests" / "examples"
PUBLIC = Path(os.environ.get("PUKEKO_TEST_DATA", ROOT.parent / "shared" / "data"))


def public_file(name):
    """A file of the public datasets, which are not ours to ship."""
    if not PUBLIC.is_dir():
        pytest.skip("the public datasets are absent: point PUKEKO_TEST_DATA at them")
    return PUBLIC / name


def read_table(path, **roles):
    return prepare_data(read_file(path).dataset, Roles(**roles)).table


def example_table(name, **roles):
    return read_table(EXAMPLES / f"{name}.csv", **roles)


def public_table(name, **roles):
    return read_table(public_file(f"uci/{name}.arff"), **roles)


def fit(table, algorithm, seed=1, **parameters):
    learner = parse_learner({"algorithm": algorithm, **parameters})
    return fit_model(learner, table, np.random.default_rng(seed))
