"""The random forest: its speed beside three peers, and how it takes many categories and classes.

    python -m bench.forests [speed] [categories] [classes] [--rows 100000] [--trees 20]

Times are CPU seconds on one core. Every forest's time follows its trees, so a few tell the story.
"""

import argparse
import os
import pickle
import subprocess
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from bench.fit_speed import time_pukeko, time_sklearn
from bench.make_loans import loans
from bench.peers import peer_python
from pukeko.io import read_file
from pukeko.learners import parse_learner
from pukeko.learners.fitting import fit_model
from pukeko.models.archive import dump_model, load_model
from pukeko.table import Column, Schema, Table
from pukeko.table.prepared import prepare_data

PACKAGES = ["ydf==0.17.0", "lightgbm==4.7.0", "pandas"]
PEERS = {"YDF": "ydf", "LightGBM": "lightgbm"}
TEST_ROWS = 20_000
# The least leaf and the most depth. The second pair is YDF's default.
LIMITS = {"Unpruned": (1, None), "Leaves of 5, depth 15": (5, 15)}
CATEGORIES, ROWS_IN_A_CATEGORY = (5_000, 50_000), 4
CLASSES, ROWS_WITH_CLASSES = 200, 4_000


def time_peer(peer, paths, *limits):
    script = Path(__file__).with_name("forest_peers.py")
    command = [peer_python("forests", PACKAGES), script, peer, *paths, *map(str, limits)]
    quiet = os.environ | {"DO_NOT_TRACK": "1"}
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=quiet)
    return tuple(map(float, output.stdout.splitlines()[-1].split()))


def speed(rows, trees):
    frame = loans(rows + TEST_ROWS)
    with tempfile.TemporaryDirectory() as folder:
        whole, *paths = (Path(folder, f"{name}.csv") for name in ("whole", "train", "test"))
        for path, part in zip((whole, *paths), (frame, frame[:rows], frame[rows:]), strict=True):
            part.to_csv(path, index=False)
        table = prepare_data(read_file(whole).dataset).table
        train, test = table.sample(slice(rows)), table.sample(slice(rows, None))
        for title, (leaf, depth) in LIMITS.items():
            ours = {"algorithm": "random_forest", "min_leaf": leaf, "max_depth": depth}
            theirs = RandomForestClassifier(trees, min_samples_leaf=leaf, max_depth=depth)
            results = {
                "pukeko": time_pukeko(ours | {"trees": trees}, train, test),
                "scikit-learn": time_sklearn(theirs, train, test, rounds=1),
            }
            for name, peer in PEERS.items():
                results[name] = time_peer(peer, paths, trees, leaf, depth or 0)
            print(f"{title}: {trees} trees on {rows:,} rows")
            for who, (seconds, *_, accuracy) in results.items():
                ratio = seconds / results["pukeko"][0]
                print(f"  {who:13} {seconds:7.2f} s {ratio:5.1f}×  accuracy {accuracy:.1%}")


def with_categories(categories, rows, seed):
    """Nine numbers, and a column whose categories each move the class a little."""
    effects, rng = np.random.default_rng(0).normal(size=categories), np.random.default_rng(seed)
    x, codes = rng.normal(size=(rows, 9)), rng.integers(categories, size=rows)
    y = x[:, 0] + x[:, 1] * x[:, 2] + effects[codes] + rng.normal(0, 0.5, rows) > 0
    shop = Column("shop", "nominal", tuple(map(str, range(categories))))
    features = (*(Column(f"x{at}") for at in range(9)), shop)
    schema = Schema(features, Column("y", "nominal", ("no", "yes")))
    return Table(schema, np.column_stack([x, codes]), 1.0 * y, np.ones(rows))


def categories(trees):
    learner = parse_learner({"algorithm": "random_forest", "trees": trees})

    def once(table):
        started = time.process_time()
        model = fit_model(learner, replace(table), np.random.default_rng(1))
        return time.process_time() - started, model

    for title, derive in ("By default", ("categories",)), ("With no derived features", ()):
        print(f"{title}: {trees} trees, {ROWS_IN_A_CATEGORY} rows to a category")
        times = []
        for count in CATEGORIES:
            table = replace(with_categories(count, count * ROWS_IN_A_CATEGORY, 1), derive=derive)
            seconds, model = min((once(table) for _ in range(3)), key=lambda pair: pair[0])
            test = with_categories(count, TEST_ROWS, 2)
            accuracy = np.mean(model.choose(model.predict(test.x)) == test.y)
            times.append(seconds)
            growth = seconds / times[0]
            print(
                f"  {count:6,} categories {seconds:6.2f} s {growth:5.1f}×  accuracy {accuracy:.1%}"
            )


def classes():
    print(f"A default forest on {ROWS_WITH_CLASSES:,} rows of {CLASSES} classes, in MB")
    rng = np.random.default_rng(1)
    target = Column("y", "nominal", tuple(map(str, range(CLASSES))))
    schema = Schema(tuple(Column(f"x{at}") for at in range(10)), target)
    y, centres = rng.integers(CLASSES, size=ROWS_WITH_CLASSES), rng.normal(size=(CLASSES, 10))
    # Where the features say nothing, nearly every row gets a leaf.
    for title, spread in ("Classes apart", 1.5), ("Classes at random", 0):
        x = spread * centres[y] + rng.normal(size=(len(y), 10))
        table = Table(schema, x, 1.0 * y, np.ones(len(y)))
        model = parse_learner({"algorithm": "random_forest"}).fit(table, rng)
        stored = dump_model(model)
        tracemalloc.start()
        loaded = load_model(stored)
        loaded.predict(x[:1])
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        theirs = len(pickle.dumps(RandomForestClassifier().fit(x, y), protocol=5))
        ours = f"stored {len(stored) / 1e6:.1f}, loaded {held / 1e6:.1f}"
        print(f"  {title:18} {ours}; scikit-learn's {theirs / 1e6:.0f}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["speed", "categories", "classes"])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--trees", type=int, default=20)
    arguments = parser.parse_args()
    if "speed" in arguments.parts:
        speed(arguments.rows, arguments.trees)
    if "categories" in arguments.parts:
        categories(arguments.trees)
    if "classes" in arguments.parts:
        classes()


if __name__ == "__main__":
    main()
