"""Routes that read a model."""

from functools import partial
from typing import Annotated, Literal

from fastapi import Query, Response

from pukeko.api.formats import (
    MEDIA_TYPES,
    PICTURES,
    Format,
    also,
    json_response,
    picture_response,
    response_of,
    shown,
    text_response,
)
from pukeko.api.routing import PredictCaller, Reader, new_router
from pukeko.app import model_views, predicting
from pukeko.app.catalogue import Name
from pukeko.app.model_views import (
    Importance,
    ImportanceBy,
    Structure,
    draw_importance,
    ranked_importance,
)
from pukeko.app.predicting import NetworkQuery
from pukeko.charts.effects import effect_chart
from pukeko.charts.features import boundary_chart
from pukeko.charts.training import TrainingErrors, training_chart, training_errors
from pukeko.evaluation.views.boundary import Boundary
from pukeko.evaluation.views.effect import Effect
from pukeko.explain.generic import as_dot, as_text, structure
from pukeko.models import View
from pukeko.serving.network_query import Posteriors

router = new_router("models", prefix="/v1/models/{id}")


@router.get(
    "/structure",
    response_model=Structure,
    responses=also(*MEDIA_TYPES.values(), "text/plain", "text/vnd.graphviz"),
)
async def get_structure(
    context: Reader,
    id: str,
    format: Literal["json", "text", "dot", "svg", "png"] = "json",
    depth: Annotated[
        int | None, Query(ge=0, le=100_000, description="The most levels of a tree, or rules.")
    ] = None,
    member: Annotated[
        int | None, Query(ge=0, le=100_000, description="One member of an ensemble, from 0.")
    ] = None,
    node: Annotated[
        int, Query(ge=0, description="Only the part of a tree from this `node` down.")
    ] = 0,
) -> Response:
    """What was learnt: the tree, rules, tables, network or weights."""
    part = View(depth, member, node)
    if format == "json":
        return await json_response(context, model_views.view(id, structure, part))
    if format == "text":
        return await text_response(context, model_views.view(id, as_text, part))
    dot = model_views.view(id, as_dot, part)
    if format == "dot":
        return await text_response(context, dot, "text/vnd.graphviz")
    return await picture_response(context, dot, format)


@router.get("/importance", response_model=Importance, responses=PICTURES)
async def get_importance(
    context: Reader,
    id: str,
    by: Annotated[
        ImportanceBy,
        Query(description="`answers` shuffles each column of the model's dataset in turn."),
    ] = "weights",
    format: Format = "json",
) -> object:
    """Features by their weight in the model, or by how far they move its answers."""
    return await shown(context, partial(ranked_importance, id, by), draw_importance, format)


@router.get("/effect", response_model=Effect, responses=PICTURES)
async def get_effect(
    context: Reader,
    id: str,
    feature: Annotated[str, Query(description="A column of numbers, dates or categories.")],
    positive: Annotated[
        str | None,
        Query(description="The class to follow. Default: the model's, or the one that moves most."),
    ] = None,
    dataset: Annotated[
        Name | None, Query(description="The rows to average over. Default: the model's own.")
    ] = None,
    format: Format = "json",
) -> object:
    """How the mean answer moves as one feature is set to each of its values."""
    view = partial(model_views.feature_effect, id, feature, positive, dataset)
    return await shown(context, view, effect_chart, format)


@router.get("/boundary", response_model=Boundary, responses=PICTURES)
async def get_boundary(
    context: Reader, id: str, x: str | None = None, y: str | None = None, format: Format = "json"
) -> object:
    """Its answers over two numeric features, by default the weightiest, with the others typical."""
    view = partial(model_views.decision_boundary, id, x, y)
    return await shown(context, view, boundary_chart, format)


@router.get("/training-curve", response_model=TrainingErrors, responses=PICTURES)
async def get_training_curve(context: Reader, id: str, format: Format = "json") -> object:
    """For a neural network: its error in each epoch."""
    view = model_views.view(id, training_errors)
    return await shown(context, view, training_chart, format)


@router.post("/query", tags=["predict"], response_model=Posteriors)
async def query_network(context: PredictCaller, id: str, body: NetworkQuery) -> Response:
    """For a Bayesian network: the exact posterior of any node, given any evidence."""
    return response_of(await predicting.query_network(context, id, body))
