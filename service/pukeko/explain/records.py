"""The shape of an explanation. These are dicts at run time, and schemas in the OpenAPI document."""

from typing import Literal, NotRequired, Required

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

# The figures of a leaf or a rule with fewer training rows describe those very rows.
MIN_ANONYMOUS_ROWS = 5

Value = str | float | None
PerClass = dict[str, float]
Scale = Literal["probability", "log_odds", "value"]


class WordEffect(TypedDict):
    """What a word adds to the answer, on average, when it joins some of the text's other words."""

    word: str
    effect: float


class Finding(TypedDict, total=False):
    """What one column does to an answer. Among `contributions`, a text has its strongest `words`.

    Among `effects` and `evidence`, its figures depend on the model.
    """

    feature: Required[str]
    value: Required[Value]
    contribution: float
    words: list[WordEffect]
    effect: float
    log_odds: float | None
    likelihoods: PerClass


class ConditionRecord(TypedDict, total=False):
    """A condition of a rule, or of a tree's branch. On a path it has the `observed` value.

    Where the feature is derived, such as `weekday(departure)`, `columns` names those behind it.
    Between the two values of `soft`, a row meets the condition in part.
    """

    feature: Required[str]
    text: Required[str]
    columns: list[str]
    operator: str
    value: Value
    values: list[Value]
    above: Value
    at_most: Value
    soft: list[Value]
    missing: float
    set: str
    observed: Value
    share: float


class Node(TypedDict, total=False):
    """The training rows that reached a node of a tree."""

    rows: Required[float]
    value: float
    label: str
    errors: float
    counts: PerClass


class TreePath(TypedDict):
    """One way down a tree, and the share of the row that takes it."""

    share: float
    path: list[ConditionRecord]
    leaf: NotRequired[Node]


class Coverage(TypedDict, total=False):
    """The training rows under a rule: their weight, their share of all, and its accuracy."""

    rows: float
    coverage: float
    accuracy: float | None


class FiredRule(Coverage, total=False):
    """A rule. Its `number` counts from 1, and is null for the default."""

    number: Required[int | None]
    conditions: Required[list[ConditionRecord]]
    label: Required[str]
    distribution: PerClass
    alone: Coverage
    kind: str
    fitness: str
    vote: float
    share: float
    certainty: float
    membership: float
    strength: float


class Vote(TypedDict, total=False):
    """What one member of an ensemble answers."""

    member: Required[int]
    weight: float
    label: str
    probability: float
    probabilities: PerClass
    value: float


class Neighbour(TypedDict):
    row: int
    distance: float
    vote: float
    label: NotRequired[str]
    value: NotRequired[Value]
    values: dict[str, Value]


class SupportVector(TypedDict):
    label: str
    alpha: float
    alphas: PerClass
    row: dict[str, Value]
    pull: NotRequired[float]


@with_config(ConfigDict(extra="allow"))
class Explanation(TypedDict, total=False):
    """Why a row gets its answer. `label` is the class that it speaks of, which is the one answered.

    Every model gives `contributions`: Shapley values by column, largest first, which add up from
    `baseline` to `score`. By `scale`, that is the probability of `label`, its log-odds `against`
    another class, or the predicted value. If their `method` is `sampled`, all are within
    `sampling_error` of the exact ones with 95% confidence.

    The other fields depend on the model. A plug-in's own form may give any.
    """

    text: Required[str]
    label: str
    against: str
    scale: Scale
    score: float
    baseline: float
    contributions: list[Finding]
    method: Literal["exact", "sampled"]
    sampling_error: float
    effects: list[Finding]
    evidence: list[Finding]
    priors: PerClass
    share: float
    path: list[ConditionRecord]
    leaf: Node
    other_paths: list[TreePath]
    rules: list[FiredRule]
    votes: list[Vote] | PerClass
    range: list[float]
    members: list[Vote]
    output: str
    distances: PerClass
    combiner: "Explanation"
    neighbours: list[Neighbour]
    voters: int
    margin: float
    support_vectors: list[SupportVector]
    uncalibrated: PerClass
    expected_costs: PerClass
