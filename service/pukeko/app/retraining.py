"""A model's settings as the defaults for another. They stay JSON until all is merged."""

from collections.abc import Collection

from pukeko.errors import InvalidInput
from pukeko.jobs.kinds.study import Study
from pukeko.resources.datasets import DatasetBrief
from pukeko.resources.models import ModelAnswer
from pukeko.resources.repository import Repository
from pukeko.store.records import Json
from pukeko.table.cells.words import match_names
from pukeko.table.prepared import Roles
from pukeko.validation import parse_values


def settings_of(model: ModelAnswer) -> Json:
    """Return the fields of the `Study` that trained a model, with every role spelt out."""
    if not model.settings:
        raise InvalidInput(
            "not_trained", f"The model {model.id} was made without data, so it has no learner."
        )
    roles = model.model_dump(include={"target", "task", "positive", "weight"})
    roles["features"] = [feature.name for feature in model.features]
    # Group and time pass on as roles, so that a later protocol keeps to them too.
    protocol, named = model.settings["protocol"], model.settings["roles"]
    protocol = protocol and {**protocol}
    roles["derive"] = named.get("derive", ())  # Models of 0.1.0 derived nothing.
    for role, option in (("group", "group"), ("time", "ordered")):
        implied = protocol.pop(option, None) if protocol else None
        roles[role] = named.get(role) or implied or None
    columns = [dict(vars(column)) for column in model.columns()]
    return model.settings | {"protocol": protocol, "roles": roles, "read_like": columns}


def inherited_settings(
    repository: Repository, model: ModelAnswer, asked: Roles, dataset: str | None
) -> Json:
    """Return `settings_of` the model, less those that the new roles or dataset outdate."""
    settings = settings_of(model)
    if asked.model_fields_set & {"ignore", "derive"}:
        # These decide which columns are features, so start from those that were first named.
        named = (model.settings or {})["roles"]
        settings["roles"] |= {"features": named["features"], "ignore": named["ignore"]}
    if "text" not in asked.derive and (features := settings["roles"]["features"]):
        texts = {feature.name for feature in model.features if feature.type == "text"}
        settings["roles"]["features"] = [name for name in features if name not in texts]
    if dataset is not None:
        repository.finished(DatasetBrief, dataset)
        _respell(settings, repository.dataset(dataset).positions)
    roles = settings["roles"]
    if asked.target not in (None, roles["target"]):
        roles |= {"task": None, "positive": None}
    if asked.task not in (None, roles["task"]):
        roles["positive"] = None
        settings["read_like"].pop()  # Its target had the type of the other task.
    if dataset not in (None, settings["dataset"]) and (
        (settings["protocol"] or {}).get("assignment")
    ):
        settings |= {"protocol": None, "default_evaluation": True}  # Those folds were other rows'.
    return settings


def _respell(settings: Json, names: Collection[str]) -> None:
    """Name each column as a dataset does that has it in another letter case."""
    roles, protocol = settings["roles"], settings["protocol"] or {}
    places = [(roles, role) for role in ("target", "weight", "group", "time")]
    places += [(protocol, "column"), *((column, "name") for column in settings["read_like"])]
    places = [(holder, key) for holder, key in places if isinstance(holder.get(key), str)]
    features = roles["features"] or ()
    matches = match_names({*features, *(holder[key] for holder, key in places)}, names)
    for holder, key in places:
        holder[key] = matches.get(holder[key], holder[key])
    roles["features"] = [matches.get(name, name) for name in features] or None


def without_reserved(settings: Json) -> Json:
    """The roles, less any inherited feature that has since been given another."""
    study = parse_values(Study, settings)
    roles = study.roles
    taken = {
        roles.target,
        roles.weight,
        roles.group,
        *(study.protocol.columns() if study.protocol else ()),
    }
    features = [name for name in roles.features or () if name not in taken]
    return roles.model_dump() | {"features": features or None}
