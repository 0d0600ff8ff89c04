"""CPU time to fit and score, beside Weka and scikit-learn, on one core each.

    python -m bench.fit_speed [CASE ...] [--peers weka sklearn] [--arff FILE]

The table comes from make_loans.py, and the accuracy is on 5,000 further rows. With --arff, that
file is both the training and the test set. Times in this process are the median of three.
"""

import argparse
import tempfile
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from bench.make_loans import arff_header, loans
from bench.weka import time_weka
from pukeko.io import read_file
from pukeko.learners import parse_learner
from pukeko.table.prepared import prepare_data

TEST_ROWS = 5_000
WARM_UP_ROWS = 500
ROUNDS = 3


@dataclass
class Case:
    learner: dict
    rows: int
    weka: str | None = None
    sklearn: object = None
    times_scoring: bool = False


CASES = {
    "c45": Case({"algorithm": "c45"}, 100_000, "trees.J48"),
    "part": Case({"algorithm": "part"}, 20_000, "rules.PART"),
    "ripper": Case({"algorithm": "ripper"}, 20_000, "rules.JRip"),
    "adaboost": Case(
        {"algorithm": "adaboost", "rounds": 10, "base": {"algorithm": "c45"}},
        20_000,
        "meta.AdaBoostM1 -I 10 -W weka.classifiers.trees.J48",
    ),
    "mlp": Case(
        {"algorithm": "mlp", "hidden": [32], "epochs": 20},
        20_000,
        "functions.MultilayerPerceptron -H 32 -N 20",
        MLPClassifier((32,), max_iter=20),
    ),
    "mlp_adam": Case(
        {"algorithm": "mlp", "hidden": [32], "epochs": 20, "solver": "adam"},
        20_000,
        sklearn=MLPClassifier((32,), max_iter=20),
    ),
    "naive_bayes": Case({"algorithm": "naive_bayes"}, 100_000, "bayes.NaiveBayes"),
    "one_r": Case({"algorithm": "one_r"}, 100_000, "rules.OneR"),
    "tan": Case(
        {"algorithm": "bayes_net", "structure": "tan"},
        100_000,
        "bayes.BayesNet -D -Q weka.classifiers.bayes.net.search.local.TAN",
    ),
    "cart": Case({"algorithm": "cart"}, 100_000, sklearn=DecisionTreeClassifier()),
    "random_forest": Case({"algorithm": "random_forest"}, 20_000, sklearn=RandomForestClassifier()),
    "knn": Case({"algorithm": "knn", "k": 1}, 20_000, "lazy.IBk", KNeighborsClassifier(1), True),
    "svm": Case({"algorithm": "svm"}, 10_000, sklearn=SVC(C=4)),
    "logistic": Case({"algorithm": "logistic"}, 100_000, sklearn=LogisticRegression()),
    "gradient_boosting": Case(
        {"algorithm": "gradient_boosting", "rounds": 100, "max_leaves": 31, "min_leaf": 20}
        | {"l2": 1, "feature_share": 1, "row_share": 1},
        100_000,
        sklearn=HistGradientBoostingClassifier(l2_regularization=1),
    ),
}


def write_loans(rows, folder):
    frame = loans(rows + TEST_ROWS)
    paths = folder / "train.arff", folder / "test.arff"
    for path, part in zip(paths, (frame[:rows], frame[rows:]), strict=True):
        path.write_text(arff_header(frame) + part.to_csv(index=False, header=False, na_rep="?"))
    return paths


def timed(fit, predict, train, test, rounds=ROUNDS):
    def once():
        started = time.process_time()
        model = fit(train)
        fitted = time.process_time()
        labels = predict(model, test.x)
        return fitted - started, time.process_time() - fitted, np.mean(labels == test.y)

    with threadpool_limits(1):
        return np.median([once() for _ in range(rounds)], axis=0).tolist()


def time_pukeko(learner, train, test):
    def fit(table):
        # A fresh table, so that sorting and transposing are paid for here.
        return parse_learner(learner).fit(replace(table), np.random.default_rng(1))

    def predict(model, x):
        return model.choose(model.predict(x))

    timed(fit, predict, train.take(np.arange(min(WARM_UP_ROWS, len(train)))), test)
    return timed(fit, predict, train, test)


def time_sklearn(estimator, train, test, rounds=ROUNDS):
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), train.schema.numeric),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), train.schema.nominal),
    )
    pipeline = make_pipeline(prepare, estimator)
    if isinstance(estimator, HistGradientBoostingClassifier):
        # It takes the cells as they are, but fails on a column with no value.
        filled = ~np.isnan(train.x).all(axis=0)
        estimator.set_params(categorical_features=train.schema.levels[filled] > 0)
        pipeline = make_pipeline(make_column_transformer(("passthrough", filled)), estimator)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return timed(lambda t: pipeline.fit(t.x, t.y), type(pipeline).predict, train, test, rounds)


def run(name, case, paths, peers):
    train, test = (prepare_data(read_file(path).dataset).table for path in paths)
    results = {"pukeko": time_pukeko(case.learner, train, test)}
    if case.weka and "weka" in peers:
        results["Weka"] = time_weka(case.weka, *paths)
    if case.sklearn is not None and "sklearn" in peers:
        results["scikit-learn"] = time_sklearn(case.sklearn, train, test)
    print(f"{name}: {'scoring' if case.times_scoring else 'fit'}, {len(train):,} training rows")
    ours = results["pukeko"][case.times_scoring]
    for who, result in results.items():
        seconds = result[case.times_scoring]
        line = f"  {who:13} {seconds:8.3f} s {seconds / ours:7.1f}×  accuracy {result[2]:.1%}"
        print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=list(CASES), help=" ".join(CASES))
    parser.add_argument("--peers", nargs="*", default=["weka", "sklearn"])
    parser.add_argument("--arff", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.cases:
            case = CASES[name]
            paths = [arguments.arff] * 2 if arguments.arff else write_loans(case.rows, Path(folder))
            run(name, case, paths, arguments.peers)


if __name__ == "__main__":
    main()
