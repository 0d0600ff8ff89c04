"""Outcomes as callers send them, in JSON or in a file, and what is said of those that fail."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, listed, quoted
from pukeko.io.by_schema import read_columns
from pukeko.io.options import ReadAs
from pukeko.io.raw import RawTable, Typed, Written
from pukeko.monitoring.answered import Signature
from pukeko.monitoring.entries import parse_id
from pukeko.notices import MAX_ROWS_LISTED, Notice
from pukeko.table.cells.words import match_names, tidy
from pukeko.table.labels import Label
from pukeko.validation import Body

MAX_REJECTED_LISTED = 1000

Reason = Literal["unknown_id", "unknown_key", "unknown_class", "not_a_number", "no_actual"]

_COMPLAINTS: dict[Reason, str] = {
    "unknown_id": "The log has no prediction with the id",
    "unknown_key": "The log has no prediction with the key",
    "unknown_class": "The model that answered has no class",
    "not_a_number": "The target is a number, unlike",
    "no_actual": "No actual value came for",
}


class SentOutcome(Body):
    id: str | None = Field(default=None, description="The prediction's.")
    key: Label | None = Field(
        default=None, description="Or its value of the alias's key. The latest with it is meant."
    )
    actual: str | bool | int | float | None = Field(description="The true class, or number.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.id is None and self.key is None:
            raise ValueError("Give 'id' or 'key'.")
        return self


class Rejected(BaseModel):
    row: int = Field(description="Its place among the outcomes, counted from 0.")
    id: str | None
    key: str | None
    actual: str | None
    reason: Reason


class Matches(BaseModel):
    matched: int = Field(description="How many outcomes were stored.")
    unmatched: int = Field(description="How many were not.")
    rejected: list[Rejected] = Field(description=f"The first {MAX_REJECTED_LISTED:,} of those.")
    warnings: list[Notice]


@dataclass(frozen=True, eq=False)
class SentOutcomes:
    """ids, keys: one for each outcome, or empty. An id comes first. table: only `actual`."""

    ids: list[str]
    keys: list[str]
    table: RawTable

    @staticmethod
    def of_json(outcomes: Sequence[SentOutcome]) -> "SentOutcomes":
        actual = Written.of_values("actual", (outcome.actual for outcome in outcomes))
        table = RawTable([actual], np.arange(len(outcomes)), "row", ReadAs(format="json"))
        ids = [tidy(outcome.id or "") for outcome in outcomes]
        return SentOutcomes(ids, [tidy(outcome.key or "") for outcome in outcomes], table)

    @staticmethod
    def of_file(table: RawTable, key: str | None, target: str) -> "SentOutcomes":
        """The columns may have the names that the user's own tables, or our answers, give them."""
        table = table.data_rows()
        columns = {c.name: c.written() if isinstance(c, Typed) else c for c in table.columns}

        def named(*names: str | None) -> list[Written]:
            matches = match_names(filter(None, names), columns)
            return [columns[matches[name]] for name in names if name in matches]

        # A column named `id` may well be the user's own, and the key.
        keys, actuals = named("key", key) if key else [], named("actual", target)
        ids = named("predicted_id", "prediction_id", "id")
        ids = [c for c in ids if any(map(parse_id, _words(c)[:1000]))] or ([] if keys else ids)
        keys = [column for column in keys if column not in ids]
        if not (actuals and (ids or keys)):
            finders = listed(dict.fromkeys(["id", "key", key] if key else ["id"]))
            raise InvalidInput(
                "unknown_column",
                f"Outcomes need a column 'actual' or {quoted(target)}, and one of {finders}. "
                f"The file has {listed(columns)}.",
            )
        options = {"actual": table.options_for(actuals[0].name)}
        table = replace(table, columns=[replace(actuals[0], name="actual")], options=options)
        id_words, key_words = (_words(own[0]) if own else [""] * len(table) for own in (ids, keys))
        return SentOutcomes(id_words, key_words, table)

    def values_for(self, signature: Signature) -> tuple[Floats, Mapping[int, Reason]]:
        """Return each actual as a class code or a number, and why those that are NaN are."""
        read = read_columns([signature.target_column("actual")], self.table)["actual"]
        cells = np.where(np.isfinite(read.cells), read.cells, np.nan)
        reasons: dict[int, Reason] = defaultdict(lambda: "no_actual")
        unread: Reason = "unknown_class" if signature.classes else "not_a_number"
        reasons.update((row, unread) for fault in read.mismatches for row in fault.rows)
        return cells, reasons

    def matches(self, failed: Mapping[int, Reason]) -> Matches:
        (actual,) = self.table.columns
        assert isinstance(actual, Written)
        rows_by_reason: dict[Reason, list[int]] = defaultdict(list)
        for row in (rows := sorted(failed)):
            rows_by_reason[failed[row]].append(row)

        def culprit(row: int) -> str:
            is_actual = failed[row] in ("unknown_class", "not_a_number")
            return actual.cell(row) if is_actual else self.ids[row] or self.keys[row]

        return Matches(
            matched=len(self.ids) - len(failed),
            unmatched=len(failed),
            rejected=[
                Rejected(
                    row=row,
                    id=self.ids[row] or None,
                    key=self.keys[row] or None,
                    actual=actual.cell(row) or None,
                    reason=failed[row],
                )
                for row in rows[:MAX_REJECTED_LISTED]
            ],
            warnings=[
                _notice(reason, own, map(culprit, own[:MAX_REJECTED_LISTED]))
                for reason, own in rows_by_reason.items()
            ],
        )


def _notice(reason: Reason, rows: list[int], words: Iterable[str]) -> Notice:
    count = "That outcome was" if len(rows) == 1 else f"Those {len(rows):,} outcomes were"
    message = f"{_COMPLAINTS[reason]} {listed(dict.fromkeys(words))}. {count} left out."
    return Notice(code=reason, message=message, rows=tuple(rows[:MAX_ROWS_LISTED]))


def _words(column: Written) -> list[str]:
    words = [tidy(word) for word in column.words.to_pylist()]
    return [words[code] for code in column.codes.tolist()]
