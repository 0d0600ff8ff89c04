"""Text at its largest and smallest: training on 100,000 long texts, and one row through `auto`.

python -m bench.text [--rows N] [--no-peer] [TRAIN.csv ...]

Each TRAIN.csv also gets an `auto` model, and the time that the server takes over its first rows.
"""

import argparse
import json
import multiprocessing
import resource
import statistics
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from bench.load import pukeko

CHARACTERS, WORDS = 1000, 50_000
REQUESTS = 300


def reviews(rows):
    """Invented words with Zipf's frequencies, which lean a little to one class or the other."""
    rng = np.random.default_rng(0)
    words = np.array(
        ["".join(rng.choice(list("etaoinshrdlucmfwyp"), rng.integers(2, 9))) for _ in range(WORDS)],
        dtype=object,
    )
    odds = np.exp(rng.normal(scale=0.15, size=(2, WORDS))) / np.arange(3, WORDS + 3)
    bounds, y = (
        np.cumsum(odds / odds.sum(axis=1, keepdims=True), axis=1),
        rng.integers(2, size=rows),
    )
    texts = [
        " ".join(words[np.searchsorted(bounds[k][:-1], rng.random(250))])[:CHARACTERS] for k in y
    ]
    return pd.DataFrame({"review": texts, "liked": np.array(["no", "yes"])[y]})


def with_peak(server, work):
    """Return the work's result, its seconds, and the most memory that any one process held."""
    peak, done = 0, threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.05):
            for pid in server.descendants():
                with suppress(psutil.Error):
                    peak = max(peak, psutil.Process(pid).memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    started, result = time.perf_counter(), work()
    done.set()
    watcher.join()
    return result, time.perf_counter() - started, peak


def by_scikit_learn(path):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    started, frame = time.perf_counter(), pd.read_csv(path)
    x = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(frame.review)
    LogisticRegression().fit(x, frame.liked)
    return time.perf_counter() - started, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def one_row(server, path):
    """Print the median time of a request, beside that for a model which does nothing."""
    api, dataset = server.api, server.api.upload(path)
    frame = pd.read_csv(path, nrows=REQUESTS, dtype=str, keep_default_na=False)
    times = {}
    for algorithm in ("zero_r", "auto"):
        model, spent = api.train(dataset, algorithm, evaluation=None), []
        kinds = {own["name"]: own["type"] for own in model["features"]}
        # A bare client, whose own time is small.
        connection = HTTPConnection(server.url.removeprefix("http://"))
        route = f"/v1/models/{model['id']}/predict"
        for row in frame.to_dict("records"):
            sent = {
                n: float(row[n]) if k == "numeric" and row[n] else row[n] for n, k in kinds.items()
            }
            body, started = json.dumps({"rows": [sent]}).encode(), time.perf_counter()
            connection.request("POST", route, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            assert reply.read() and reply.status == 200
            spent.append(1000 * (time.perf_counter() - started))
        times[algorithm] = statistics.median(spent)
    ours, bare = times["auto"], times["zero_r"]
    print(f"{path.name}: one row through auto {ours:.2f} ms; zero_r {bare:.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, pukeko() as server:
        path = Path(folder, "reviews.csv")
        if arguments.rows:
            reviews(arguments.rows).to_csv(path, index=False)
            dataset = server.api.upload(path)
            for algorithm in ("gradient_boosting", "auto"):
                train = partial(server.api.train, dataset, algorithm, evaluation=None)
                _, seconds, peak = with_peak(server, train)
                print(
                    f"{arguments.rows:,} texts, {algorithm}: {seconds:.0f} s, {peak / 1e6:,.0f} MB"
                )
        if arguments.rows and not arguments.no_peer:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                seconds, peak = pool.submit(by_scikit_learn, path).result()
            print(f"  scikit-learn, words and pairs only: {seconds:.0f} s, {peak / 1e6:,.0f} MB")
        reviews(2000).to_csv(path, index=False)
        for table in (path, *arguments.tables):
            one_row(server, table)


if __name__ == "__main__":
    main()
