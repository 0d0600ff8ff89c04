"""A ranking of learners, as a caller gets it."""

from pydantic import BaseModel, Field

from pukeko.evaluation.comparison.friedman import Friedman
from pukeko.evaluation.comparison.scales import Scale
from pukeko.notices import Notice


class Rank(BaseModel):
    """The figures are null for a learner that has no result yet."""

    learner: int = Field(description="Its place in the experiment's learners, counted from 0.")
    name: str
    mean: float | None = Field(
        description="Of the metric, over the datasets that it has a score on."
    )
    mean_rank: float | None = Field(description="1 is best; ties share their places.")
    relative: float | None = Field(description="The mean R: 1 for a dataset's best, 0 its worst.")
    success_rank: float | None = Field(
        description="S = 0.5 + (successes − failures) / 2n. With no metric named, its mean over "
        "TPR, TNR, accuracy and F1. On the scale `places`, S is (k − mean rank) / (k − 1) for k "
        "learners."
    )
    time_rank: float | None = Field(description="S for the time of a fit: high is fast.")
    z: float | None = Field(
        description="The sum of `success_rank`, `time_rank`, `memory_rank` and "
        "`readability_rank`, each times its weight."
    )
    successes: int = Field(description="The datasets on which it has the best score.")
    failures: int = Field(description="Those on which it has the worst, or none.")
    wins: int = Field(description="The datasets on which it scores better than the baseline.")
    ties: int
    losses: int
    significant_wins: int = Field(
        description="Wins that pass the corrected resampled t-test, which takes three splits "
        "or more, and no leave-one-out."
    )
    significant_losses: int
    memory_rank: float | None = Field(description="S for the peak memory of a fit: high is lean.")
    readability_rank: float | None = Field(description="S for the model's `parts`: high is small.")
    fit_seconds: float | None = Field(description="The geometric mean over the datasets.")
    peak_bytes: float | None = Field(description="Likewise, each rounded up to a whole MB.")
    parts: float | None = Field(
        description="Likewise, of the largest count in the model's size: nodes, conditions, "
        "weights or stored rows."
    )
    unbeaten: bool | None = Field(
        description="No other is as good by the metric, time, memory and parts, and better by one. "
        "Times and memories within a quarter of each other are equal."
    )
    beaten_by: int | None = Field(description="Of the learners that are, the one of best `z`.")


class DatasetScores(BaseModel):
    dataset: int = Field(description="Its place in the experiment's datasets, counted from 0.")
    name: str
    scores: list[float | None] = Field(description="In the order of the experiment's learners.")
    relative: list[float | None] = Field(description="R, likewise.")


class Leader(BaseModel):
    time_weight: float
    learner: int
    z: float


class Ranking(BaseModel):
    metric: str
    scale: Scale
    baseline: int
    accuracy_weight: float
    time_weight: float
    memory_weight: float
    readability_weight: float
    items: list[Rank] = Field(description="Best `z` first.")
    friedman: Friedman
    datasets: list[DatasetScores] = Field(description="Those that were ranked.")
    leaders: list[Leader] = Field(description="The best `z` as the time weight goes from 0 to 2.")
    warnings: list[Notice]
