"""A model as one file that another server can import.

It is a zip file, not compressed, of `about.json` and the model's blobs. Nothing in one is trusted,
and none is written with more of the training rows than the model is made of.
"""

import io
import zipfile
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pukeko.errors import InvalidInput, quoted
from pukeko.evaluation.training import TrainingFacts, without_rows
from pukeko.models import Model
from pukeko.models.archive import dump_model, load_model
from pukeko.monitoring.reference import Reference
from pukeko.notices import Notice
from pukeko.resources.models import ModelAnswer
from pukeko.store.records import Json
from pukeko.stored import require

# Version 1 also held a sample of the training rows, and a hash of each row.
VERSION = 2

# Warnings whose words are only of columns, classes, counts and settings. Others may quote cells.
_WARNINGS_WITHOUT_CELLS = frozenset(
    {
        *("boosting_stopped", "budget_too_small", "class_never_predicted", "default_target"),
        *("duplicate_rows", "k_covers_all_rows", "learning_rate_lowered", "many_classes"),
        *("no_better_than_baseline", "not_converged", "nothing_to_tune", "optimistic_estimate"),
        *("rank_deficient", "rare_class", "rare_values_pooled", "rule_limit", "search_limit"),
        *("spline_normalized", "target_leak", "unconnected_nodes", "values_pooled"),
        *("guessed_task", "id_like_column", "missing_group", "repeated_entities", "text_column"),
        "empty_column",
    }
)


class About(BaseModel):
    """The fields of a model that its archive does not settle."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal["pukeko"] = "pukeko"
    version: int = VERSION
    name: str | None = Field(default=None, max_length=200, pattern=r"^[^\x00-\x1f]*$")
    learner: Json | None = None
    settings: Json | None = None
    positive: str | None = None
    weight: str | None = None
    seed: int | None = None
    rows: int | None = None
    fit_seconds: float | None = None
    metrics: dict[str, float | None] | None = None
    warnings: list[Notice] = []


def write_bundle(
    resource: ModelAnswer, model: Model, facts: TrainingFacts | None, reference: Reference | None
) -> bytes:
    about = About.model_validate(resource, from_attributes=True)
    about.settings = about.settings and _without_row_folds(about.settings)
    about.warnings = list(dict.fromkeys(map(_without_cells, about.warnings)))
    entries: dict[str, str | bytes] = {
        "about.json": about.model_dump_json(indent=1),
        "model": dump_model(model),
        "training": without_rows(facts, model.schema).model_dump_json() if facts else "",
    }
    if reference is not None:
        entries["reference"] = reference.model_dump_json()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        for name, data in entries.items():
            bundle.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def _without_row_folds(settings: Json) -> Json:
    """A fold for each training row is of no use with other rows."""
    if not (settings.get("protocol") or {}).get("assignment"):
        return settings
    return settings | {"protocol": None, "default_evaluation": True}


def _without_cells(warning: Notice) -> Notice:
    message = warning.message
    if warning.code not in _WARNINGS_WITHOUT_CELLS:
        about = "" if warning.column is None else f" about {quoted(warning.column)}"
        message = (
            f"Training gave the warning {quoted(warning.code)}{about}. Its words may quote the "
            "data, so they stayed on the server that trained the model."
        )
    return Notice(code=warning.code, message=message, column=warning.column)


def read_bundle(data: bytes) -> tuple[About, Model, dict[str, bytes]]:
    try:
        entries = _entries(data)
        about = About.model_validate_json(entries["about.json"])
        if about.version > VERSION:
            raise InvalidInput(
                "newer_model", "A newer release of pukeko exported this model. Upgrade pukeko."
            )
        blobs = {role: entries[role] for role in ("model", "training")}
        blobs["row_hashes"] = entries.get("row_hashes", b"")
        _require_plain(zipfile.ZipFile(io.BytesIO(blobs["model"])), len(data))
        model = load_model(blobs["model"])
        require(about.positive in (None, *model.schema.classes), "the positive class is a class")
        require(len(blobs["row_hashes"]) % 8 == 0, "row hashes are eight bytes each")
        if blobs["training"]:
            _check_facts(TrainingFacts.model_validate_json(blobs["training"]), model)
        if "reference" in entries:
            Reference.model_validate_json(entries["reference"]).check(model.schema)
            blobs["reference"] = entries["reference"]
    except ValidationError as error:
        fault = error.errors()[0]
        raise _damaged(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
    except KeyError as error:
        raise _damaged(f"it has no {error}") from error
    except (zipfile.BadZipFile, ValueError, EOFError, RuntimeError, OverflowError) as error:
        raise _damaged(str(error)) from error
    return about, model, blobs


def _entries(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as bundle:
        _require_plain(bundle, len(data))
        return {name: bundle.read(name) for name in bundle.namelist()}


def _require_plain(archive: zipfile.ZipFile, most_bytes: int) -> None:
    """Then unpacking it costs no more than the upload did."""
    entries = archive.infolist()
    stored = all(entry.compress_type == zipfile.ZIP_STORED for entry in entries)
    require(stored, "nothing in it is compressed")
    require(sum(entry.file_size for entry in entries) <= most_bytes, "its entries do not overlap")


def _check_facts(facts: TrainingFacts, model: Model) -> None:
    schema = model.schema
    prior = np.array(facts.prior)
    require(len(prior) == schema.outputs and np.isfinite(prior).all(), "the prior fits the target")
    require(not schema.classes or (prior.min() >= 0 < prior.sum()), "class weights are positive")
    require(0 < facts.rows < 2**31, "the count of rows is in range")
    require(len(facts.typical) == len(schema.features), "each feature has a typical value")
    require(len(facts.sample) == len(facts.sample_targets), "each sample row has a target")
    require(all(len(row) == len(schema.numeric) for row in facts.sample), "sample rows are whole")
    require(bool(facts.sample) or len(facts.ranges) == len(schema.numeric), "numbers have ranges")
    require(np.isfinite([ends for ends in facts.ranges if ends]).all(), "ranges are finite")
    require(not np.isinf(np.array(facts.sample, dtype=np.float64)).any(), "samples are finite")
    cells = [*zip(schema.features, facts.typical, strict=True)]
    for column, cell in (*cells, *((schema.target, y) for y in facts.sample_targets)):
        if cell is not None:
            known = cell in range(len(column.values)) if column.is_coded else np.isfinite(cell)
            require(known, "cells are values of their columns")


def _damaged(reason: str) -> InvalidInput:
    return InvalidInput(
        "damaged_model", f"This is not a whole pukeko export ({reason[:300]}). Export it again."
    )
