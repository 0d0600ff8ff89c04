"""How often drift is reported where there is none, and how often a real one is caught.

    python -m bench.drift [--folder FOLDER] [--windows 100] [--learner gradient_boosting]

A model learns each table of the business suite. Windows are drawn from its test file, with
replacement, and each kind of change is made to a column picked at random.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from bench.business import suite
from pukeko.evaluation.outside import read_test_set
from pukeko.evaluation.protocols import Holdout
from pukeko.evaluation.running import evaluate
from pukeko.io import read_file
from pukeko.learners import parse_learner
from pukeko.learners.fitting import fit_model
from pukeko.monitoring.drift import Window, find_drift
from pukeko.monitoring.histograms import all_bins
from pukeko.monitoring.summarizing import summarize
from pukeko.table.prepared import prepare_data
from pukeko.table.schema import UNSEEN

SIZES = [200, 1000, 5000, 50_000]
SHIFTED_ROWS = 1000
NEW_CATEGORY_SHARE = 0.1
YEAR = 365 * 86_400


def new_category(cells, rng):
    return np.where(rng.random(len(cells)) < NEW_CATEGORY_SHARE, UNSEEN, cells)


# Each takes a column's cells, and names the types that it suits.
CHANGES = {
    "half a deviation": (["numeric"], lambda c, rng: c + rng.choice([-0.5, 0.5]) * np.nanstd(c)),
    "another unit": (["numeric"], lambda c, rng: c * rng.choice([0.01, 100])),
    "a new category": (["nominal"], new_category),
    "gone missing": (["numeric", "nominal", "date", "text"], lambda c, rng: c * np.nan),
    "dates a year later": (["date"], lambda c, rng: c + YEAR),
}


class Trial:
    def __init__(self, train, learner):
        table = prepare_data(read_file(train).dataset, tasks=("classification",)).table
        model = fit_model(learner, table, np.random.default_rng(1))
        held = evaluate(learner, table, Holdout())
        self.schema, self.reference = table.schema, summarize(table, model).with_held_out(held)
        test = read_file(Path(str(train).replace(".train.", ".test."))).dataset
        self.x = read_test_set(table.schema, test, None).x
        self.outputs, self.bins = model.predict(self.x), self.bins_of(self.x)

    def bins_of(self, x, changed=None):
        """The table's own unseen categories count as all different."""

        def word_at(row, feature):
            was_seen = feature == changed and not np.isnan(self.x[row, feature])
            return "new" if was_seen else str(row)

        histograms = [h for h in self.reference.histograms if changed in (None, h.feature)]
        return all_bins(histograms, x, word_at)

    def drift(self, bins, size, rng):
        rows = rng.integers(len(self.x), size=size)
        return find_drift([Window(self.schema, self.reference, bins[:, rows], self.outputs[rows])])

    def raises_alarm(self, size, rng):
        columns, answers = self.drift(self.bins, size, rng)
        return answers.drifted or columns[0].drifted

    def catches(self, types, change, rng):
        """None if the table has no column of these types. A constant one has no deviation."""
        features = enumerate(self.schema.features)
        suited = [at for at, f in features if f.type in types and np.nanstd(self.x[:, at]) > 0]
        if not suited:
            return None
        feature, x, bins = rng.choice(suited), self.x.copy(), self.bins.copy()
        x[:, feature] = change(np.asarray(x[:, feature]), rng)
        bins[[h.feature == feature for h in self.reference.histograms]] = self.bins_of(x, feature)
        drifted = [c.name for c in self.drift(bins, SHIFTED_ROWS, rng)[0] if c.drifted]
        return self.schema.features[feature].name in drifted


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--windows", type=int, default=100, help="of each kind, for each table")
    parser.add_argument("--learner", default="gradient_boosting")
    arguments = parser.parse_args()
    learner, windows = parse_learner({"algorithm": arguments.learner}), range(arguments.windows)

    trains = sorted((arguments.folder or suite()).glob("*.train.csv"))
    shares = defaultdict(list)
    for train in trains:
        trial, rng = Trial(train, learner), np.random.default_rng(1)
        for size in SIZES:
            alarms = [trial.raises_alarm(size, rng) for _ in windows]
            shares[f"no change, {size:,} rows"].append(np.mean(alarms))
        for name, (types, change) in CHANGES.items():
            caught = [trial.catches(types, change, rng) for _ in windows]
            shares[name].append(np.nan if None in caught else np.mean(caught))
    print(
        f"{'Windows with an alarm':24}",
        *(f"{p.name.split('.')[0][:7]:>7}" for p in trains),
        "   mean",
    )
    for name, own in shares.items():
        print(
            f"{name:24}",
            *(f"{share:7.1%}".replace("nan%", "    ") for share in (*own, np.nanmean(own))),
        )


if __name__ == "__main__":
    main()
