"""One fit on every core, with the machine idle and with it busy.

    python -m bench.cores [idle] [busy] [--rows 500000]

idle: seconds on the clock with one core and with all, and whether the two models are the same.
busy: the booster beside as many spinning processes as there are cores. Each of its threads can then
count on half a core, so the fair time is twice the idle one.
scikit-learn's booster, whose threads are OpenMP's, is the peer in both.
"""

import argparse
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from bench.scaling import loans_table
from pukeko.kernels import thread_budget
from pukeko.learners import parse_learner
from pukeko.models.archive import dump_model
from pukeko.settings import CORES

PEER = "scikit-learn's booster"
# How many fits each time is the least of.
REPEATS = {"c45": 3, "cart": 3, "gradient_boosting": 1, PEER: 1}
BUSY_ROWS = (1_300, 3_300, 100_000)
# Ten rounds show what waiting costs it, and a whole fit could take minutes.
PEER_ROUNDS_WHEN_BUSY = 10


def timed_fit(name, table, threads, peer_rounds=100):
    """Seconds on the clock and of CPU, and our model as it is stored."""
    thread_budget.set(threads)
    started, spent = time.perf_counter(), time.process_time()
    if name == PEER:
        with threadpool_limits(threads, "openmp"):
            nominal = table.schema.levels > 0
            peer = HistGradientBoostingClassifier(categorical_features=nominal)
            peer.set_params(max_iter=peer_rounds).fit(table.x, table.y)
        model = None
    else:
        # A fresh table, so that sorting and transposing are paid for here.
        model = parse_learner({"algorithm": name}).fit(replace(table), np.random.default_rng(1))
    seconds = time.perf_counter() - started, time.process_time() - spent
    return *seconds, model and dump_model(model)


def idle(rows):
    table = loans_table(rows)
    print(f"Idle, {rows:,} rows: seconds on one core and on {CORES}")
    for name, repeats in REPEATS.items():
        timed_fit(name, table.take(np.arange(min(rows, 60_000))), CORES)
        (one, _, alone), (every, _, shared) = (
            min(timed_fit(name, table, threads) for _ in range(repeats)) for threads in (1, CORES)
        )
        assert alone == shared, f"Threads changed the model of {name}."
        sameness = "the same model" if alone else ""
        print(f"  {name:23} {one:6.2f} {every:6.2f} {one / every:5.2f}×  {sameness}", flush=True)


@contextmanager
def spinning():
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(CORES)]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def busy():
    print(f"Beside {CORES} spinning processes: seconds idle, fair and busy;")
    print("then busy over fair, and CPU time when busy over that when idle")
    for rows in BUSY_ROWS:
        table = loans_table(rows)
        for name, threads in ("gradient_boosting", 1), ("gradient_boosting", CORES), (PEER, CORES):
            fit = (name, table, threads, PEER_ROUNDS_WHEN_BUSY)
            alone, spent, _ = min(timed_fit(*fit) for _ in range(2))
            with spinning():
                crowded, spent_crowded, _ = timed_fit(*fit)
            fair = 2 * alone
            times = f"{alone:6.2f} {fair:6.2f} {crowded:6.2f}"
            ratios = f"{crowded / fair:6.2f}× {spent_crowded / spent:6.2f}×"
            print(f"  {rows:7,} rows, {name:23} on {threads}: {times} {ratios}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["idle", "busy"])
    parser.add_argument("--rows", type=int, default=500_000)
    arguments = parser.parse_args()
    if "idle" in arguments.parts:
        idle(arguments.rows)
    if "busy" in arguments.parts:
        busy()


if __name__ == "__main__":
    main()
