"""`c50` beside R's C50: accuracy and size on the same folds, and CPU time on a long table.

    python -m bench.c50 FOLDER [SETTING ...] [--rows 100000] [--by-set]

FOLDER holds ARFF files, as for bench.accuracy. The long table comes from make_loans.py, and is
tested on 20,000 further rows. `Rscript` must be on the PATH, with the package C50, as from
`micromamba create -n c50 -c conda-forge r-c50`. A size is the leaves that hold a training row, or
the rules without the default, as R counts them, summed over the trials.
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bench.accuracy import fold_numbers, suite_paths
from bench.scaling import loans_table
from pukeko.io import read_file
from pukeko.learners import parse_learner
from pukeko.models.rules.rule_list import RuleList
from pukeko.models.wrappers.wrapped import unwrap
from pukeko.table.prepared import prepare_data

SETTINGS = {
    "tree": {},
    "rules": {"rules": True},
    "trials": {"trials": 10},
    "winnow": {"winnow": True},
    "soft": {"soft_thresholds": True},
}
TEST_ROWS = 20_000
# In place of a fold's number: a row that only trains, and one that only tests.
TRAINS, TESTS = 0, -1


def theirs(table, folds, settings):
    """Rows right, size and seconds by setting. Names are made plain, which R needs."""
    cells = {}
    for at, column in enumerate(table.schema.features):
        own = pd.Series(table.x[:, at])
        cells[f"x{at}"] = own.map("v{:.0f}".format, na_action="ignore") if column.values else own
    frame = pd.DataFrame(cells | {"class": [f"c{code:03}" for code in table.labels], "fold": folds})
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "rows.csv"), index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), path, *settings]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {name: list(map(float, rest)) for name, *rest in map(str.split, printed.splitlines())}


def ours(table, folds, settings):
    return {name: _measure(table, folds, SETTINGS[name]) for name in settings}


def _measure(table, folds, parameters):
    learner = parse_learner({"algorithm": "c50", **parameters})

    def fit(chosen):
        # A fresh table, so that sorting and transposing are paid for here.
        return learner.fit(replace(table.sample(np.flatnonzero(chosen))), np.random.default_rng(1))

    def right(model, chosen):
        return np.sum(model.choose(model.predict(table.x[chosen])) == table.y[chosen])

    started = time.process_time()
    whole = fit(folds != TESTS)
    seconds = time.process_time() - started
    tested = (right(fit(folds != fold), folds == fold) for fold in np.unique(folds[folds > 0]))
    return [right(whole, folds == TESTS) + sum(tested), size_of(whole), seconds]


def size_of(model):
    inner = unwrap(getattr(model, "tree", model))[-1]
    if hasattr(inner, "members"):
        return sum(map(size_of, inner.members))
    if isinstance(inner, RuleList):
        return inner.size()["rules"] - 1
    return int(np.sum((inner.nodes.branches == 0) & (inner.nodes.weight > 0)))


def compare(name, table, folds, settings):
    return [
        {"set": name, "who": who, "setting": setting, "size": size, "seconds": seconds}
        | {"accuracy": 100 * right / np.count_nonzero(folds != TRAINS)}
        for who, measure in (("pukeko", ours), ("R", theirs))
        for setting, (right, size, seconds) in measure(table, folds, settings).items()
    ]


def report(results, by_set):
    wide = pd.DataFrame(results).pivot(index=["setting", "set"], columns="who")
    wide["size", "ratio"] = wide["size", "pukeko"] / wide["size", "R"].clip(lower=1)
    wide = wide.sort_index(axis=1)
    print((wide if by_set else wide.groupby("setting").mean()).round(2).to_string(), flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("settings", nargs="*", default=list(SETTINGS), help=" ".join(SETTINGS))
    parser.add_argument("--rows", type=int, default=100_000, help="of the long table; 0 skips it")
    parser.add_argument("--by-set", action="store_true", help="show every dataset's result")
    arguments = parser.parse_args()
    results = []
    for path in suite_paths(arguments.folder):
        table = prepare_data(read_file(path).dataset, tasks=("classification",)).table
        results += compare(path.stem, table, fold_numbers(path, table) + 1, arguments.settings)
    report(results, arguments.by_set)
    if arguments.rows:
        folds = np.repeat([TRAINS, TESTS], [arguments.rows, TEST_ROWS])
        report(compare("loans", loans_table(len(folds)), folds, arguments.settings), by_set=True)


if __name__ == "__main__":
    main()
