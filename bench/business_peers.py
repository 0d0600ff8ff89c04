"""Fits one peer to one table, in the peers' own environment. `bench.business` runs it.

python business_peers.py PEER TRAIN.csv TEST.csv OUT.json SECONDS
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd


def catboost(train, test, _seconds):
    from catboost import CatBoostClassifier

    x, y = train.iloc[:, :-1], train.iloc[:, -1]
    words = dict.fromkeys(x.select_dtypes(exclude=["number", "bool"]), "")
    model = CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    model.fit(x.fillna(words), y, cat_features=list(words))
    return pd.DataFrame(model.predict_proba(test[x.columns].fillna(words)), columns=model.classes_)


def autogluon(train, test, seconds):
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        model = TabularPredictor(
            train.columns[-1], eval_metric="log_loss", path=folder, verbosity=0
        )
        return model.fit(train, time_limit=seconds).predict_proba(test.iloc[:, :-1])


def cpu_seconds():
    return sum(os.times()[:4])


if __name__ == "__main__":
    peer, train, test, out, seconds = sys.argv[1:]
    frames = [pd.read_csv(path) for path in (train, test)]
    for frame in frames:
        frame[frame.columns[-1]] = frame.iloc[:, -1].astype(str)
    __import__("autogluon.tabular" if peer == "autogluon" else peer)
    cpu, wall = cpu_seconds(), time.perf_counter()
    probabilities = {"catboost": catboost, "autogluon": autogluon}[peer](*frames, float(seconds))
    answer = {
        "cpu_seconds": cpu_seconds() - cpu,
        "seconds": time.perf_counter() - wall,
        "probabilities": probabilities.to_dict("list"),
    }
    Path(out).write_text(json.dumps(answer))
