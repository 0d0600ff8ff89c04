"""Keyword arguments, under the names that the HTTP API gives them. The server checks them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

Json = dict[str, Any]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Task = Literal["classification", "regression"]
ColumnType = Literal["numeric", "nominal", "date", "text"]
Label = str | int | bool

# A name, such as "c45" or "holdout", or the whole object, such as {"algorithm": "knn", "k": 5}.
Learner = str | Mapping[str, Any]
Protocol = str | Mapping[str, Any]
# {actual: {predicted: cost}}
Costs = Mapping[Any, Mapping[Any, float]]


def spelt_out(choice: Learner | Protocol | None, key: str) -> Mapping[str, Any] | None:
    return {key: choice} if isinstance(choice, str) else choice


class Labels(TypedDict, total=False):
    name: str | None
    tags: Sequence[str]
    description: str | None


class Parsing(TypedDict, total=False):
    format: Literal["csv", "tsv", "arff", "xlsx", "xls", "ods", "parquet", "json", "jsonl"]
    encoding: str
    delimiter: str
    decimal: Literal[".", ","]
    header: bool | int
    sheet: str | int
    missing: Sequence[str]
    day_first: bool


class ReadingOptions(TypedDict, total=False):
    decimal: Literal[".", ","] | None
    day_first: bool | None
    missing: Sequence[Label]
    merge_case: bool


class Retyping(Labels, ReadingOptions, total=False):
    pass


class Uploading(Labels, Parsing, total=False):
    merge_case: bool
    numeric: Sequence[str]
    nominal: Sequence[str]
    date: Sequence[str]
    text: Sequence[str]


class Roles(TypedDict, total=False):
    target: str | None
    task: Task | None
    features: Sequence[str] | None
    ignore: Sequence[str]
    derive: Sequence[Literal["dates", "categories", "text"]]
    weight: str | None
    group: str | None
    time: str | Literal[True] | None
    positive: Label | None


class Training(Labels, Roles, total=False):
    evaluation: Protocol | None
    seed: int


class Sweeping(Labels, Roles, total=False):
    metric: str | None
    seed: int


class Judging(Labels, total=False):
    predicted: str
    probabilities: Mapping[Any, str]
    positive: Label
    weight: str
    task: Task


class Deciding(TypedDict, total=False):
    threshold: Mapping[Any, float] | None
    costs: Costs | None
    strict: bool
    on_error: Literal["fail", "row"]


class Scoring(Labels, Deciding, total=False):
    reasons: int


class Aliasing(TypedDict, total=False):
    threshold: Mapping[Any, float] | None
    costs: Costs | None
    log: bool
    key: str | None
    note: str
    force: bool


class ProjectSettings(TypedDict, total=False):
    description: str | None
    max_bytes: int | None
    max_queued_jobs: int | None


class Predicting(Deciding, Parsing, total=False):
    explain: bool
    keep: Sequence[str]
