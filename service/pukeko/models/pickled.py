"""A plug-in's scikit-learn estimator: the one form that is stored with joblib."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, Field

from pukeko.arrays import Floats
from pukeko.errors import Conflict, InvalidInput, quoted
from pukeko.models.encoded import EncodedModel
from pukeko.stored import FloatMatrix, require, stored_array

LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False)
class PickledEstimator(EncodedModel):
    """The estimator was fitted on the encoded rows, with places in `present` as its classes.

    It is unpickled at first use, so the model can still be described without its plug-in.

    score_scale: turns decision values into log-odds, for a classifier with no probabilities.
    importances: each feature's, as measured at the fit.
    probes: encoded training rows to measure it on, which only models from 0.1.0 have.
    """

    form = "estimator"
    holds_code = True

    algorithm: str
    description: str
    pickle: Annotated[NDArray[np.uint8], stored_array(np.uint8, 1)]
    probes: FloatMatrix
    # Release 0.1.0 stored it as "sharpness".
    score_scale: Annotated[
        float, Field(validation_alias=AliasChoices("score_scale", "sharpness"))
    ] = 1.0
    importances: tuple[float, ...] = ()

    @cached_property
    def estimator(self) -> Any:
        import joblib

        try:
            return joblib.load(io.BytesIO(self.pickle.tobytes()))
        except (Exception, SystemExit) as error:
            raise Conflict(
                "plugin_missing",
                f"The model needs the plug-in behind {quoted(self.algorithm)}, which is missing or "
                f"has changed ({error}). Install it again, or train another model.",
            ) from error

    def scores(self, encoded: Floats) -> Floats:
        if not len(encoded):
            return np.empty((0, len(self.labels)))
        scores = self.score_scale * estimator_scores(self.estimator, encoded, len(self.present))
        if scores.shape != (len(encoded), len(self.labels)) or not np.isfinite(scores).all():
            raise InvalidInput(
                "plugin_failed",
                f"The plug-in {quoted(self.algorithm)} gave no usable answer for some of these "
                "rows. Look for extreme values in them, or use another learner.",
            )
        return scores

    def size(self) -> dict[str, int]:
        return {"estimator_bytes": len(self.pickle)}

    def check(self) -> None:
        super().check()
        require(self.probes.shape[1] == self.encoding.width, "probes are encoded rows")


def pickled(estimator: Any) -> NDArray[np.uint8]:
    import joblib

    buffer = io.BytesIO()
    joblib.dump(estimator, buffer)
    return np.frombuffer(buffer.getbuffer(), dtype=np.uint8)


def estimator_scores(estimator: Any, encoded: Floats, classes: int) -> Floats:
    """(rows, classes) from the finest answer that the estimator offers; or (rows, 1) numbers."""
    if not classes:
        scores = np.reshape(estimator.predict(encoded), (-1, 1))
    elif hasattr(estimator, "predict_proba"):
        scores = np.log(np.maximum(estimator.predict_proba(encoded), LEAST_PROBABILITY))
    elif hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(encoded)
        scores = np.outer(scores, [0, 1]) if scores.ndim == 1 else scores
    else:
        scores = estimator.predict(encoded)[:, np.newaxis] == np.arange(classes)
    return np.ascontiguousarray(scores, dtype=np.float64)
