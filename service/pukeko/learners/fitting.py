"""The way from a user's table to a model: derive the features that a learner wants, then fit it."""

from dataclasses import replace

import numpy as np

from pukeko.features.derived.category_choice import has_many_values
from pukeko.features.derived.fit import derive_features, scores_categories
from pukeko.features.derived.step import Derived
from pukeko.learners.learner import Learner
from pukeko.models import Model
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.notices import collect_notices, warn
from pukeko.table import Column, Schema, Table


def fit_model(learner: Learner, table: Table, rng: np.random.Generator) -> Model:
    """Return a model that takes the table's own columns."""
    if not table.derive or (style := learner.feature_style()) is None:
        return learner.fit(table, rng)
    step, derived = derive_features(table, style, rng)
    learner.check(derived)
    if step is None:
        return learner.fit(derived, rng)
    with collect_notices() as notices:
        model = learner.fit(derived, rng)
    features = table.schema.features
    made = zip(derived.schema.features, step.sources(features), strict=True)
    origins = {column.name: features[sources[0]].name for column, sources in made}
    for notice in notices:
        warn(notice.code, notice.message, origins.get(notice.column or "", notice.column))
    return behind(step, table.schema, model)


def behind(step: Derived | None, schema: Schema, model: Model) -> Model:
    return model if step is None else Pipeline(schema, model, step)


def check_learner(learner: Learner, table: Table) -> None:
    """Run `learner.check` before features are derived. A column that they replace is one number."""
    if not table.derive or (style := learner.feature_style()) is None:
        return learner.check(table)
    scores = scores_categories(table, style)
    features = tuple(
        Column(own.name) if own.type == "text" or (scores and has_many_values(own)) else own
        for own in table.schema.features
    )
    schema = replace(table.schema, features=features)
    return learner.check(table.with_features(schema, table.x))
