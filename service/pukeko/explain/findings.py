"""What single features do to an answer, in a sentence."""

from collections.abc import Iterable
from itertools import islice

from pukeko.explain.records import Finding
from pukeko.table import Column

MAX_IN_WORDS = 3
MAX_CHARACTERS_OF_A_VALUE = 60


def contributions_in_words(findings: list[Finding]) -> str:
    named = _listed(f"{_named(own)} ({own['contribution']:+.3g})" for own in findings)
    return f" What moved it most: {named}." if named else ""


def effects_in_words(findings: list[Finding]) -> str:
    named = _listed(f"{_named(own)} ({own['effect']:+.3g})" for own in findings if own["effect"])
    return f" The largest effects: {named or 'none'}."


def evidence_in_words(weighed: list[tuple[Finding, float]], label: str) -> str:
    """weighed: each finding with its log-odds for the label, which may be infinite."""
    return "".join(
        f" {side} {label}: {named}."
        for side, sign in (("For", 1), ("Against", -1))
        if (named := _listed(_named(own) for own, odds in weighed if sign * odds > 0))
    )


def _listed(phrases: Iterable[str]) -> str:
    return ", ".join(islice(phrases, MAX_IN_WORDS))


def _named(finding: Finding) -> str:
    value = finding["value"]
    if not isinstance(value, str):
        value = "?" if value is None else Column("").short_label(value)
    elif len(value) > MAX_CHARACTERS_OF_A_VALUE:
        value = value[:MAX_CHARACTERS_OF_A_VALUE] + "…"
    return f"{finding['feature']} = {value}"
