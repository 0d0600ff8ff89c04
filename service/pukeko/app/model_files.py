"""Exporting and importing models."""

import io
from contextlib import suppress

import numpy as np
from pydantic import Field

from pukeko.app.catalogue import Description, Name, Tags
from pukeko.app.creating import Upload, create, idempotency_of
from pukeko.app.runtime.context import Context
from pukeko.arrays import Floats
from pukeko.errors import Conflict, InvalidInput, Option, TooLarge, quoted
from pukeko.explain.generic import structure
from pukeko.export.formats import ModelFormat, formats_of, write_onnx, write_sql
from pukeko.export.kept_rows import rows_notice, without_spare_rows
from pukeko.export.networks.files import read_network, write_network
from pukeko.export.onnx import renamed_outputs
from pukeko.export.sql import DialectName
from pukeko.jobs.kinds.study import Study
from pukeko.models import Model, View
from pukeko.models.archive import dump_model
from pukeko.models.networks.network import Network
from pukeko.notices import Notice, collect_notices
from pukeko.resources.bundle import About, read_bundle, write_bundle
from pukeko.resources.models import ModelAnswer, model_content, schema_content
from pukeko.resources.repository import Repository
from pukeko.serving.predictor import predict_finite
from pukeko.store.records import Content, Json, NewResource
from pukeko.table.labels import default_positive
from pukeko.validation import Body, parse_values


class ExportOptions(Body):
    format: ModelFormat = Field(default="pukeko", description="One of the model's `formats`.")
    dialect: DialectName | None = Field(
        default=None,
        description="For `sql`. Default: slower SQL that SQLite and Postgres both run.",
    )
    probability: str | None = Field(
        default=None, description="For `sql`: give this class's probability instead of the label."
    )


class ImportOptions(Body):
    target: str | None = Field(
        default=None, description="For a network: the node to predict. Default: the last."
    )
    name: Name | None = Field(default=None, description="Default: the export's, or the file's.")
    tag: Tags = Field(default=[], description="Words to find it by.")
    description: Description = None


async def with_formats(context: Context, model: ModelAnswer) -> ModelAnswer:
    """Return the model with its `formats`, which an earlier release did not store."""
    if model.formats is None and model.status == "succeeded":
        with suppress(Conflict, TooLarge):  # The record of a model that cannot load is still read.
            model.formats = await context.offload(_formats, model.id)
    return model


def _formats(id: str, repository: Repository) -> list[ModelFormat]:
    return repository.remember((id, "formats"), lambda: (formats_of(repository.model(id)), 0))


def export(
    id: str, options: ExportOptions, repository: Repository
) -> tuple[list[bytes], tuple[str, tuple[Notice, ...]]]:
    """Return the file's bytes, with the model's name and any warnings."""
    for name in ("dialect", "probability"):
        if options.format != "sql" and getattr(options, name) is not None:
            sql = Option("format", "sql")
            raise InvalidInput("invalid_request", f"{quoted(name)} is only for {sql}.", [sql])
    resource = repository.finished(ModelAnswer, id)
    model = without_spare_rows(repository.model(resource.id))
    data = _write(resource, model, options, repository)
    warnings = [notice] if (notice := rows_notice(model)) else []
    for old, new in renamed_outputs(model.schema).items() if options.format == "onnx" else ():
        message = f"An input is named {quoted(old)}, so the output of that name is {quoted(new)}."
        warnings.append(Notice(code="output_renamed", message=message, column=old))
    return [data], (resource.name or resource.id, tuple(warnings))


def _write(
    resource: ModelAnswer, model: Model, options: ExportOptions, repository: Repository
) -> bytes:
    format = options.format
    if format == "pukeko":
        facts = repository.training_facts(resource.id)
        return write_bundle(resource, model, facts, repository.calibrated_reference(resource))
    if format == "onnx":
        return write_onnx(model)
    if format == "sql":
        return write_sql(model, options.dialect, options.probability).encode()
    if format != "joblib":
        return write_network(model, format).encode()
    import joblib

    from pukeko.estimator import as_estimator

    buffer = io.BytesIO()
    estimator = as_estimator(resource.learner or _same_graph(model), model)
    joblib.dump(estimator.set_params(derive=tuple(resource.derive or ())), buffer)
    return buffer.getvalue()


def _same_graph(model: Model) -> Json | None:
    """An expert's network came from no learner, but one can learn its tables anew."""
    if not isinstance(model, Network):
        return None
    return {"algorithm": "bayes_net", "structure": structure(model, View())["edges"]}


async def import_file(context: Context, file: Upload, options: ImportOptions) -> ModelAnswer:
    name, content = await context.offload(_import, file, options.target)
    new = NewResource(
        "model",
        content,
        options.name or name or file.name,
        options.tag,
        description=options.description,
    )
    (model,) = await create(context, [new], await idempotency_of(context, file))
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
    fields = about.model_dump(mode="json", exclude={"format", "version", "name"})
    roles = (about.settings or {}).get("roles", {})
    fields |= {role: roles.get(role) for role in ("group", "time", "derive")}
    described = schema_content(model.schema) | ModelAnswer.content(**fields)
    return about.name or None, described | model_content(repository.store.blobs, model, blobs)


def _with_sound_settings(about: About) -> About:
    if about.settings is None:
        return about.model_copy(update={"learner": None})
    given = about.settings
    if isinstance(roles := given.get("roles"), dict):
        given = given | {"roles": {"derive": []} | roles}  # Models of 0.1.0 derived nothing.
    study = parse_values(Study, given)
    settings = study.settings(about.settings.get("default_evaluation") is True)
    return about.model_copy(update={"settings": settings, "learner": settings["learner"]})


def _with_no_evidence(model: Model) -> Floats:
    outputs: Floats = predict_finite(model, np.full((1, len(model.schema.features)), np.nan))[0][0]
    return outputs
