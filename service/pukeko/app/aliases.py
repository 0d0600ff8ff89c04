"""Names that point at models: moving them, their versions, and rolling back."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated, NamedTuple

from pydantic import Field

from pukeko.app.catalogue import Name, Text
from pukeko.app.creating import idempotency_of
from pukeko.app.runtime.context import Context
from pukeko.errors import Conflict, InvalidInput, NotFound, Option, quoted
from pukeko.metrics.decisions import Costs, Thresholds, decision_rule
from pukeko.monitoring.answered import Signature
from pukeko.monitoring.breaks import breaks
from pukeko.notices import Notice
from pukeko.resources.base import Answer, Items
from pukeko.resources.log.reading import schema_of
from pukeko.resources.models import ModelAnswer, ModelBrief
from pukeko.resources.references import ensure_reference
from pukeko.resources.repository import Repository
from pukeko.store.aliases import Alias, NewVersion
from pukeko.store.records import MODEL_ID_START, Idempotency, Json, Window
from pukeko.table import Schema
from pukeko.validation import Body

MAX_BREAKS_TOLD = 8

Note = Annotated[
    Text | None, Field(description="Why this version was made. It does not carry over.")
]


class AliasRequest(Body):
    """A setting that is left out carries over, and null clears it."""

    model: str = Field(description="A finished model's id.")
    threshold: Thresholds | None = Field(
        default=None, description="For calls that give no rule of their own. It replaces `costs`."
    )
    costs: Costs | None = Field(default=None, description="Likewise. They replace `threshold`.")
    log: bool | None = Field(default=None, description="Store each prediction, with its row.")
    key: Name | None = Field(
        default=None, description="A column, such as an order number, that finds a logged row."
    )
    note: Note = None


class RollbackRequest(Body):
    version: int | None = Field(default=None, ge=1, description="Default: the one before.")
    note: Note = None


class _Decided(Answer):
    version: int = Field(description="Counted from 1.")
    model: str
    threshold: Thresholds | None
    costs: Costs | None
    note: str | None


class VersionAnswer(_Decided, title="AliasVersion"):
    created_at: datetime
    created_by: str | None = Field(description="The name of the key that made it.")


class AliasAnswer(_Decided, title="Alias"):
    name: str
    project: str
    log: bool
    key: str | None
    created_at: datetime
    updated_at: datetime
    warnings: list[Notice] = Field(default=[], description="Only in the answer to a move.")


class _Move(NamedTuple):
    """version: None if the model, the rule and the note stay as they are."""

    version: NewVersion | None
    settings: Json = {}
    warnings: list[Notice] = []


async def point(context: Context, name: str, request: AliasRequest, force: bool) -> AliasAnswer:
    if name.startswith(MODEL_ID_START) or name == "import":
        raise InvalidInput(
            "reserved_name", f"{quoted(name)} would be taken for an id or a route. Choose another."
        )
    return await _moved(context, name, partial(_plan_move, request, force))


async def roll_back(context: Context, name: str, request: RollbackRequest) -> AliasAnswer:
    """It is never refused for breaking callers, who were served by that version before."""
    idempotency = await idempotency_of(context, request)
    plan = partial(_plan_rollback, name, request, idempotency)
    return await _moved(context, name, plan, idempotency)


def page(context: Context, model: str | None, q: str | None, window: Window) -> Items[AliasAnswer]:
    found = context.store.aliases.page(model, q, window)
    return Items[AliasAnswer].of(found, lambda alias: AliasAnswer(**vars(alias)))


def get(context: Context, name: str) -> AliasAnswer:
    return AliasAnswer(**vars(context.store.aliases.get(name)))


def versions(context: Context, name: str, window: Window) -> Items[VersionAnswer]:
    found = context.store.aliases.versions(context.store.aliases.get(name), window)
    return Items[VersionAnswer].of(found, lambda version: VersionAnswer(**vars(version)))


async def delete(context: Context, name: str) -> None:
    alias = await asyncio.to_thread(context.store.aliases.get, name)
    await asyncio.to_thread(context.store.log.clear, alias.serial)
    await asyncio.to_thread(context.store.aliases.remove, name)
    await context.service.predictors.refresh()


async def _moved(
    context: Context,
    name: str,
    plan: Callable[[Alias | None, Repository], _Move],
    idempotency: Idempotency | None = None,
) -> AliasAnswer:
    """Plan from the alias as it is, and again if another caller changes it meanwhile."""
    aliases, alias = context.store.aliases, None
    while alias is None:
        seen = await asyncio.to_thread(aliases.find, name)
        version, settings, warnings = await context.offload(plan, seen)
        if version is not None:
            # Loading it first proves that it can predict, and spares its first callers the wait.
            await context.served(version.model)
        alias = await asyncio.to_thread(aliases.change, name, seen, version, settings, idempotency)
    await context.service.predictors.refresh()
    return AliasAnswer(**vars(alias), warnings=warnings)


def _plan_move(
    request: AliasRequest,
    force: bool,
    alias: Alias | None,
    repository: Repository,
) -> _Move:
    model = repository.finished(ModelBrief, request.model).id
    ensure_reference(model, repository)
    schema, given = _schema(model, repository), request.model_fields_set
    threshold, costs = request.threshold, request.costs
    decision_rule(schema.classes, threshold, costs)
    faults: list[str] = []
    if alias is not None:
        faults += islice(breaks(_schema(alias.model, repository), schema), MAX_BREAKS_TOLD)
        if threshold is None and costs is None:
            threshold = None if "threshold" in given else alias.threshold
            costs = None if "costs" in given else alias.costs
            if not _fits(schema, threshold, costs):
                faults.append(f"the alias's {'costs' if costs else 'threshold'} cannot apply to it")
                threshold = costs = None
    warnings = [_breaking(alias, model, faults, force)] if alias and faults else []
    settings = {"log": bool(request.log), "key": request.key}
    settings = {name: value for name, value in settings.items() if name in given}
    is_same = alias and (alias.model, alias.threshold, alias.costs) == (model, threshold, costs)
    if alias and is_same and request.note in (None, alias.note):
        return _Move(None, settings)
    signature = Signature.of(schema).model_dump()
    return _Move(NewVersion(model, threshold, costs, request.note, signature), settings, warnings)


def _plan_rollback(
    name: str,
    request: RollbackRequest,
    idempotency: Idempotency | None,
    alias: Alias | None,
    repository: Repository,
) -> _Move:
    store = repository.store
    alias = alias or store.aliases.get(name)
    if idempotency and store.aliases.is_repeat(alias, idempotency):
        return _Move(None)
    number = request.version or alias.version - 1
    if not number:
        raise Conflict("no_earlier_version", f"The alias {quoted(name)} is at its first version.")
    if number > alias.version:
        raise NotFound(
            "version_not_found",
            f"The alias {quoted(name)} has no version {number}. Its latest is {alias.version}.",
        )
    old = store.aliases.version(alias, number)
    if not store.resources.existing([old.model]):
        raise Conflict(
            "model_deleted",
            f"The model of version {number}, {old.model}, has been deleted. Choose another.",
        )
    if alias.log:
        ensure_reference(old.model, repository)
    return _Move(replace(old, note=request.note or f"Rolled back to version {number}."))


def _schema(model: str, repository: Repository) -> Schema:
    return schema_of(repository.get(ModelAnswer, model))


def _fits(schema: Schema, threshold: Thresholds | None, costs: Costs | None) -> bool:
    try:
        decision_rule(schema.classes, threshold, costs)
    except InvalidInput:
        return False
    return True


def _breaking(alias: Alias, model: str, faults: list[str], force: bool) -> Notice:
    how = f"The model {model} may break the callers of {quoted(alias.name)}: {'; '.join(faults)}."
    if force:
        return Notice(code="breaks_callers", message=how)
    option = Option("force", True)
    raise Conflict(
        "breaks_callers", f"{how} Once they are ready, {option} moves it anyway.", [option]
    )
