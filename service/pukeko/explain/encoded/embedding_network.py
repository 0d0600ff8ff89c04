"""Showing an `EmbeddingNetwork`. Its weights are too many to read, so it shows its shape."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.generic import as_text, importance, importance_table, structure
from pukeko.models import Json, View
from pukeko.models.embedding_network import EmbeddingNetwork


@structure.register
def _structure(model: EmbeddingNetwork, view: View) -> Json:
    ramps = np.bincount(model.encoding.origins[model.columns]).tolist()
    return {
        "form": model.form,
        "networks": len(model.layers[0]),
        "sizes": model.sizes,
        "inputs": dict(zip((own.name for own in model.schema.features), ramps, strict=False)),
    }


@as_text.register
def _text(model: EmbeddingNetwork, view: View) -> str:
    shape = "-".join(map(str, model.sizes))
    return f"The mean of {len(model.layers[0])} networks, each {shape}\n\n{importance_table(model)}"


@importance.register
def _importance(model: EmbeddingNetwork) -> Floats:
    return model.influence.copy()
