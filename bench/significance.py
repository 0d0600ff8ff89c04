"""How often each test of significance calls equal learners different, and finds a better one.

    python -m bench.significance [PROTOCOL ...]

It takes about a quarter of an hour on one core. Every draw is seeded.
"""

import sys
from itertools import combinations, pairwise

import numpy as np

from bench.rivals import Source, evaluations
from pukeko.evaluation.comparison.friedman import friedman
from pukeko.evaluation.comparison.recommendation import any_beats_baseline
from pukeko.evaluation.comparison.significance import LEVEL, difference_test
from pukeko.evaluation.scored import Scored

RIVALS = 10
COSTS = np.array([[0.0, 1], [5, 0]])
METRICS = {
    "classification": ("accuracy", "macro_f1", "mcc", "auc", "log_loss", "cost"),
    "regression": ("rmse", "mae", "r2", "correlation"),
}
NAIVE_BAYES, C45 = {"algorithm": "naive_bayes"}, {"algorithm": "c45"}
CASES = [
    *(
        (learner, source)
        for learner in (NAIVE_BAYES, C45, {"algorithm": "knn", "k": 1}, {"algorithm": "one_r"})
        for source in (Source(100, 0), Source(100, 0.7), Source(200, 0.7, share=0.15))
    ),
    *(
        ({"algorithm": name}, Source(100, signal, share=None))
        for name in ("linear_regression", "cart")
        for signal in (0, 0.5)
    ),
]
FOLDS, HOLDOUT = {"method": "cross_validation"}, {"method": "holdout"}
# Each with its number of tables for a case, which is less where a table takes many fits.
PROTOCOLS = {
    "10 folds": (FOLDS, 20),
    "2 folds": (FOLDS | {"folds": 2}, 30),
    "5 folds": (FOLDS | {"folds": 5}, 20),
    "30 folds": (FOLDS | {"folds": 30}, 10),
    "10 folds, 3 repeats": (FOLDS | {"repeats": 3}, 10),
    "2 folds, 5 repeats": (FOLDS | {"folds": 2, "repeats": 5}, 15),
    "grouped folds": (FOLDS | {"group": "group"}, 15),
    "ordered folds": (FOLDS | {"ordered": True}, 15),
    "unpaired folds": (FOLDS | {"paired": False}, 15),
    "given folds": ({"method": "given_folds", "column": "fold"}, 20),
    "holdout": (HOLDOUT, 40),
    "holdout of 10%": (HOLDOUT | {"test": 0.1}, 30),
    "holdout of 70%": (HOLDOUT | {"test": 0.7}, 30),
    "grouped holdout": (HOLDOUT | {"group": "group"}, 30),
    "3 holdouts": (HOLDOUT | {"repeats": 3}, 20),
    "20 holdouts": (HOLDOUT | {"repeats": 20}, 10),
    "bootstrap": ({"method": "bootstrap", "rounds": 30}, 10),
    "test set": ({"method": "test_set"}, 30),
}


def share_significant(tables, metric):
    """Of all pairs of rivals on each table, where both have a score."""
    pairs = [pair for rivals in tables for pair in combinations(scored(rivals, metric), 2)]
    return np.mean([difference_test(a, b).p_value < LEVEL for a, b in pairs] or [0])


def share_beating_baseline(tables, metric):
    """Of comparisons of two rivals."""
    pairs = [pair for rivals in tables for pair in pairwise(scored(rivals, metric))]
    return np.mean([bool(any_beats_baseline(pair)) for pair in pairs] or [0])


def scored(rivals, metric):
    costs = COSTS if metric == "cost" else None
    results = [Scored(held.out_of_bag(), metric, costs) for held in rivals]
    return [own for own in results if np.isfinite(own.score)]


def equal_rivals(learner, source, protocol, tables):
    signals = [source.signal] * RIVALS
    return [evaluations(source, learner, protocol, signals, 1000 + n) for n in range(tables)]


def power(protocol, tables=100):
    """How often naive Bayes at about 81% accuracy is told from itself at 68%, on 300 rows."""
    source = Source(300, 0.5)
    pairs = [evaluations(source, NAIVE_BAYES, protocol, [0.5, 1], n) for n in range(tables)]
    return share_significant(pairs, "accuracy")


def false_rankings(datasets, learners, trials=1000):
    """How often Friedman's test parts equal learners, whose ranks are a random order."""
    rng, ranks = np.random.default_rng(0), np.tile(np.arange(1.0, learners + 1), (datasets, 1))
    return np.mean([friedman(rng.permuted(ranks, axis=1)).p_value < LEVEL for _ in range(trials)])


def main(names):
    for name in names or PROTOCOLS:
        protocol, count = PROTOCOLS[name]
        rates, on_noise = {}, []
        for learner, source in CASES:
            tables = equal_rivals(learner, source, protocol, count)
            for metric in METRICS[tables[0][0].task]:
                case = f"{learner['algorithm']} by {metric}, {source}"
                rates[case] = share_significant(tables, metric)
                # By F1, guessing does beat one constant answer.
                if not source.signal and metric != "macro_f1":
                    on_noise.append(share_beating_baseline(tables, metric))
        worst = max(rates, key=rates.get)
        print(
            f"{name}: false {np.mean([*rates.values()]):.1%}, at worst {rates[worst]:.1%} "
            f"({worst}); power {power(protocol):.0%}; noise beats the baseline "
            f"{np.mean(on_noise):.1%}, at worst {max(on_noise):.1%}",
            flush=True,
        )
    for shape in () if names else ((4, 2), (8, 2), (4, 3), (10, 5)):
        print(
            "Friedman on {} datasets, {} learners:".format(*shape), f"{false_rankings(*shape):.1%}"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
