"""Any learner as a scikit-learn estimator. A model's `joblib` export is one of these, fitted.

search = GridSearchCV(Classifier("knn"), {"k": [1, 5, 25]}).fit(frame, labels)
"""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_non_negative,
    check_random_state,
    column_or_1d,
)

from pukeko.arrays import Floats
from pukeko.errors import PukekoWarning
from pukeko.explain import Explainer
from pukeko.explain.generic import importance_shares
from pukeko.io.by_schema import encode_table, read_columns, with_new_categories
from pukeko.io.frames import frame_dataset, label
from pukeko.io.raw import raw_table
from pukeko.learners import Learner, algorithms, parse_learner
from pukeko.learners.defaults import suited_to
from pukeko.learners.fitting import check_learner, fit_model
from pukeko.learners.parameters import with_parameters
from pukeko.models import Model
from pukeko.models.archive import dump_model, load_model
from pukeko.notices import Notice, collect_notices
from pukeko.table import Column, Dataset, Schema, Table, Task
from pukeko.table.cells.reader import CellReader
from pukeko.table.prepared import usable_rows
from pukeko.table.schema import DERIVATIONS, Derivation

__all__ = ["Classifier", "PukekoWarning", "Regressor"]

LearnerLike = str | dict[str, Any] | Learner


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """learner: an algorithm's name, or a learner as the API takes it. Its parameters are the
        estimator's too, such as `k` or `base__min_leaf`.
    features: the columns to learn from, with their types. Default: all, typed by their dtypes.
    derive: the kinds of column that features are derived from. Without "text", each text is a
        category.

    Once fitted, `model_` is the model, which can explain and describe itself.
    """

    _task: ClassVar[Task]

    def __init__(
        self,
        learner: LearnerLike | None = "random_forest",
        *,
        features: tuple[Column, ...] | None = None,
        derive: tuple[Derivation, ...] = DERIVATIONS,
        random_state: Any = 1,
    ) -> None:
        self.learner = learner
        self.features = features
        self.derive = derive
        self.random_state = random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own: dict[str, Any] = super().get_params(deep=False)
        try:
            return dict(_parameters(self._learner())) | own if deep else own
        except ValueError:  # scikit-learn expects to hear of a wrong parameter from `fit`.
            return own

    def set_params(self, **parameters: Any) -> Self:
        for name in self.get_params(deep=False).keys() & parameters.keys():
            setattr(self, name, parameters.pop(name))
        if parameters:
            changes = {name.replace("__", "."): _plain(v) for name, v in parameters.items()}
            self.learner = with_parameters(self._learner(), changes).model_dump(mode="json")
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        learner = suited_to(self._learner(), self._task)
        if self._task not in learner.supported_tasks():
            raise ValueError(f"This {learner.algorithm} learner cannot do {self._task}.")
        target, targets = self._target(y)
        dataset = self._dataset(X, self.features)
        weights = _weights(sample_weight, len(targets))
        check_consistent_length(dataset.cells[0], targets, weights)
        features = dataset.columns if self.features is None else _widened(self.features, dataset)
        if unknown := set(self.derive) - set(DERIVATIONS):
            raise ValueError(f"derive takes some of {DERIVATIONS}, and not {unknown}.")
        features = tuple(map(self._as_feature, features))
        x = _encoded(features, dataset)
        rows, notices = usable_rows(target, targets, weights)
        schema, derive = Schema(features, target), tuple(self.derive)
        table = Table(schema, x[rows], targets[rows], weights[rows], derive=derive)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        with collect_notices() as found:
            check_learner(learner, table)
            self._adopt(fit_model(learner, table.with_full_weight(), rng))
        _warn([*notices, *found])
        return self

    def explain(self, X: Any) -> list[dict[str, Any]]:
        """For each row, the `explanation` that the API gives."""
        rows, model = self._rows(X), self.model_
        labels = model.choose(model.predict(rows)).tolist()
        explainer, pairs = Explainer(model), zip(rows, labels, strict=True)
        return [dict(explainer.explain(row, code, shows_rows=True)) for row, code in pairs]

    @property
    def feature_importances_(self) -> Floats:
        return importance_shares(self.model_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """The model travels as its archive, which outlives changes to the classes inside."""
        state = dict(vars(self))
        if isinstance(self.learner, Learner):
            state["learner"] = self.learner.model_dump(mode="json")
        return state | ({"model_": dump_model(self.model_)} if "model_" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"derive": ()} | state)  # Those of 0.1.0 derived nothing.
        if "model_" in state:
            algorithms()  # A plug-in's own model form is known only once it has been imported.
            self.model_ = load_model(state["model_"], trusted=True)

    def _target(self, y: Any) -> tuple[Column, Floats]:
        raise NotImplementedError

    def _as_feature(self, column: Column) -> Column:
        if column.type != "text":
            return column
        stays_text = "text" in self.derive or not column.values
        return replace(column, values=()) if stays_text else replace(column, type="nominal")

    def _learner(self) -> Learner:
        learner = self.learner
        return parse_learner({"algorithm": learner} if isinstance(learner, str) else learner)

    def _adopt(self, model: Model) -> None:
        self.model_ = model
        self.feature_names_in_ = np.array([f.name for f in model.schema.features], dtype=object)
        self.n_features_in_ = len(self.feature_names_in_)

    def _rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        features = self.model_.schema.features
        return _encoded(features, self._dataset(X, features))

    def _dataset(self, X: Any, features: tuple[Column, ...] | None) -> Dataset:
        """A DataFrame's columns go by name, and an array's by position."""
        if isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string":
            return frame_dataset(X)
        # As objects, a list of mixed rows keeps its numbers.
        dtype = object if isinstance(X, list | tuple) else None
        cells = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
        names = [f.name for f in features or ()] or [f"x{n}" for n in range(cells.shape[1])]
        if len(names) != cells.shape[1]:
            raise ValueError(
                f"X has {cells.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(names)} features as input."
            )
        return frame_dataset(pd.DataFrame(cells, columns=names))


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A learner that predicts a class. It takes nominal and missing values as they are."""

    _task = "classification"
    classes_: NDArray[Any]

    def predict_proba(self, X: Any) -> Floats:
        rows = self._rows(X)
        return self.model_.predict(rows)[:, self._codes()]

    def predict(self, X: Any) -> NDArray[Any]:
        rows = self._rows(X)
        chosen = self.model_.choose(self.model_.predict(rows))
        return self.classes_[np.argsort(self._codes())[chosen]]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. An exported model's class "1" is the 1 of a numeric `y`."""
        reader = CellReader(self.model_.schema.target)
        actual, predicted = (
            np.nan_to_num([reader.read(label(value)).value for value in own], nan=-1)
            for own in (column_or_1d(y), self.predict(X))
        )
        return float(accuracy_score(actual, predicted, sample_weight=sample_weight))

    def _target(self, y: Any) -> tuple[Column, Floats]:
        name, y = _name(y), column_or_1d(y, warn=True)
        if pd.isna(y).any():
            raise ValueError("y has missing values (NaN). Leave those rows out.")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return Column(name, "nominal", tuple(map(label, self.classes_))), codes.astype(np.float64)

    def _codes(self) -> list[int]:
        """The model's code for each of `classes_`, which scikit-learn wants sorted."""
        codes = {name: code for code, name in enumerate(self.model_.schema.classes)}
        return [codes[label(own)] for own in self.classes_]


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A learner that predicts a number. It takes nominal and missing values as they are."""

    _task = "regression"

    def predict(self, X: Any) -> Floats:
        rows = self._rows(X)
        return self.model_.predict(rows)[:, 0]

    def _target(self, y: Any) -> tuple[Column, Floats]:
        numbers = column_or_1d(y, warn=True)
        return Column(_name(y)), check_array(numbers, ensure_2d=False, dtype=np.float64)


def as_estimator(learner: LearnerLike | None, model: Model) -> Classifier | Regressor:
    """Fitted, with this very model. A clone of it learns from the same columns, typed alike."""
    schema = model.schema
    estimator = (Classifier if schema.classes else Regressor)(learner, features=schema.features)
    estimator._adopt(model)
    if schema.classes:
        estimator.classes_ = np.array(sorted(schema.classes), dtype=object)
    return estimator


def _parameters(learner: Learner, prefix: str = "") -> Iterator[tuple[str, Any]]:
    plain = learner.model_dump(mode="json", exclude={"algorithm"})
    for name, dumped in plain.items():
        yield prefix + name, dumped
        value = getattr(learner, name)
        parts = enumerate(value) if isinstance(value, tuple | list) else ()
        for path, part in [(name, value), *((f"{name}__{n}", part) for n, part in parts)]:
            if isinstance(part, Learner):
                yield from _parameters(part, f"{prefix}{path}__")


def _plain(value: Any) -> Any:
    """Grids are often made with numpy, whose numbers are not JSON."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _name(y: Any) -> str:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) else "target"


def _weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights: Floats = check_array(column_or_1d(sample_weight), ensure_2d=False, dtype=np.float64)
    check_non_negative(weights, "sample_weight")
    if not weights.any():
        raise ValueError("Every sample weight is zero.")
    return weights


def _widened(features: tuple[Column, ...], dataset: Dataset) -> tuple[Column, ...]:
    """The features, with the categories that they lack and the dataset has."""
    found = read_columns([f for f in features if f.values], raw_table(dataset))
    return tuple(
        with_new_categories(found[f.name]).column if f.name in found else f for f in features
    )


def _encoded(features: tuple[Column, ...], dataset: Dataset) -> Floats:
    encoded = encode_table(features, raw_table(dataset))
    _warn(encoded.notices)
    return encoded.x


def _warn(notices: Iterable[Notice]) -> None:
    for notice in notices:
        warning = PukekoWarning(notice.message, notice.code, notice.column, notice.rows or ())
        warnings.warn(warning, stacklevel=4)
