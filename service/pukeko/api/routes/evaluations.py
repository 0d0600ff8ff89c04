"""Routes that make and list evaluations."""

from functools import partial
from typing import Annotated, Literal

from fastapi import Query, Response

from pukeko.api.formats import also, json_response, text_response
from pukeko.api.requests import Wait
from pukeko.api.resources import Waiting, add_catalogue_routes, long_work
from pukeko.api.routing import Creator, Reader, new_router
from pukeko.app import catalogue, evaluations
from pukeko.app.evaluations import EvaluateRequest, JudgeRequest
from pukeko.resources.evaluations import EvaluationAnswer, EvaluationBrief

router = new_router("evaluations")


@router.post("/models/{id}/evaluate", **long_work(EvaluationAnswer))
async def evaluate_model(
    context: Creator, id: str, body: EvaluateRequest, answer: Waiting
) -> EvaluationAnswer:
    """Test the stored model on another dataset, or estimate its learner by another protocol."""
    return await answer(await evaluations.evaluate(context, id, body))


@router.post("/evaluations", **long_work(EvaluationAnswer))
async def judge_predictions(
    context: Creator, body: JudgeRequest, answer: Waiting
) -> EvaluationAnswer:
    """Evaluate predictions that were made elsewhere, and uploaded beside the true answers."""
    return await answer(await evaluations.judge(context, body))


@router.get("/evaluations/{id}", response_model=EvaluationAnswer, responses=also("text/plain"))
async def get_evaluation(
    context: Reader,
    id: str,
    beta: Annotated[
        float, Query(ge=0, le=1000, description="How much more recall counts than precision in F.")
    ] = 1,
    w: Annotated[float, Query(ge=0, le=1, description="The weight of misses in `pd`.")] = 0.5,
    format: Literal["json", "text"] = "json",
    wait: Wait = 0,
) -> EvaluationAnswer | Response:
    """Its measures, with their intervals and the baseline. `format=text` gives a report."""
    evaluation = await catalogue.get(context, EvaluationAnswer, id, wait)
    if format == "text":
        return await text_response(context, partial(evaluations.text_report, id, beta, w))
    if evaluation.status != "succeeded" or (beta, w) == (1, 0.5):
        return evaluation
    return await json_response(context, partial(evaluations.with_rates, id, beta, w))


add_catalogue_routes(router, EvaluationBrief, EvaluationAnswer)
