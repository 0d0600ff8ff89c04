"""What a learner declares for searches: a space for `tuned`, and candidates for `auto`."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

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


@dataclass(frozen=True, eq=False)
class AutoEntry:
    """One setting of a learner that `auto` tries.

    parameters: those that differ from the learner's defaults.
    order: lower is tried sooner. Those that most often win come first.
    share: its share of the time. With 0 it is tried only if time is left over.
    growth, overhead: its time grows as (rows + overhead) to the power of growth.
    effort: the parameter to which its time is proportional, if it has one.
    min_rows, max_rows: it is tried only on tables of these sizes.
    is_blended: it may join a blend. Otherwise it is tried only for a readable model.
    is_fast: one such model answers quickly, whatever the table.
    is_readable: a person can follow such a model, if it is small.
    """

    parameters: dict[str, Any]
    order: int = 100
    share: float = 1.0
    growth: float = 1.15
    overhead: int = 0
    effort: str | None = None
    min_rows: int = 0
    max_rows: float = math.inf
    is_blended: bool = True
    is_fast: bool = False
    is_readable: bool = False

    def slowdown(self, timed: int, rows: int) -> float:
        """How many times as long a fit takes on `rows` as on `timed` rows."""
        return float(((rows + self.overhead) / (timed + self.overhead)) ** self.growth)

    def rows_at(self, timed: int, slowdown: float) -> int:
        """The inverse of `slowdown`."""
        return max(int((timed + self.overhead) * slowdown ** (1 / self.growth)) - self.overhead, 0)
