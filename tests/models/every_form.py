"""Every learner, and some nested in others, fitted small and once."""

from functools import cache

from pukeko.learners import algorithms, parse_learner
from tests.data import fit

KNN = {"algorithm": "knn", "k": 1}
_QUICK = {"auto": {"seconds": 0.1}}
LEARNERS = {name: {"algorithm": name, **_QUICK.get(name, {})} for name in algorithms()} | {
    "linear svm": {"algorithm": "svm", "kernel": "linear"},
    "kernel bayes": {"algorithm": "naive_bayes", "numeric": "kernel"},
    "full tree": {"algorithm": "cart", "pruning": "none", "min_leaf": 1},
    "voting rules": {"algorithm": "covering", "ordered": False},
    "soft tree": {"algorithm": "c50", "soft_thresholds": True},
    "neighbourhood": {"algorithm": "kernel_density", "kernel": "uniform"},
    "bagged knn": {"algorithm": "bagging", "base": KNN},
    "discretized knn": {"algorithm": "discretized", "method": "equal_depth", "base": KNN},
    "calibrated svm": {"algorithm": "calibrated", "base": {"algorithm": "svm"}},
    "stacked knn": {"algorithm": "stacking", "members": [KNN, KNN | {"k": 3}], "combiner": KNN},
}


def able_to(task):
    return [name for name, own in LEARNERS.items() if task in parse_learner(own).supported_tasks()]


@cache
def fitted(name, make_table, *arguments):
    return fit(make_table(*arguments), **LEARNERS[name])
