"""Weighted sums as a reader sees them: in the data's own units, as JSON, text and a drawing."""

import math
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain import dot
from pukeko.explain.text import as_lines
from pukeko.features.encoding import Encoding
from pukeko.models.model import Json
from pukeko.table import Column

MAX_TERMS_DRAWN = 20
MAX_SUMS_DRAWN = 10
MAX_EDGES_LABELLED = 24


@dataclass(frozen=True)
class Equations:
    """Sums over the same terms.

    intercepts: (sums,). coefficients: (terms, sums), in the data's own units.
    standardized: (terms, sums) the change in the sum for one standard deviation of the term.
    """

    titles: list[str]
    terms: list[str]
    intercepts: Floats
    coefficients: Floats
    standardized: Floats

    def to_json(self) -> list[Json]:
        return [
            {
                "of": title,
                "intercept": _finite(self.intercepts[place]),
                "terms": [
                    {"term": term, "coefficient": _finite(own), "standardized": _finite(scaled)}
                    for term, own, scaled in zip(
                        self.terms,
                        self.coefficients[:, place],
                        self.standardized[:, place],
                        strict=True,
                    )
                ],
            }
            for place, title in enumerate(self.titles)
        ]

    def text(self) -> str:
        blocks = []
        for place, title in enumerate(self.titles):
            terms = (
                f"  {'-' if coefficient < 0 else '+'} {abs(coefficient):12.6g} * {term}"
                for term, coefficient in zip(self.terms, self.coefficients[:, place], strict=True)
            )
            blocks.append(as_lines(f"{title} =", f"    {self.intercepts[place]:12.6g}", *terms))
        return "\n".join(blocks)

    def dot(self) -> str:
        """The strongest terms, each joined to each sum by a line as thick as its effect."""
        sums = range(min(len(self.titles), MAX_SUMS_DRAWN))
        strengths = np.abs(self.standardized[:, sums]).max(axis=1)
        drawn = np.argsort(-strengths, kind="stable")[:MAX_TERMS_DRAWN]
        labelled = len(drawn) * len(sums) <= MAX_EDGES_LABELLED
        statements = ["graph [ranksep=1.6, nodesep=0.12, splines=line]", "edge [arrowhead=none]"]
        for place in sums:
            lines = self.titles[place], f"intercept {self.intercepts[place]:.4g}"
            statements.append(f'sum{place} [label={dot.label(*lines)}, fillcolor="#e3ecf7"]')
        for term in drawn:
            factors = ", ".join(f"{factor:+.4g}" for factor in self.coefficients[term, sums])
            lines = self.terms[term], f"× {factors}"
            statements.append(f"term{term} [label={dot.label(*lines[: 1 + labelled])}]")
            for place in sums:
                style = weight_style(self.standardized[term, place], strengths.max())
                statements.append(f"term{term}:e -> sum{place}:w [{style}]")
        caption = [WEIGHT_LEGEND]
        if len(drawn) < len(self.terms) or len(sums) < len(self.titles):
            caption.append(
                f"Shown: {len(drawn)} of {len(self.terms)} terms, "
                f"{len(sums)} of {len(self.titles)} sums."
            )
        return dot.digraph([*statements, caption_statement(*caption)], "LR")


WEIGHT_LEGEND = "Blue raises, orange lowers; a thicker line weighs more."


def weight_style(weight: float, heaviest: float) -> str:
    """The attributes of an edge that shows a weight."""
    share = abs(weight) / heaviest if 0 < heaviest < math.inf else 0
    colour = f"{'#d9730d' if weight < 0 else '#2f6db5'}{int(50 + 205 * share):02x}"
    return f'penwidth={0.4 + 3.6 * share:.2f}, color="{colour}"'


def caption_statement(*lines: str) -> str:
    return f'graph [label={dot.label(*lines)}, fontsize=10, fontcolor="#6b7280"]'


def linear_equations(
    titles: list[str],
    encoding: Encoding,
    features: tuple[Column, ...],
    weights: Floats,
    biases: Floats,
) -> Equations:
    """The sums `encoded @ weights + biases`."""
    factors, offsets = encoding.own_units()
    return Equations(
        titles,
        term_names(encoding, features),
        biases + offsets @ weights,
        weights * factors[:, np.newaxis],
        weights * encoding.deviations[:, np.newaxis],
    )


def term_names(encoding: Encoding, features: tuple[Column, ...]) -> list[str]:
    """A condition is bracketed: it counts 1 where it holds and 0 elsewhere."""
    names = zip(encoding.names(features), encoding.levels[encoding.origins], strict=True)
    return [f"[{name}]" if levels else name for name, levels in names]


def _finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
