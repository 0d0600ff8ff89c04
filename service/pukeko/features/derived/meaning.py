"""A text's score for each class by what it means: ridge regression on its sentence vector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import Conflict, quoted
from pukeko.features.derived.embedder import VARIABLE, embedder_name, load_embedder
from pukeko.features.derived.step import Deriver
from pukeko.features.derived.target import Target, score_names
from pukeko.features.derived.text_scores import require_text
from pukeko.stored import FloatMatrix, require
from pukeko.table import Column
from pukeko.table.folds import RowSplit
from pukeko.table.texts import texts_of

RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class MeaningScores(Deriver):
    """model, checksum: the sentence model's. weights: (its width + 1, outputs), the biases last."""

    form = "meaning_scores"

    labels: tuple[str, ...]
    model: str
    checksum: str
    weights: FloatMatrix

    def columns(self, sources: list[Column]) -> list[Column]:
        require_text(sources)
        return [Column(name) for name in score_names(f"meaning of {sources[0].name}", self.labels)]

    def compute(self, x: Floats) -> Floats:
        embedder = load_embedder(name) if (name := embedder_name()) else None
        if not embedder or (embedder.checksum, embedder.width + 1) != (
            self.checksum,
            len(self.weights),
        ):
            raise Conflict(
                "text_model_missing",
                f"This model reads text through the sentence model {quoted(self.model)}. Set "
                f"{VARIABLE} to the same files, or train another model.",
            )
        texts, codes = texts_of(x, self.sources[0])
        if texts.is_cached(embedder.vectors):
            vectors = texts.cached(embedder.vectors)[codes]
        else:
            used, places = np.unique(codes[codes >= 0], return_inverse=True)
            codes[codes >= 0] = places
            vectors = embedder.vectors([texts.strings[code] for code in used.tolist()])[codes]
        scores: Floats = (vectors @ self.weights[:-1] + self.weights[-1]) * (codes >= 0)[:, None]
        return scores

    def check(self) -> None:
        require(self.weights.shape[1] == max(len(self.labels), 1), "each output has weights")
        require((np.abs(self.weights) < 1e50).all(), "weights are finite")


def fit_meaning_scores(
    x: Floats, feature: int, target: Target, splits: Sequence[RowSplit]
) -> tuple[MeaningScores, Floats]:
    """Return the deriver, and its cells for these rows, each made without that row's fold."""
    from sklearn.linear_model import Ridge

    embedder, (texts, codes) = load_embedder(embedder_name()), texts_of(x, feature)
    vectors = texts.cached(embedder.vectors)[codes]

    def fit(rows: Ints) -> Floats:
        own = target.take(rows)
        ridge = Ridge(RIDGE).fit(vectors[rows], own.residuals(), own.weights)
        slopes = ridge.coef_.reshape(-1, embedder.width).T
        return np.vstack([slopes, ridge.intercept_]).astype(np.float64, order="C")

    cells = np.full(target.values.shape, np.nan)
    for train, test in splits:
        weights = fit(train)
        cells[test] = (vectors[test] @ weights[:-1] + weights[-1]) * (codes[test] >= 0)[:, None]
    weights = fit(np.arange(len(x), dtype=np.int32))
    return MeaningScores(
        (feature,), target.labels, embedder.name, embedder.checksum, weights
    ), cells
