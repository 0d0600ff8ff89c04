"""Routes that train, list, export and import models."""

from typing import Annotated

from fastapi import Query, Request, Response

from pukeko.api.formats import also, as_download, response_of, warnings_header
from pukeko.api.resources import Waiting, add_catalogue_routes, add_get_route, created, long_work
from pukeko.api.routing import Creator, Reader, new_router
from pukeko.api.uploads import FILE_CONTENT, received
from pukeko.app import model_files, training
from pukeko.app.model_files import ExportOptions, ImportOptions
from pukeko.app.training import TrainRequest
from pukeko.export.formats import ModelFormat
from pukeko.resources.models import ModelAnswer, ModelBrief

router = new_router("models")

_FILES: dict[ModelFormat, tuple[str, str]] = {
    "pukeko": ("pukeko", "application/zip"),
    "onnx": ("onnx", "application/octet-stream"),
    "sql": ("sql", "text/plain"),
    "bif": ("bif", "text/plain"),
    "xmlbif": ("xml", "application/xml"),
    "joblib": ("joblib", "application/octet-stream"),
}


@router.post("/models", **long_work(ModelAnswer))
async def train_model(context: Creator, body: TrainRequest, answer: Waiting) -> ModelAnswer:
    """Fit a learner on all the rows, and estimate how well it does on others."""
    return await answer(await training.train(context, body))


add_get_route(router, ModelAnswer, model_files.with_formats)
add_catalogue_routes(router, ModelBrief, ModelAnswer, model_files.with_formats)


@router.get(
    "/models/{id}/export",
    response_class=Response,
    responses=also(*(media_type for _, media_type in _FILES.values())),
)
async def export_model(
    context: Reader, id: str, options: Annotated[ExportOptions, Query()]
) -> Response:
    """`pukeko` for another server; `onnx` for ONNX Runtime; `sql` for a database; `bif` or
    `xmlbif` for networks; `joblib` for a scikit-learn estimator.

    A model that is made of training rows says so in the header `Pukeko-Warnings`.
    """
    data, (name, warnings) = await context.produce(model_files.export, id, options)
    suffix, media_type = _FILES[options.format]
    headers = as_download(f"{name}.{suffix}") | warnings_header(warnings)
    return response_of(data, media_type, headers)


@router.post(
    "/models/import",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": FILE_CONTENT}},
)
async def import_model(
    context: Creator,
    request: Request,
    options: Annotated[ImportOptions, Query()],
    response: Response,
) -> ModelAnswer:
    """A `pukeko` export, or a Bayesian network as BIF, XMLBIF or JSON. Never a pickle."""
    async with received(request) as file:
        return created(response, await model_files.import_file(context, file, options))
