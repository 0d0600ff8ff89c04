"""Options that several commands take, and the short ways to write nested values."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from pukeko.client import Client, Dataset

Json = dict[str, Any]

_BEFORE_A_SETTING = re.compile(r"\s+(?=[\w.]+=)")


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"Write NAME=VALUE, not {text!r}.")
    return name, value


def json_object(text: str) -> Json:
    if not isinstance(value := _value(text), dict):
        raise typer.BadParameter(f"This is not a JSON object: {text}")
    return value


def _choice(text: str, key: str) -> Json:
    """Parse JSON, or a name with settings: "adaboost rounds=20 base.algorithm=c45"."""
    if text.lstrip().startswith("{"):
        return json_object(text)
    name, *settings = _BEFORE_A_SETTING.split(text.strip())
    choice: Json = {key: name}
    for path, value in map(_pair, settings):
        *outer, last = path.split(".")
        place = choice
        for step in outer:
            if not isinstance(place := place.setdefault(step, {}), dict):
                raise typer.BadParameter(f"To set {path}, write {step}.algorithm=NAME.")
        place[last] = _value(value)
    return choice


def learner(text: str) -> Json:
    return _choice(text, "algorithm")


def protocol(text: str | None, folds: int | None) -> Json | None:
    if folds is None:
        return None if text is None else _choice(text, "method")
    if text is not None:
        raise typer.BadParameter("Give --folds or --protocol, but not both.")
    return {"method": "cross_validation", "folds": folds}


def decisions(
    threshold: list[str] | None, costs: str | None, strict: bool, on_error: Literal["fail", "row"]
) -> Json:
    return rule(threshold, costs) | {"strict": strict, "on_error": on_error}


def rule(threshold: list[str] | None, costs: str | None) -> Json:
    cutoffs = {}
    for setting in threshold or ():
        label, equals, probability = setting.rpartition("=")  # A class may be called "<=50K".
        if not equals:
            raise typer.BadParameter(f"Write --threshold CLASS=P, not {setting!r}.")
        cutoffs[label] = _value(probability)
    matrix = None if costs is None else json_object(costs)
    return {"threshold": cutoffs or None, "costs": matrix}


def labels(name: str | None, tags: list[str] | None, description: str | None) -> Json:
    """Return those that were given."""
    asked = {"name": name, "tags": tags, "description": description}
    return {label: value for label, value in asked.items() if value is not None}


def reading(settings: list[str] | None) -> dict[str, Any]:
    options: dict[str, list[str]] = {}
    for name, value in map(_pair, settings or ()):
        options.setdefault(name, []).append(value)
    return options


def source(data: str) -> Path | bytes:
    return sys.stdin.buffer.read() if data == "-" else Path(data)


def is_dataset_id(data: str) -> bool:
    return bool(re.fullmatch(r"ds_\w+", data)) and not Path(data).exists()


def upload(client: "Client", file: str, read: list[str] | None, **labels: Any) -> "Dataset":
    return client.upload(source(file), **labels | reading(read))


def dataset(client: "Client", data: str, read: list[str] | None) -> "Dataset":
    if not is_dataset_id(data):
        return upload(client, data, read)
    if read:
        raise typer.BadParameter(
            f"--read is for a file, and {data} has been read. To read it again, use retype."
        )
    return client.datasets.get(data)


DATA_HELP = "A file, - for standard input, or a dataset's id."

Data = Annotated[str, typer.Argument(help=DATA_HELP)]
ModelId = Annotated[str, typer.Argument(help="A model's id or alias.")]
Read = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="How to read a file: delimiter=tab, nominal=zip, …"),
]
ALGORITHM = typer.Option("--algorithm", "-a", help="As in c45, 'knn k=5', or JSON.")
Target = Annotated[
    str | None, typer.Option("--target", "-t", help="The column to predict. Default: the last.")
]
Ignore = Annotated[list[str] | None, typer.Option(help="A column not to learn from; repeatable.")]
Plain = Annotated[
    list[str] | None,
    typer.Option(help="Derive no features from: dates, categories or text; repeatable."),
]
Group = Annotated[
    str | None, typer.Option(help="A column, such as a customer, whose rows are never parted.")
]
Time = Annotated[str | None, typer.Option(help="A column of dates: test on later rows.")]
Protocol = Annotated[
    str | None, typer.Option(help="How to estimate, as in bootstrap or 'holdout test=0.2'.")
]
Folds = Annotated[int | None, typer.Option(help="Short for 'cross_validation folds=N'.")]
Costs = Annotated[str | None, typer.Option(metavar="JSON", help="{actual: {predicted: cost}}")]
Threshold = Annotated[
    list[str] | None,
    typer.Option(metavar="CLASS=P", help="Say that class when its probability is at least P."),
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Refuse an absent column or an unseen category.")
]
OnError = Annotated[
    Literal["fail", "row"], typer.Option(help="With row, a bad row alone gets an error.")
]
Metric = Annotated[str | None, typer.Option(help="What to rank by, such as auc or rmse.")]
Name = Annotated[str | None, typer.Option(help="Any name; it need not be unique.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="A word to find it by; repeatable.")]
Description = Annotated[str | None, typer.Option(help="What it is, in your own words.")]
Alias = Annotated[str | None, typer.Option(help="Point this alias at the new model.")]
NoWait = Annotated[bool, typer.Option("--no-wait", help="Queue the work, and print its id.")]


def derive(plain: list[str] | None) -> list[str]:
    """Return the role `derive` that `--plain` leaves."""
    kinds = ["dates", "categories", "text"]
    if unknown := [kind for kind in plain or () if kind not in kinds]:
        raise typer.BadParameter(f"--plain takes dates, categories or text, not {unknown[0]!r}.")
    return [kind for kind in kinds if kind not in (plain or ())]
