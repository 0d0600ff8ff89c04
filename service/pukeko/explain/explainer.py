"""A row's explanation as a caller gets it: the form's own reason, and the contributions."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import printable
from pukeko.explain.generic import reasons
from pukeko.explain.records import Explanation, Finding
from pukeko.explain.shapley.contributions import Contributions, Contributor
from pukeko.explain.shapley.words import word_effects
from pukeko.models import Model
from pukeko.table import Column, Schema
from pukeko.table.texts import texts_of

MAX_TEXTS_READ = 3
MAX_IN_WORDS = 3
# The sentence owns up to a sampling error above this share of the largest contribution.
ROUGH = 0.1
MAX_CHARACTERS_OF_A_VALUE = 60


class Explainer:
    """Explains one model's answers. It prepares the model once, so keep it for many rows.

    label: the class answered, or 0 for a number. shows_rows: as for `Model.reasons_for`.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._contributor = Contributor(model)

    def explain(self, row: Floats, label: int, shows_rows: bool) -> Explanation:
        own = reasons(self.model, row, label, shows_rows)
        found = self.contributions(row, label)
        text = printable(f"{own['text']} {found['text']}".rstrip())
        return own | found | {"text": text}

    def contributions(self, row: Floats, label: int, most: int | None = None) -> Explanation:
        """Return the part of an explanation that every model has, with `most` columns or all."""
        schema, moved = self.model.schema, self._contributor(row, label)
        columns = moved.strongest()[:most]
        findings = [
            finding_of(schema, row, at) | {"contribution": float(moved.values[at])}
            for at in columns
        ]
        texts = [
            (at, own, own["value"])
            for at, own in zip(columns, findings, strict=True)
            if schema.features[at].type == "text" and isinstance(own["value"], str)
        ]
        for at, finding, text in texts[:MAX_TEXTS_READ]:
            finding["words"] = word_effects(self.model, row, at, str(text), moved.measure)
        found: Explanation = {
            "text": _sentence(schema, moved, findings),
            "scale": moved.measure.scale,
            "baseline": moved.baseline,
            "score": moved.score,
            "contributions": findings,
            "method": "exact" if moved.error is None else "sampled",
            "sampling_error": moved.error or 0.0,
        }
        if schema.classes:
            found["label"] = schema.classes[label]
        if moved.measure.rival is not None:
            found["against"] = schema.classes[moved.measure.rival]
        return found


def explanation(model: Model, row: Floats, label: int, shows_rows: bool) -> Explanation:
    """Explain a single row."""
    return Explainer(model).explain(row, label, shows_rows)


def finding_of(schema: Schema, row: Floats, at: int) -> Finding:
    """Return a column's name and the row's value in it."""
    column = schema.features[at]
    if column.type != "text" or np.isnan(row[at]):
        return Finding(feature=column.name, value=column.to_json(row[at]))
    texts, (code,) = texts_of(row[np.newaxis], at)
    return Finding(feature=column.name, value=texts.strings[code])


def leading_words(finding: Finding) -> list[str]:
    """Return the few words of a text that pull hardest in the way of its contribution."""
    words, amount = finding.get("words", ()), finding["contribution"]
    return [own["word"] for own in words if own["effect"] * amount > 0][:MAX_IN_WORDS]


def _sentence(schema: Schema, moved: Contributions, findings: list[Finding]) -> str:
    if not findings:
        return ""
    scale, label, rival = moved.measure
    if scale == "value":
        start, end = map(schema.target.rough_label, (moved.baseline, moved.score))
        change = f"The answer goes from a baseline of {start} to {end}"
    elif rival is None:
        subject = f"The probability of {schema.classes[label]}"
        change = f"{subject} goes from a baseline of {moved.baseline:.3f} to {abs(moved.score):.3f}"
    else:
        subject = f"The log-odds of {schema.classes[label]} against {schema.classes[rival]}"
        change = f"{subject} go from a baseline of {moved.baseline:.3g} to {moved.score:.3g}"
    named = (
        f"{_named(own)} ({_rough(own['contribution'], '+')})" for own in findings[:MAX_IN_WORDS]
    )
    is_rough = moved.error and moved.error > ROUGH * abs(findings[0]["contribution"])
    within = f", each give or take {_rough(moved.error or 0, '', 2)}" if is_rough else ""
    return f"{change}, moved most by {', '.join(named)}{within}."


def _rough(number: float, sign: str, digits: int = 3) -> str:
    """Write 27,100 and not 2.71e+04."""
    rounded = float(f"{number:.{digits}g}")
    return f"{rounded:{sign},.12g}"


def _named(finding: Finding) -> str:
    feature, value = finding["feature"], finding["value"]
    if value is None:
        return f"{feature} being missing"
    if words := leading_words(finding):
        *others, last = (f'"{_shortened(word)}"' for word in words)
        return f"{', '.join(others)}{' and ' * bool(others)}{last} in {feature}"
    shown = _shortened(value) if isinstance(value, str) else Column("").short_label(value)
    return f"{feature} = {shown}"


def _shortened(text: str) -> str:
    is_long = len(text) > MAX_CHARACTERS_OF_A_VALUE
    return text[:MAX_CHARACTERS_OF_A_VALUE] + "…" * is_long
