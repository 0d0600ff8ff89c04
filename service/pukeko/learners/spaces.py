"""Where `tuned` looks: the shape of a search space, and one for every learner."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from pukeko.learners import Learner
from pukeko.learners.parameters import changed_parameters

STEPS_IN_A_RANGE = 5


class Range(BaseModel):
    """The numbers from `low` to `high`. A grid takes five of them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    low: float = Field(ge=-1e15, le=1e15)
    high: float = Field(ge=-1e15, le=1e15)
    log: bool = Field(default=False, description="Spread them by ratio, not by difference.")
    integer: bool = Field(default=False, description="Take only whole numbers.")

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("'low' must be below 'high', and with 'log' above 0.")
        return self

    def at(self, share: float) -> float:
        if self.log:
            value = self.low * math.exp(share * (math.log(self.high) - math.log(self.low)))
        else:
            value = self.low + share * (self.high - self.low)
        value = min(max(float(f"{value:.4g}"), self.low), self.high)
        return round(value) if self.integer else value


Choices = Annotated[list[JsonValue], Field(min_length=1, max_length=1000)]
Space = dict[str, Choices | Range]


def grid_values(values: Choices | Range) -> list[JsonValue]:
    if not isinstance(values, Range):
        return values
    return list(dict.fromkeys(map(values.at, np.linspace(0, 1, STEPS_IN_A_RANGE).tolist())))


def random_value(values: Choices | Range, rng: np.random.Generator) -> JsonValue:
    return (
        values.at(rng.random()) if isinstance(values, Range) else values[rng.integers(len(values))]
    )


_PRUNED_TREE: Space = {"confidence": [0.05, 0.15, 0.25, 0.5], "min_leaf": [1, 2, 5, 15]}
_FOREST: Space = {"min_leaf": [1, 3, 10], "max_features": [None, 2, 8, 32]}
_BUILT_IN: dict[str, Space] = {
    "c45": _PRUNED_TREE,
    "c45_rules": _PRUNED_TREE,
    "part": _PRUNED_TREE,
    "tree": {"criterion": ["gain_ratio", "gain", "gini"], **_PRUNED_TREE},
    "id3": {"min_leaf": [1, 2, 5, 15], "max_depth": [None, 3, 6]},
    "cart": {"min_leaf": [1, 2, 5, 15], "standard_errors": [0, 1]},
    "chaid": {"significance": [0.01, 0.05, 0.2], "min_leaf": [2, 5, 15]},
    "stump": {"splits": ["binary", "multiway"]},
    "one_r": {"min_bucket": [2, 4, 6, 12, 24, 48]},
    "ripper": {"min_rows": [1, 2, 5, 10], "folds": [3, 5]},
    "covering": {"quality": ["m_estimate", "laplace"], "beam": [1, 3], "min_rows": [2, 5, 10]},
    "cba": {"support": [0.01, 0.03, 0.1], "confidence": [0.5, 0.7, 0.9]},
    "genetic_rules": {"m": [5, 20, 50], "min_rows": [2, 5]},
    "rough_set": {"discretizer": ["mdl", "equal_depth"], "bins": [3, 5]},
    "fuzzy_rules": {"sets": [2, 3, 5], "max_conditions": [2, 4]},
    "naive_bayes": {"numeric": ["gaussian", "kernel", "discretize"], "smoothing": [0.1, 1, 5]},
    "bayes_net": {"structure": ["tan", "k2"], "smoothing": [0.3, 1, 5]},
    "kernel_density": {"scaling": ["unit", "standard"]},
    "knn": {
        "k": [1, 3, 5, 9, 15, 31],
        "weighting": ["uniform", "distance"],
        "distance": ["euclidean", "manhattan"],
    },
    "svm": {"c": [0.1, 0.5, 2, 10, 50], "gamma": [None, 0.003, 0.03, 0.3]},
    "mlp": {"hidden": [None, [8], [32]], "decay": [0.01, 0.1, 1]},
    "logistic": {"c": [0.003, 0.03, 0.1, 0.3, 1, 3, 30, 1000]},
    "linear_regression": {"ridge": [0, 0.1, 1, 10, 100], "degree": [1, 2]},
    "random_forest": _FOREST,
    "extra_trees": _FOREST,
    "gradient_boosting": {"learning_rate": [0.03, 0.1, 0.3], "max_leaves": [4, 12, 31]},
    "adaboost": {"rounds": [10, 30]},
    "random_subspace": {"subspace": [0.3, 0.5, 0.8]},
    "voting": {"votes": ["soft", "hard"]},
    "discretized": {"method": ["mdl", "equal_depth"]},
    "calibrated": {"method": ["sigmoid", "isotonic"]},
    "cost_sensitive": {"method": ["expected_cost", "reweight"]},
}


def built_in_space(learner: Learner) -> Space:
    """Its base's parameters too. Any that is not at its default was chosen, and stays."""
    own = _BUILT_IN.get(learner.algorithm, {})
    if not type(learner).__module__.startswith("pukeko."):
        own = _around_the_defaults(learner)
    chosen = changed_parameters(learner)
    space = {name: values for name, values in own.items() if name not in chosen}
    if isinstance(base := getattr(learner, "base", None), Learner):
        space |= {f"base.{name}": values for name, values in built_in_space(base).items()}
    return space


def _around_the_defaults(learner: Learner) -> Space:
    """For a plug-in: each of its choices, and each number smaller and larger."""
    space: Space = {}
    described: dict[str, Any] = learner.model_json_schema()["properties"]
    for name, value in learner:
        if "enum" in described[name]:
            space[name] = described[name]["enum"]
        elif isinstance(value, bool):
            space[name] = [False, True]
        elif isinstance(value, int | float) and value:
            space[name] = [type(value)(value * factor) for factor in (0.25, 1, 4)]
    return space
