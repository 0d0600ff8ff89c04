"""Fits one peer's forest on one core, in the peers' own environment. `bench.forests` runs it.

python forest_peers.py PEER TRAIN.csv TEST.csv TREES MIN_LEAF MAX_DEPTH

It prints the CPU seconds of the fit, and the accuracy. A depth of 0 is no limit.
"""

import math
import sys
import time

import pandas as pd


def lightgbm(train, trees, min_leaf, max_depth, tried):
    from lightgbm import Dataset
    from lightgbm import train as fit

    settings = {
        "boosting": "rf",
        "objective": "binary",
        "num_leaves": min(len(train) // (4 * min_leaf), 131_072),
        "max_depth": max_depth,
        "min_data_in_leaf": min_leaf,
        "bagging_freq": 1,
        "bagging_fraction": 0.632,
        "feature_fraction_bynode": tried / (train.shape[1] - 1),
        "num_threads": 1,
        "verbose": -1,
    }
    model = fit(settings, Dataset(train.iloc[:, :-1], train.iloc[:, -1]), trees)
    return lambda x: model.predict(x) > 0.5


def ydf(train, trees, min_leaf, max_depth, tried):
    from ydf import RandomForestLearner

    learner = RandomForestLearner(
        label=train.columns[-1],
        num_trees=trees,
        min_examples=min_leaf,
        max_depth=max_depth + 1 if max_depth else -1,  # It counts the root.
        num_candidate_attributes=tried,
        num_threads=1,
    )
    model = learner.train(train, verbose=0)
    return lambda x: model.predict(x) > 0.5


if __name__ == "__main__":
    peer, *paths = sys.argv[1:4]
    train, test = map(pd.read_csv, paths)
    for frame in (train, test):
        frame[frame.columns[-1]] = (frame.iloc[:, -1] == "yes").astype(int)
        for name in frame.select_dtypes(exclude="number"):
            # LightGBM takes categories, and YDF strings.
            own = frame[name]
            frame[name] = own.astype("category") if peer == "lightgbm" else own.fillna("")
    __import__(peer)
    started, tried = time.process_time(), math.ceil((train.shape[1] - 1) ** 0.5)
    predict = {"lightgbm": lightgbm, "ydf": ydf}[peer](train, *map(int, sys.argv[4:]), tried)
    seconds = time.process_time() - started
    print(seconds, (predict(test.iloc[:, :-1]) == test.iloc[:, -1]).mean())
