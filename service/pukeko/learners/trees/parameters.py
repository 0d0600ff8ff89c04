"""The parameters that several tree learners have in common."""

from typing import Annotated, Literal

from pydantic import Field

from pukeko.learners.spaces import Space
from pukeko.learners.trees import impurity, policy

CRITERIA = {
    "gain": impurity.GAIN,
    "gain_ratio": impurity.GAIN_RATIO,
    "gini": impurity.GINI,
    "chi_square": impurity.CHI_SQUARE,
    "error": impurity.ERROR,
}

SPLITS = {"multiway": policy.MULTIWAY, "binary": policy.SUBSETS, "one_value": policy.ONE_VALUE}

Criterion = Annotated[
    Literal["gain", "gain_ratio", "gini", "chi_square", "error"],
    Field(
        description="What picks a split: information gain, gain ratio among splits of at least "
        "average gain, Gini gain, the least chi-square p-value, or the fewest errors. "
        "Regression always takes the least squared error."
    ),
]
Pruning = Annotated[
    Literal[
        "confidence", "reduced_error", "pessimistic", "optimistic", "mdl", "cost_complexity", "none"
    ],
    Field(
        description="What a subtree must beat a leaf on: an upper confidence limit on its errors, "
        "errors on held-out rows, training errors plus a half per leaf, training errors, "
        "description length, or training errors plus a cross-validated price per leaf."
    ),
]
MinLeaf = Annotated[
    float,
    Field(gt=0, le=1e9, description="The rows, by weight, that two branches of a split must get."),
]
MaxDepth = Annotated[
    int | None,
    Field(ge=0, le=10_000, description="The most tests on the way to a leaf; null for no limit."),
]
ConfidenceFactor = Annotated[
    float, Field(ge=1e-9, le=0.5, description="For confidence pruning: lower prunes more.")
]
SubtreeRaising = Annotated[
    bool, Field(description="For confidence pruning: a node may give way to its largest branch.")
]
Laplace = Annotated[
    bool, Field(description="Smooth each leaf's probabilities by one row of every class.")
]
HeldOutFolds = Annotated[
    int, Field(ge=2, le=20, description="Reduced-error pruning holds out one row in this many.")
]
Complexity = Annotated[
    float | None,
    Field(
        ge=0,
        le=1,
        description="For cost-complexity pruning: the price of a leaf, as a fraction of the "
        "root's errors or squared error. Null chooses it by cross-validation.",
    ),
]
PriceFolds = Annotated[
    int, Field(ge=2, le=20, description="The folds that choose the price of a leaf.")
]
StandardErrors = Annotated[
    float,
    Field(
        ge=0,
        le=10,
        description="Cross-validation takes the smallest tree within this many standard errors of "
        "the best. 1 is Breiman's one-standard-error rule.",
    ),
]
Splits = Annotated[
    Literal["multiway", "binary", "one_value"],
    Field(
        description="On a nominal feature: a branch for each value, two sets of values, or one "
        "value against the rest. A numeric feature is always cut in two."
    ),
]


PRUNING_SPACE: Space = {"confidence": [0.05, 0.15, 0.25, 0.5], "min_leaf": [1, 2, 5, 15]}
