"""Routes that read a model."""

import asyncio
from typing import Annotated, Literal

import numpy as np
from fastapi import Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import ConfigDict, Field
from pydantic_core import to_json

from pukeko.api.formats import MEDIA_TYPES, PICTURES, Format, also, drawing, pictured
from pukeko.api.requests import Body, new_router
from pukeko.api.resources import Answer
from pukeko.api.service import Running
from pukeko.charts.features import boundary_chart, importance_chart
from pukeko.charts.training import TrainingErrors, training_chart, training_errors
from pukeko.evaluation.views.boundary import Boundary, boundary
from pukeko.models import View
from pukeko.serving.network_query import Evidence, Posteriors, query

router = new_router("models", prefix="/v1/models/{id}")


class Structure(Answer):
    """The other fields depend on the form."""

    model_config = ConfigDict(extra="allow")

    form: str = Field(description="Such as tree, rules or committee.")


class FeatureWeight(Answer):
    name: str
    importance: float = Field(description="Its share of the model's whole.")


class Importance(Answer):
    items: list[FeatureWeight] = Field(description="Heaviest first.")


class NetworkQuery(Body):
    evidence: Evidence = Field(default={}, description="{node: value}")
    targets: list[str] | None = Field(
        default=None, description="Default: every node that has no evidence."
    )


@router.get(
    "/structure",
    response_model=Structure,
    responses=also(*MEDIA_TYPES.values(), "text/plain", "text/vnd.graphviz"),
)
async def get_structure(
    service: Running,
    id: str,
    format: Literal["json", "text", "dot", "svg", "png"] = "json",
    depth: Annotated[
        int | None, Query(ge=0, le=100_000, description="The most levels of a tree, or rules.")
    ] = None,
    member: Annotated[
        int | None, Query(ge=0, le=100_000, description="One member of an ensemble, from 0.")
    ] = None,
) -> Response:
    """What was learnt: the tree, rules, tables, network or weights."""
    model, view = await asyncio.to_thread(service.model, id), View(depth, member)
    if format == "json":
        body = await asyncio.to_thread(lambda: to_json(model.structure(view), inf_nan_mode="null"))
        return Response(body, media_type="application/json")
    if format == "text":
        return PlainTextResponse(await asyncio.to_thread(model.text, view))
    dot = await asyncio.to_thread(model.dot, view)
    if format == "dot":
        return Response(dot, media_type="text/vnd.graphviz")
    return await drawing(service, dot, format)


@router.get("/importance", response_model=Importance, responses=PICTURES)
async def get_importance(service: Running, id: str, format: Format = "json") -> object:
    """Features by their weight in the model."""

    def view() -> Importance:
        model = service.model(id)
        weights = model.importance()
        shares = weights / (weights.sum() or 1)
        return Importance(
            items=[
                FeatureWeight(name=model.schema.features[at].name, importance=shares[at])
                for at in np.argsort(-shares, kind="stable")
            ]
        )

    return await pictured(
        service, view, lambda v: importance_chart({i.name: i.importance for i in v.items}), format
    )


@router.get("/boundary", response_model=Boundary, responses=PICTURES)
async def get_boundary(
    service: Running, id: str, x: str | None = None, y: str | None = None, format: Format = "json"
) -> object:
    """Its answers over two numeric features, by default the weightiest, with the others typical."""

    def view() -> Boundary:
        model_id = service.store.resources.finished("model", id).id
        repository = service.repository
        return boundary(repository.model(model_id), repository.training_facts(model_id), x, y)

    return await pictured(service, view, boundary_chart, format)


@router.get("/training-curve", response_model=TrainingErrors, responses=PICTURES)
async def get_training_curve(service: Running, id: str, format: Format = "json") -> object:
    """For a neural network: its error in each epoch."""
    return await pictured(
        service, lambda: training_errors(service.model(id)), training_chart, format
    )


@router.post("/query", tags=["predict"])
async def query_network(service: Running, id: str, body: NetworkQuery) -> Posteriors:
    """For a Bayesian network: the exact posterior of any node, given any evidence."""
    predictor = await service.predictors.get(id)
    return await asyncio.to_thread(query, predictor.model, body.evidence, body.targets)
