"""The ways of holding rows out."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, TypeAdapter, model_validator

from pukeko.errors import InvalidInput
from pukeko.table.folds import time_cuts
from pukeko.table.prepared import PreparedData, Roles

MAX_SPLITS = 10_000
MAX_ROWS_FOR_DEFAULT_FOLDS = 50_000

Repeats = Annotated[
    int, Field(ge=1, le=100, description="How many times to split afresh and test again.")
]
Group = Annotated[
    str | None,
    Field(description="A column, such as a patient or a customer, whose rows stay on one side."),
]
Ordered = Annotated[
    StrictBool | str,
    Field(
        description="Test on later rows than are learnt from: true for the order of the file, or "
        "the name of the date or numeric column that puts them in order."
    ),
]


class _Protocol(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def columns(self) -> tuple[str, ...]:
        """Return the group or fold column, which is never a feature nor the default target."""
        return ()

    def row_roles(self) -> dict[str, str | bool]:
        """Return the roles `group` and `time`, where the protocol implies them."""
        return {}

    def following(self, roles: Roles) -> Self:
        """Return a copy that takes any unset group and order from `roles`."""
        return self


class _Splitting(_Protocol):
    repeats: Repeats = 1
    group: Group = None
    ordered: Ordered = False

    @model_validator(mode="after")
    def _ordered_once(self) -> Self:
        if self.ordered is not False and self.repeats > 1:
            raise ValueError("Rows in order can be split in only one way. Leave out 'repeats'.")
        return self

    def columns(self) -> tuple[str, ...]:
        return () if self.group is None else (self.group,)

    def row_roles(self) -> dict[str, str | bool]:
        roles = {"group": self.group, "time": self.ordered}
        return {role: column for role, column in roles.items() if column}

    def following(self, roles: Roles) -> Self:
        implied = {"group": roles.group, "ordered": roles.time or False}
        filled = {name: v for name, v in implied.items() if name not in self.model_fields_set}
        if filled.get("ordered") and self.repeats > 1:
            raise InvalidInput(
                "conflicting_roles",
                "With 'time', rows can be split in only one way. Leave out 'repeats'.",
            )
        return self.model_copy(update=filled)


class CrossValidation(_Splitting):
    """Stratified folds: each row is tested once in each repeat.

    With `ordered`, each fold trains on the past and tests on the next stretch.
    """

    method: Literal["cross_validation"] = "cross_validation"
    folds: int = Field(default=10, ge=2, le=MAX_SPLITS, description="How many folds.")


class Holdout(_Splitting):
    """One stratified split; with repeats, random subsampling."""

    method: Literal["holdout"] = "holdout"
    test: float = Field(default=0.3, gt=0, lt=1, description="The share of rows to test on.")


class Bootstrap(_Protocol):
    """Efron's .632 estimate: 0.632 of the out-of-bag result and 0.368 of the training result."""

    method: Literal["bootstrap"] = "bootstrap"
    rounds: int = Field(default=50, ge=1, le=1000, description="How many samples to draw.")


class LeaveOneOut(_Protocol):
    """A fold for every row, or with the role `group` for every group."""

    method: Literal["leave_one_out"] = "leave_one_out"


class TrainingSet(_Protocol):
    """Tests on the very rows that were learnt from, and so is optimistic."""

    method: Literal["training_set"] = "training_set"


class GivenFolds(_Protocol):
    """Your own folds, from a column or a list."""

    method: Literal["given_folds"] = "given_folds"
    column: str | None = Field(default=None, description="The column that names each row's fold.")
    assignment: tuple[Annotated[int, Field(ge=0, lt=2**31)], ...] | None = Field(
        default=None, description="A fold number for each row of the dataset."
    )

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.column is None) == (self.assignment is None):
            raise ValueError("Give either 'column' or 'assignment'.")
        return self

    def columns(self) -> tuple[str, ...]:
        return () if self.column is None else (self.column,)


Protocol = Annotated[
    CrossValidation | Holdout | Bootstrap | LeaveOneOut | TrainingSet | GivenFolds,
    Field(discriminator="method"),
]

_PROTOCOL: TypeAdapter[Protocol] = TypeAdapter(Protocol)


def parse_protocol(value: Any) -> Protocol:
    return _PROTOCOL.validate_python(value)


def default_protocol(prepared: PreparedData) -> Protocol:
    table = prepared.table
    if len(table) > MAX_ROWS_FOR_DEFAULT_FOLDS:
        return Holdout().following(prepared.roles)
    folds = min(10, table.units)
    if table.times is not None:
        # Fewer folds, or the first would learn from a tenth of the rows.
        folds = len(time_cuts(table.times, min(folds, 5)))
        if folds < 2:
            return Holdout().following(prepared.roles)
    return CrossValidation(folds=max(2, folds)).following(prepared.roles)


def protocol_json(protocol: Protocol) -> dict[str, Any]:
    """Return a protocol as results show it, without any list of folds."""
    return protocol.model_dump(mode="json", exclude={"assignment"})
