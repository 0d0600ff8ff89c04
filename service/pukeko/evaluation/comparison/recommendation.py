"""Which result to use: the best, unless a simpler one is shown to be nearly as good."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from pukeko.evaluation.comparison.entries import Entry
from pukeko.evaluation.comparison.significance import LEVEL, baseline_test, difference_test
from pukeko.evaluation.scored import Scored
from pukeko.notices import Notice

MARGIN_SHARE = 0.1


class Recommendation(BaseModel):
    id: str = Field(description="The best, or the simplest shown to be within `margin` of it.")
    reason: str
    margin: float = Field(
        description="How much worse a simpler model may be, in the metric's units: a tenth of "
        "the best's lead over the baseline, or of its distance from a perfect score if less."
    )
    beats_baseline: bool | None = Field(
        description="Whether any result is significantly better than always giving one answer. "
        "Null where no test can be made."
    )


def recommend(
    ranked: Sequence[Entry], scored: Mapping[str, Scored]
) -> tuple[Recommendation, list[Notice]]:
    """Return the recommendation, and a warning if no result clearly beats the baseline.

    ranked: best first, and of equal scores the simplest.
    """
    best, top = ranked[0], scored[ranked[0].id]
    baseline = top.baseline.score
    margin = MARGIN_SHARE * max(min(_lead(top, baseline), -_lead(top, top.perfect_score)), 0.0)
    simpler = [entry for entry in ranked if entry.parts < best.parts]
    # Bonferroni correction: each simpler result is one more test.
    shortfalls = {
        entry.id: difference_test(top, scored[entry.id]).max_size(LEVEL / len(simpler))
        for entry in simpler
    }
    close = [entry for entry in simpler if shortfalls[entry.id] < margin]
    chosen = min(close, key=lambda entry: entry.parts, default=best)
    if close:
        reason = (
            f"{chosen.name} is simpler ({chosen.size_in_words}) and nearly as good as {best.name}: "
            f"its {top.title} is {scored[chosen.id].score:.4g} against {top.score:.4g}, and with "
            f"95% confidence at most {shortfalls[chosen.id]:.2g} worse, within the margin of "
            f"{margin:.2g}."
        )
    else:
        reason = f"{best.name} has the best {top.title}, {top.score:.4g}"
        reason += (
            f", and nothing simpler is shown to be within {margin:.2g} of it." if simpler else "."
        )
    beats_baseline, warnings = any_beats_baseline([scored[entry.id] for entry in ranked]), []
    if beats_baseline is False:
        message = (
            f"None is clearly better than the baseline, always giving one answer, whose "
            f"{top.title} is {baseline:.4g}."
        )
        reason += f" {message}"
        warnings.append(Notice(code="no_better_than_baseline", message=message))
    return Recommendation(
        id=chosen.id, reason=reason, margin=margin, beats_baseline=beats_baseline
    ), warnings


def _lead(side: Scored, other: float) -> float:
    return side.score - other if side.higher_is_better else other - side.score


def any_beats_baseline(results: Sequence[Scored]) -> bool | None:
    """Return whether any significantly beats its baseline, or None if a lead is untested."""
    leads = {result: _lead(result, result.baseline.score) for result in results}
    # Bonferroni correction, not counting any result that is the baseline itself.
    rivals = sum(lead != 0 for lead in leads.values())
    untested = False
    for found in (baseline_test(result) for result, lead in leads.items() if lead > 0):
        # Only a lead counts, so the test is one-sided.
        if found.p_value / 2 < LEVEL / max(rivals, 2):
            return True
        untested |= found.test == "none"
    return None if untested else False
