"""How the time of an SVM's importance grows with its columns: python -m bench.importance

scikit-learn permutes each column once, in as many rows as we erase it from. That is quadratic, so
it is given only the narrow tables.
"""

import time

import numpy as np
from sklearn.inspection import permutation_importance
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from pukeko.explain.encoded.svm import ROWS_FOR_IMPORTANCE
from pukeko.learners import parse_learner
from tests.learners.clouds import clouds

ROWS = 300
WIDTHS, MAX_PEER_WIDTH = (500, 1500, 5000, 15_000), 1500


def cpu_seconds(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def main():
    svm = parse_learner({"algorithm": "svm"})
    svm.fit(clouds(), np.random.default_rng(0)).importance()
    for width in WIDTHS:
        table = clouds(ROWS, classes=2, features=width, apart=4)
        model = svm.fit(table, np.random.default_rng(0))
        _, ours = cpu_seconds(model.importance)
        line = f"{width:6,} columns: {ours:5.2f} s, {1e6 * ours / width:4.0f} µs a column"
        if width <= MAX_PEER_WIDTH:
            peer, few = SVC().fit(table.x, table.y), slice(ROWS_FOR_IMPORTANCE)
            _, theirs = cpu_seconds(
                permutation_importance, peer, table.x[few], table.y[few], n_repeats=1
            )
            line += f"; scikit-learn {theirs:.1f} s  {theirs / ours:.0f}×"
        print(line, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
