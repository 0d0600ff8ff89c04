"""CPU time to explain a row: TreeSHAP beside the shap package, and then other models.

    python -m bench.reasons [--file FILE]

shap is given the very same trees, and each figure is the best of three turns. `listed` adds the
names, the values and the sentence to the numbers. FILE, with its target last, replaces
the table of make_loans.py for the other models.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from bench.make_loans import loans
from pukeko.explain import Explainer
from pukeko.explain.shapley.contributions import Contributor
from pukeko.io import read_file
from pukeko.learners import parse_learner
from pukeko.learners.fitting import fit_model
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.nodes import LEAF
from pukeko.table import Column, Schema, Table
from pukeko.table.prepared import prepare_data

TRAINING_ROWS, FEATURES, ROUNDS = 20_000, 20, 3
TREES = {
    "forest, 100 trees": ({"algorithm": "random_forest", "trees": 100}, 20),
    "forest, depth 6": ({"algorithm": "random_forest", "trees": 100, "max_depth": 6}, 500),
    "booster, 31 leaves": (
        {"algorithm": "gradient_boosting", "rounds": 300, "max_leaves": 31},
        200,
    ),
    "booster, 8 leaves": ({"algorithm": "gradient_boosting", "rounds": 100, "max_leaves": 8}, 2000),
}
OTHERS = [
    *("c45", "ripper", "naive_bayes", "bayes_net", "logistic", "random_forest"),
    *("gradient_boosting", "adaboost", "mlp", "embedding_mlp", "svm", "knn", "auto"),
]
ROWS_EXPLAINED = 30


def numeric_table(rows, features, task="classification"):
    """The target follows sums, products and steps of the first few features."""
    rng = np.random.default_rng(0)
    # Exact as float32 too, in which shap may compare.
    x = rng.integers(-2048, 2048, (rows, features)) / 1024
    y = x[:, 0] + x[:, 1] * x[:, 2] + (x[:, 3] > 0.5) * x[:, 4] + rng.normal(size=rows) / 2
    target = Column("y") if task == "regression" else Column("y", "nominal", ("no", "yes"))
    schema = Schema(tuple(Column(f"x{at}") for at in range(features)), target)
    return Table(schema, x, y if task == "regression" else 1.0 * (y > 0), np.ones(rows))


def shap_explainer(model):
    """Return shap's explainer of a forest's last output, or of a booster's one score."""
    import shap

    trees = []
    for member in range(len(model.roots)):
        nodes = model.tree(member).nodes
        is_leaf, first = nodes.test == LEAF, nodes.first_child
        goes_right = nodes.share[first] == 0
        scale = 1 if isinstance(model, Booster) else 1 / (len(model.roots) + model.baseline.sum())
        trees.append(
            {
                "children_left": np.where(is_leaf, -1, first),
                "children_right": np.where(is_leaf, -1, first + 1),
                "children_default": np.where(is_leaf, -1, first + goes_right),
                "features": np.where(is_leaf, -2, nodes.feature),
                "thresholds": nodes.threshold,
                "values": nodes.value[:, -1:] * scale,
                "node_sample_weight": nodes.weight,
            }
        )
    return shap.TreeExplainer({"trees": trees}, feature_perturbation="tree_path_dependent")


def shapley_values(model, x, label):
    """Return (rows, features) the bare numbers, as shap does."""
    contributor = Contributor(model)
    return np.array([contributor(row, label).values for row in x])


def listed(model, x, label):
    explainer = Explainer(model)
    return [explainer.contributions(row, label) for row in x]


def timed(work, *arguments):
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def fit(learner, table):
    return fit_model(parse_learner(learner), table, np.random.default_rng(0))


def beside_shap():
    table = numeric_table(TRAINING_ROWS, FEATURES)
    print(f"{'ms a row':20} {'leaves':>8} {'shap':>8} {'pukeko':>8} {'faster':>7} {'listed':>8}")
    for name, (learner, rows) in TREES.items():
        model, x = fit(learner, table), table.x[:rows]
        theirs = shap_explainer(model).shap_values
        np.testing.assert_allclose(shapley_values(model, x[:5], 1), theirs(x[:5]), atol=1e-9)
        works = (theirs, x), (shapley_values, model, x, 1), (listed, model, x, 1)
        turns = [[timed(*work)[1] for work in works] for _ in range(ROUNDS)]
        shap, ours, whole = np.min(turns, axis=0) * 1000 / rows
        figures = f"{shap:8.3f} {ours:8.3f} {shap / ours:6.1f}× {whole:8.3f}"
        print(f"{name:20} {model.size()['leaves']:8,} {figures}", flush=True)


def other_models(path):
    table = prepare_data(read_file(path).dataset).table
    print(f"\n{len(table):,} rows of {len(table.schema.features)} columns")
    print(f"{'':20} {'ms a row':>8} {'sampled':>8} {'error, of the largest':>22}")
    for algorithm in OTHERS:
        if table.schema.task not in parse_learner({"algorithm": algorithm}).supported_tasks():
            continue
        model, x = fit({"algorithm": algorithm}, table), table.x[:ROWS_EXPLAINED]
        explain, labels = Explainer(model).explain, model.choose(model.predict(x)).tolist()
        explain(x[0], labels[0], True)
        found, seconds = timed(list, map(explain, x, labels, [True] * len(x)))
        errors = [
            why["sampling_error"] / abs(why["contributions"][0]["contribution"])
            for why in found
            if why["method"] == "sampled" and why["contributions"]
        ]
        error = f"{np.median(errors):.1%}" if errors else ""
        row = f"{seconds * 1000 / len(x):8.1f} {len(errors) / len(x):8.0%} {error:>22}"
        print(f"{algorithm:20} {row}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--file", type=Path)
    path = parser.parse_args().file
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        if path is None:
            beside_shap()
            loans(TRAINING_ROWS).to_csv(path := Path(folder) / "loans.csv", index=False)
        other_models(path)


if __name__ == "__main__":
    main()
