"""The time and size of each view of a million-row evaluation, over HTTP.

    python -m bench.views [ROWS]

The peer is scikit-learn, given the same predictions already in memory.
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn import calibration, metrics

from bench.load import pukeko

COSTS = {"costs": {"yes": {"no": 5}, "no": {"yes": 1}}}
CURVES = ("/roc", "/precision-recall", "/calibration", "/lift", "/cost")
PICTURED = ("json", "svg", "png")


def predictions(rows):
    rng = np.random.default_rng(1)
    p_yes, amount = rng.beta(1, 2, rows), rng.lognormal(size=rows)
    actual = np.where(rng.random(rows) < p_yes, "yes", "no")
    guess = amount + rng.normal(size=rows)
    return pd.DataFrame({"p_yes": p_yes, "actual": actual, "amount": amount, "guess": guess})


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def main(rows):
    frame = predictions(rows)
    y, p = (frame.actual == "yes").to_numpy(), frame.p_yes.to_numpy()
    peers = {
        "/confusion": lambda: metrics.confusion_matrix(y, p > 0.5),
        "/roc": lambda: metrics.auc(*metrics.roc_curve(y, p)[:2]),
        "/precision-recall": lambda: metrics.precision_recall_curve(y, p),
        "/calibration": lambda: calibration.calibration_curve(y, p, n_bins=10),
    }
    with pukeko() as server:
        api = server.api
        dataset = api.upload(frame.to_parquet())["id"]
        classes, numbers = (
            "/v1/evaluations/" + api.finish("/v1/evaluations", {"dataset": dataset, **body})["id"]
            for body in (
                {"actual": "actual", "probabilities": {"yes": "p_yes"}},
                {"actual": "amount", "predicted": "guess"},
            )
        )
        # The first view reads the predictions from the database, and the first picture starts a
        # JavaScript engine.
        views = [
            (classes, "/confusion", {}, PICTURED),
            (classes, "", {"beta": 2}, ("json", "text")),
            *((classes, name, {}, PICTURED) for name in CURVES),
            (classes, "/predictions", {"wrong": True}, ("json",)),
            (numbers, "/residuals", {}, PICTURED),
        ]
        for evaluation, name, query, formats in views:
            send = partial(api.post, json=COSTS) if name == "/cost" else api.get
            line = f"{name or 'measures':18}"
            for format in formats:
                chosen = {} if format == "json" else {"format": format}
                ask = partial(send, evaluation + name, params=query | chosen)
                seconds, response = timed(ask)
                size = len(response.raise_for_status().content)
                line += f"{format:>6} {seconds:5.2f} s {size / 1000:4.0f} KB"
                if format == "json":
                    ours = seconds
            if name in peers:
                line += f"   JSON {timed(peers[name])[0] / ours:.1f}× scikit-learn"
            print(line, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
