"""A model as bytes: versioned JSON and arrays in a zip file. Loading it unpickles nothing."""

import io
import json
import zipfile
from functools import cache
from importlib import import_module

import numpy as np
from pydantic import TypeAdapter

from pukeko.discovery import module_names
from pukeko.errors import InvalidInput
from pukeko.models.model import Model
from pukeko.stored import Attachments, pack, require, unpack
from pukeko.table import Schema

# Version 1 had no readings: its columns load with the default one, which assumes nothing.
VERSION = 2

_SCHEMAS = TypeAdapter(list[Schema])


def dump_model(model: Model) -> bytes:
    attachments = Attachments()
    packed = pack(model, attachments)
    document = {
        "version": VERSION,
        "model": packed,
        "schemas": _SCHEMAS.dump_python(attachments.schemas),
        "arrays": len(attachments.arrays),
    }
    buffer = io.BytesIO()
    # Entries carry no time, so that equal models are equal bytes.
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(document))
        for number, array in enumerate(attachments.arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
    return buffer.getvalue()


def load_model(data: bytes, *, trusted: bool = False) -> Model:
    """Only bytes that this installation wrote itself may be `trusted`."""
    _import_forms()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            document = json.loads(archive.read("model.json"))
            _check_version(document["version"])
            arrays = [
                np.lib.format.read_array(archive.open(f"{number}.npy"), allow_pickle=False)
                for number in range(document["arrays"])
            ]
        schemas = _SCHEMAS.validate_python(document["schemas"])
        for schema in schemas:
            _check_schema(schema)
        attachments = Attachments(arrays, schemas, trusted)
        return unpack(document["model"], attachments, Model)  # type: ignore[type-abstract]
    except (zipfile.BadZipFile, LookupError, TypeError, ValueError, EOFError) as error:
        raise InvalidInput("damaged_model", f"The model is damaged: {error}") from error


def _check_version(version: int) -> None:
    if version > VERSION:
        raise InvalidInput(
            "newer_model",
            f"The model is in format {version}, and this release reads up to {VERSION}. "
            "Upgrade pukeko.",
        )


def _check_schema(schema: Schema) -> None:
    for column in (*schema.features, schema.target):
        is_nominal = column.type == "nominal"
        require(is_nominal == bool(column.values), "only nominal columns have values")
    require(schema.target.type != "text", "the target is no text")


@cache
def _import_forms() -> None:
    for package in ("pukeko.features", "pukeko.models"):
        for name in module_names(import_module(package)):
            import_module(name)
