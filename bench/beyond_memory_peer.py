"""LightGBM's part of `bench.beyond_memory`, in an environment of its own: FILE.csv TEST.csv

Its own reader takes no categories that are words, so pandas reads the file, as sparingly as it can.
"""

import os
import resource
import sys
import time
from contextlib import contextmanager

import lightgbm
import pandas as pd


@contextmanager
def step(what):
    started = time.perf_counter()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"LightGBM, {what}: {time.perf_counter() - started:.1f} s, {peak / 1e6:,.0f} MB")


def read(path):
    kinds = pd.read_csv(path, nrows=1000).dtypes
    types = {name: "float32" if kind.kind == "f" else "category" for name, kind in kinds.items()}
    rows = pd.read_csv(path, dtype=types)
    return rows, rows.pop("late") == "yes"


with step("read"):
    x, y = read(sys.argv[1])
with step("train, 100 rounds"):
    model = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(x, y))
with step("score"):
    scores = model.predict(x)
with step("write the scores"):
    x.assign(late=y, probability=scores).to_csv(os.devnull, index=False)
x, y = read(sys.argv[2])
print(f"  accuracy on other rows: {((model.predict(x) > 0.5) == y).mean():.4f}")
