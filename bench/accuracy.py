"""Mean cross-validated accuracy over a folder of ARFF files, each with its class last.

    python -m bench.accuracy FOLDER [CASE ...]

A case is a name from CASES, an algorithm, or a learner as JSON; the default is all of CASES.
If FOLDER has a sibling `folds`, only the sets with a `folds/NAME.txt` are used, on those folds.
If it has a sibling `reference.csv`, the peer's mean is shown, both over the sets that it covers.
"""

import argparse
import json
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold

from pukeko.io import read_file
from pukeko.learners import parse_learner
from pukeko.learners.fitting import fit_model
from pukeko.table.prepared import prepare_data


@dataclass
class Case:
    algorithm: str
    parameters: dict = field(default_factory=dict)
    peers: tuple[str, ...] = ()
    seeds: int = 1


TEN_TREES = {"rounds": 10, "base": {"algorithm": "c45"}}
KERNELS = ({"kernel": "linear"}, {"kernel": "polynomial", "degree": 2}, {"kernel": "rbf"})
CASES = {
    "c45": Case("c45", peers=("J48",)),
    "c45-unpruned": Case("c45", {"pruning": "none"}, ("J48-U",)),
    "c45-reduced-error": Case("c45", {"pruning": "reduced_error"}, ("J48-R",), seeds=3),
    "stump": Case("stump", peers=("DecisionStump",)),
    "cart": Case("cart", peers=("sk-DecisionTree",), seeds=3),
    **{name: Case(name) for name in ("id3", "chaid", "tree", "c50", "oblique_tree")},
    "zero_r": Case("zero_r", peers=("ZeroR",)),
    "one_r": Case("one_r", peers=("OneR",)),
    "part": Case("part", peers=("PART",)),
    "ripper": Case("ripper", peers=("JRip",), seeds=3),
    **{name: Case(name) for name in ("c45_rules", "covering", "cba", "rough_set", "fuzzy_rules")},
    "genetic_rules": Case("genetic_rules", seeds=3),
    "naive_bayes-gaussian": Case("naive_bayes", {"numeric": "gaussian"}, ("NaiveBayes",)),
    "naive_bayes-kernel": Case("naive_bayes", {"numeric": "kernel"}, ("NaiveBayes-K",)),
    "bayes_net-tan": Case("bayes_net", {"structure": "tan"}, ("BayesNet-TAN",)),
    "bayes_net-k2": Case("bayes_net", {"structure": "k2", "max_parents": 2}, ("BayesNet-K2-P2",)),
    "kernel_density": Case("kernel_density"),
    "kernel_density-uniform": Case("kernel_density", {"kernel": "uniform"}),
    "knn-1": Case("knn", {"k": 1}, ("IBk-1",)),
    "knn-3": Case("knn", {"k": 3}, ("IBk-3",)),
    "adaboost": Case("adaboost", TEN_TREES, ("AdaBoostM1-J48",)),
    "bagging": Case("bagging", TEN_TREES, ("Bagging-J48",), seeds=3),
    "random_forest": Case("random_forest", peers=("RandomForest", "sk-RandomForest"), seeds=3),
    "gradient_boosting": Case("gradient_boosting", peers=("sk-HistGradientBoosting",)),
    "logistic": Case("logistic", peers=("Logistic", "sk-LogisticRegression")),
    "svm": Case("svm", peers=("SMO-linear", "sk-SVC")),
    "svm-vote": Case("voting", {"members": [{"algorithm": "svm", **own} for own in KERNELS]}),
    "mlp": Case("mlp", peers=("MLP",), seeds=3),
    "embedding_mlp": Case("embedding_mlp"),
    "auto": Case("auto", {"seconds": 5}, ("RandomForest", "sk-RandomForest")),
}


def folds_folder(path):
    return path.parent.parent / "folds"


def suite_paths(folder):
    return [
        path
        for path in sorted(folder.resolve().glob("*.arff"))
        if not folds_folder(path).is_dir() or (folds_folder(path) / f"{path.stem}.txt").exists()
    ]


def fold_numbers(path, table):
    given = folds_folder(path) / f"{path.stem}.txt"
    if given.exists():
        return np.loadtxt(given, dtype=int)
    folds = np.empty(len(table), dtype=int)
    splits = StratifiedKFold(10, shuffle=True, random_state=1).split(table.x, table.y)
    for fold, (_, test) in enumerate(splits):
        folds[test] = fold
    return folds


def measure(case, path, seeds):
    learner = parse_learner({"algorithm": case.algorithm, **case.parameters})
    table = prepare_data(read_file(path).dataset, tasks=("classification",)).table
    folds = fold_numbers(path, table)
    started = time.process_time()
    correct = 0
    for seed in range(1, seeds + 1):
        for fold in np.unique(folds):
            rng = np.random.default_rng([seed, fold])
            model = fit_model(learner, table.take(np.flatnonzero(folds != fold)), rng)
            labels = model.choose(model.predict(table.x[folds == fold]))
            correct += np.sum(labels == table.y[folds == fold])
    size = next(iter(fit_model(learner, table, np.random.default_rng(1)).size().values()))
    seconds = time.process_time() - started
    accuracy = 100 * correct / seeds / len(table)
    return {"dataset": path.stem, "accuracy": accuracy, "size": size, "cpu_seconds": seconds}


def report(name, case, ours, reference, by_set):
    print(f"{name:22} {ours.accuracy.mean():6.2f}%  {ours.cpu_seconds.sum():6.1f} s of CPU")
    for peer in case.peers if reference is not None else ():
        theirs = reference[reference.learner == peer].set_index("dataset")
        both = ours.join(theirs[["accuracy", "size"]].add_suffix("_peer"), how="inner")
        ours = ours.join(theirs.accuracy.rename(peer))
        line = (
            f"  against {peer} on {len(both)} sets: {both.accuracy.mean():.2f}% "
            f"to {both.accuracy_peer.mean():.2f}%"
        )
        if both.size_peer.notna().any():
            line += f", mean size ratio {(both['size'] / both.size_peer).mean():.2f}"
        print(line)
    if by_set:
        print(ours.round(2).to_string())
    print(end="", flush=True)


def parse_case(word):
    if word in CASES:
        return CASES[word]
    parameters = json.loads(word) if word.startswith("{") else {"algorithm": word}
    return Case(parameters.pop("algorithm"), parameters)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=" ".join(CASES))
    parser.add_argument("--sets", nargs="+", help="only these datasets")
    parser.add_argument("--seeds", type=int, help="default: 3 for a randomised learner, else 1")
    parser.add_argument("--by-set", action="store_true", help="show every dataset's result")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    arguments = parser.parse_args()

    folder = arguments.folder.resolve()
    paths = [p for p in suite_paths(folder) if not arguments.sets or p.stem in arguments.sets]
    reference_file = folder.parent / "reference.csv"
    reference = pd.read_csv(reference_file) if reference_file.exists() else None
    with Parallel(arguments.jobs) as parallel:
        for name in arguments.cases:
            case = parse_case(name)
            seeds = arguments.seeds or case.seeds
            rows = parallel(delayed(measure)(case, path, seeds) for path in paths)
            report(name, case, pd.DataFrame(rows).set_index("dataset"), reference, arguments.by_set)


if __name__ == "__main__":
    main()
