"""Routes that export and import models."""

import asyncio
import io
from functools import partial
from typing import Annotated, Literal

import numpy as np
from fastapi import Query, Request, Response
from pydantic import Field

from pukeko.api.formats import also, as_download
from pukeko.api.requests import Body, Name, Repeats, Tags, new_router
from pukeko.api.resources import keep, location
from pukeko.api.routes.models import ModelAnswer, parse_study
from pukeko.api.routes.predict import warnings_header
from pukeko.api.service import Running
from pukeko.api.uploads import FILE_CONTENT, Upload, received
from pukeko.arrays import Floats
from pukeko.errors import InvalidInput
from pukeko.evaluation.running import answers
from pukeko.export.kept_rows import rows_notice, without_spare_rows
from pukeko.export.networks.files import read_network, write_network
from pukeko.models import Model, View
from pukeko.models.archive import dump_model
from pukeko.models.networks.network import Network
from pukeko.notices import Notice, collect_notices
from pukeko.store.bundle import About, read_bundle, write_bundle
from pukeko.store.contents import model_content, schema_content
from pukeko.store.records import Content, Json, NewResource, Resource
from pukeko.store.repository import Repository
from pukeko.table.labels import default_positive

router = new_router("models")

ModelFormat = Literal["pukeko", "sql", "bif", "xmlbif", "joblib"]
_FILES: dict[ModelFormat, tuple[str, str]] = {
    "pukeko": ("pukeko", "application/zip"),
    "sql": ("sql", "text/plain"),
    "bif": ("bif", "text/plain"),
    "xmlbif": ("xml", "application/xml"),
    "joblib": ("joblib", "application/octet-stream"),
}


class ImportOptions(Body):
    target: str | None = Field(
        default=None, description="For a network: the node to predict. Default: the last."
    )
    name: Name | None = Field(default=None, description="Default: the export's, or the file's.")
    tag: Tags = Field(default=[], description="Words to find it by.")


@router.get(
    "/models/{id}/export",
    response_class=Response,
    responses=also(*(media_type for _, media_type in _FILES.values())),
)
async def export_model(service: Running, id: str, format: ModelFormat = "pukeko") -> Response:
    """`pukeko` for another server; `sql` for trees and rules; `bif` or `xmlbif` for networks;
    `joblib` for a scikit-learn estimator.

    A model that is made of training rows says so in the header `Pukeko-Warnings`.
    """
    model = await asyncio.to_thread(service.store.resources.finished, "model", id)
    suffix, media_type = _FILES[format]
    data, warning = await service.chore(partial(_export, model, format))
    headers = as_download(f"{model.name or model.id}.{suffix}")
    if warning:
        headers |= warnings_header((warning,))
    return Response(data, headers=headers, media_type=media_type)


def _export(
    resource: Resource, format: ModelFormat, repository: Repository
) -> tuple[bytes, Notice | None]:
    model = without_spare_rows(repository.model(resource.id))
    return _write(resource, model, format, repository), rows_notice(model)


def _write(resource: Resource, model: Model, format: ModelFormat, repository: Repository) -> bytes:
    if format == "pukeko":
        return write_bundle(resource, model, repository.training_facts(resource.id))
    if format == "sql":
        return model.sql().encode()
    if format != "joblib":
        return write_network(model, format).encode()
    import joblib

    from pukeko.estimator import as_estimator

    buffer = io.BytesIO()
    joblib.dump(as_estimator(resource.fields["learner"] or _same_graph(model), model), buffer)
    return buffer.getvalue()


def _same_graph(model: Model) -> Json | None:
    """An expert's network came from no learner, but one can learn its tables anew."""
    if not isinstance(model, Network):
        return None
    return {"algorithm": "bayes_net", "structure": model.structure(View())["edges"]}


@router.post(
    "/models/import",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": FILE_CONTENT}},
)
async def import_model(
    service: Running,
    request: Request,
    options: Annotated[ImportOptions, Query()],
    repeats: Repeats,
    response: Response,
) -> ModelAnswer:
    """A `pukeko` export, or a Bayesian network as BIF, XMLBIF or JSON. Never a pickle."""
    async with received(request) as upload:
        idempotency = await repeats.over_file(upload.path)
        name, content = await service.chore(partial(_import, upload, options.target))
    draft = NewResource("model", content, options.name or name or upload.name, options.tag)
    (model,) = await keep(service, [draft], idempotency)
    response.headers["Location"] = location(model)
    return ModelAnswer.of(model)


def _import(
    upload: Upload, target: str | None, repository: Repository
) -> tuple[str | None, Content]:
    data = upload.path.read_bytes()
    if data.startswith(b"\x80"):
        raise InvalidInput(
            "pickle_refused",
            "This is a pickle or joblib file, which can run code and so is never loaded. "
            "Export the model with format=pukeko.",
        )
    if data.startswith(b"PK"):
        about, model, blobs = read_bundle(data)
        if target not in (None, model.schema.target.name):
            raise InvalidInput("invalid_request", "'target' is for networks. Leave it out.")
        about = _with_sound_settings(about)
    else:
        with collect_notices() as notices:
            model = read_network(data, target)
        positive = default_positive(model.schema.classes, _with_no_evidence(model))
        about = About(positive=positive, warnings=notices)
        blobs = {"model": dump_model(model), "training": b"", "row_hashes": b""}
    _with_no_evidence(model)  # A model that cannot answer must not be stored.
    fields = about.model_dump(mode="json", exclude={"format", "version", "name", "settings"})
    roles = (about.settings or {}).get("roles", {})
    fields |= {role: roles.get(role) for role in ("group", "time")}
    described = schema_content(model.schema) | Content(fields, {"settings": about.settings})
    return about.name or None, described | model_content(repository.store.blobs, model, blobs)


def _with_sound_settings(about: About) -> About:
    if about.settings is None:
        return about.model_copy(update={"learner": None})
    study = parse_study(about.settings)
    settings = study.settings(about.settings.get("default_evaluation") is True)
    return about.model_copy(update={"settings": settings, "learner": settings["learner"]})


def _with_no_evidence(model: Model) -> Floats:
    outputs: Floats = answers(model, np.full((1, len(model.schema.features)), np.nan))[0][0]
    return outputs
