"""The ways that input rows can fail to fit a model's columns, and the message for each."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pukeko.errors import InvalidInput, Option, listed, quoted, suggestion
from pukeko.notices import MAX_OF_A_KIND, MAX_ROWS_LISTED, Notice, the_rest
from pukeko.table.schema import Column

Fault = Literal[
    "absent_column",
    "unseen_category",
    "infinite_number",
    "stray_word",
    "not_a_number",
    "not_a_date",
    "ambiguous_number",
    "ambiguous_date",
    "unexpected_percent",
    "bare_percent",
    "nested_value",
    "doubtful_marks",
    "doubtful_point",
    "doubtful_percent",
    "other_unit",
    "mixed_conventions",
]
Place = Callable[[int], str]

_MAX_SEARCHED_FOR_HINT = 1000


class _Rule(NamedTuple):
    """How a fault is handled. `outcome` is what happens to the cell unless `strict` is set."""

    code: str
    outcome: Literal["missing", "refused", "kept"]
    complaint: str = ""


_RULES: dict[Fault, _Rule] = {
    "absent_column": _Rule("absent_column", "missing"),
    "unseen_category": _Rule("unseen_category", "missing", "which the model has not seen."),
    "infinite_number": _Rule("infinite_number", "missing", "which is not a finite number."),
    "stray_word": _Rule("stray_words", "missing", "in place of a value."),
    "not_a_number": _Rule(
        "not_a_number",
        "refused",
        "which is not a number. Give a number, or leave it empty or null.",
    ),
    "not_a_date": _Rule(
        "not_a_date",
        "refused",
        "which is not a date. Write it like 2024-03-05 or 2024-03-05T08:15:00.",
    ),
    "ambiguous_number": _Rule(
        "ambiguous_number",
        "refused",
        "where the comma may mark decimals or thousands. Write it without one.",
    ),
    "ambiguous_date": _Rule(
        "ambiguous_date",
        "refused",
        "where day and month cannot be told apart. Write it like 2024-03-05.",
    ),
    "unexpected_percent": _Rule(
        "ambiguous_number",
        "refused",
        "but the model learnt it with no percent signs, so 12% may mean 12 or 0.12. "
        "Write the number that is meant.",
    ),
    "bare_percent": _Rule(
        "ambiguous_number",
        "refused",
        "but the model learnt it with percent signs. Write it like 12%, or like 0.12.",
    ),
    "nested_value": _Rule(
        "nested_value", "refused", "which is a list or an object. Give one value, or null."
    ),
    "doubtful_marks": _Rule(
        "ambiguous_number",
        "refused",
        "where the mark may be for decimals or thousands: the model takes it for thousands, but "
        "has seen no number nearly that large. Write it without the mark, or with the other.",
    ),
    "doubtful_point": _Rule(
        "ambiguous_number",
        "kept",
        "where the point was taken for a decimal point, though it may mark thousands.",
    ),
    "doubtful_percent": _Rule(
        "ambiguous_number", "kept", "but the model learnt it as percentages, where 12% is 0.12."
    ),
    "other_unit": _Rule(
        "mixed_units", "kept", "but the model learnt it with another sign. Nothing is converted."
    ),
    "mixed_conventions": _Rule(
        "mixed_conventions",
        "kept",
        "which can be read two ways, beside values that are written the other way than the model "
        "reads. Write them all alike.",
    ),
}


def row_place(row: int) -> str:
    return f"row {row} (counted from 0)"


@dataclass(frozen=True, eq=False)
class Mismatch:
    """One kind of fault in one feature, with the rows that have it.

    words: what each of `rows` holds. For an absent column, the first is the name that may have
    been meant, or empty.
    """

    fault: Fault
    feature: Column
    rows: Sequence[int]
    words: Sequence[str]

    @property
    def is_refused(self) -> bool:
        return _RULES[self.fault].outcome == "refused"

    def sentence(self, which: int, place: Place) -> str:
        name, where = quoted(self.feature.name), place(self.rows[which])
        if self.fault == "absent_column":
            meant = self.words[0]
            hint = f" Was {quoted(meant)} meant to be {name}?" if meant else ""
            return f"The column {name} is absent from {where}.{hint}"
        word = quoted(self.words[which])
        return f"The column {name} holds {word} in {where}, {_RULES[self.fault].complaint}"

    def hint(self, which: int) -> str:
        if self.fault == "absent_column":
            return " Send it, as null if its value is unknown."
        if self.fault != "unseen_category":
            return ""
        known = self.feature.values[:_MAX_SEARCHED_FOR_HINT]
        # Searching for a near spelling is slow, and one is enough to show the way.
        return " " + (
            f"Choose from {listed(known)}." if which else suggestion(self.words[0], known)
        )

    def error(self, which: int, place: Place) -> InvalidInput:
        return InvalidInput(_RULES[self.fault].code, self.sentence(which, place) + self.hint(which))

    def notice(self, place: Place) -> Notice:
        rule = _RULES[self.fault]
        outcome = "counts as missing" if rule.outcome == "missing" else "was used"
        outcome = "counts as unknown" if self.fault == "unseen_category" else outcome
        message = f"{self.sentence(0, place)} It {outcome}"
        if len(self.rows) > 1:
            message += f", in {len(self.rows)} rows in all"
        words = dict.fromkeys(self.words)
        if len(words) > 1 and self.fault != "absent_column":
            message += f": {listed(words)}"
        return Notice(
            code=rule.code,
            message=f"{message}.{self.hint(0) if self.fault == 'unseen_category' else ''}",
            column=self.feature.name,
            rows=tuple(self.rows[:MAX_ROWS_LISTED]),
        )


def no_known_columns(
    wanted: Iterable[str], given: Iterable[str], where: str, options: Iterable[Option] = ()
) -> InvalidInput:
    return InvalidInput(
        "no_known_columns",
        f"None of the model's columns is in {where}, which has {listed(given) or 'no columns'}. "
        f"The model's columns are {listed(wanted)}.",
        options,
    )


def settle(
    mismatches: Iterable[Mismatch],
    errors: dict[int, InvalidInput],
    *,
    strict: bool,
    row_errors: bool,
    place: Place,
) -> tuple[Notice, ...]:
    """Return the warnings. Add refused rows to `errors`; raise the first unless `row_errors`."""
    notices = []
    counts: Counter[str] = Counter()
    for mismatch in mismatches:
        if not (strict or mismatch.is_refused):
            counts[code := _RULES[mismatch.fault].code] += 1
            if counts[code] <= MAX_OF_A_KIND:  # Wording a notice costs more than all else here.
                notices.append(mismatch.notice(place))
            continue
        for which, row in enumerate(mismatch.rows if row_errors else mismatch.rows[:1]):
            if row not in errors:
                errors[row] = mismatch.error(which, place)
    if errors and not row_errors:
        raise errors[min(errors)]
    return (*notices, *the_rest(counts))
