"""The commands that train, evaluate and compare."""

from typing import TYPE_CHECKING, Annotated

import typer

from pukeko.cli import arguments as given
from pukeko.cli.connection import client_command
from pukeko.cli.output import Result, Table
from pukeko.cli.summaries import fields, ranked, summary
from pukeko.errors import Conflict

if TYPE_CHECKING:
    from pukeko.client import Client, Model

app = typer.Typer(rich_help_panel="Learn")

Weight = Annotated[float, typer.Option(min=0, max=2, help="How much this counts in the ranking.")]


@client_command(app, does_work=True)
def train(
    client: "Client",
    data: given.Data,
    algorithm: Annotated[str, given.ALGORITHM] = "c45",
    target: given.Target = None,
    task: Annotated[str | None, typer.Option(help="classification or regression.")] = None,
    feature: Annotated[
        list[str] | None, typer.Option(help="Learn only from these columns; repeatable.")
    ] = None,
    ignore: given.Ignore = None,
    plain: given.Plain = None,
    group: given.Group = None,
    time: given.Time = None,
    weight: Annotated[str | None, typer.Option(help="A column of row weights.")] = None,
    positive: Annotated[str | None, typer.Option(help="The class of interest.")] = None,
    protocol: given.Protocol = None,
    folds: given.Folds = None,
    seed: int = 1,
    name: given.Name = None,
    tag: given.Tags = None,
    description: given.Description = None,
    alias: given.Alias = None,
    read: given.Read = None,
    no_wait: given.NoWait = False,
) -> Result:
    """Fit a model, and cross-validate it unless --protocol is none."""
    if alias and no_wait:
        raise typer.BadParameter("--alias needs a finished model, so leave out --no-wait.")
    learner, estimate = given.learner(algorithm), given.protocol(protocol, folds)
    options: given.Json = {"target": target, "task": task, "weight": weight, "positive": positive}
    options |= {"features": feature, "ignore": ignore or ()} | given.labels(name, tag, description)
    options |= {"group": group, "time": time, "derive": given.derive(plain)}
    if estimate is not None:
        options["evaluation"] = None if protocol == "none" else estimate
    dataset = given.dataset(client, data, read)
    model = client.train(dataset, learner, seed=seed, wait=not no_wait, **options)
    return _aliased(model, alias)


@client_command(app, does_work=True)
def retrain(
    client: "Client",
    model: given.ModelId,
    data: given.Data,
    name: given.Name = None,
    tag: given.Tags = None,
    description: given.Description = None,
    alias: given.Alias = None,
    read: given.Read = None,
) -> Result:
    """Fit a new model with another's settings, from other rows."""
    earlier = client.models.get(model)
    newer = earlier.retrain(
        given.dataset(client, data, read), **given.labels(name, tag, description)
    )
    return _aliased(newer, alias)


def _aliased(model: "Model", alias: str | None) -> Result:
    try:
        if alias:
            model.set_alias(alias)
    except Conflict as refusal:
        refusal.add_note(
            f"The model is kept. To move it there: pukeko alias {alias} {model.id} --force"
        )
        raise
    return summary(model)


@client_command(app, does_work=True)
def evaluate(
    client: "Client",
    model: given.ModelId,
    data: Annotated[str | None, typer.Argument(help=given.DATA_HELP)] = None,
    protocol: given.Protocol = None,
    folds: given.Folds = None,
    costs: given.Costs = None,
    read: given.Read = None,
) -> Result:
    """Report on a model: tested on DATA, estimated by --protocol, or else as it was trained."""
    estimate = given.protocol(protocol, folds)
    matrix = None if costs is None else given.json_object(costs)
    found = client.models.get(model)
    if data is None and estimate is None:
        evaluation = found.evaluation.wait()
    else:
        dataset = None if data is None else given.dataset(client, data, read)
        evaluation = found.evaluate(dataset, protocol=estimate)
    report = summary(evaluation)
    if matrix is None:
        return report
    cost = evaluation.cost(matrix)
    rules = {"as predicted": cost.json, "by least expected cost": cost["expected_cost"]}
    rows = [(rule, outcome["total"], outcome["mean"]) for rule, outcome in rules.items()]
    if best := cost["best_threshold"]:
        rule = f"{cost['positive']} from p = {best['threshold']:.4g} (on new rows)"
        rows.append((rule, best["held_out_total"], best["held_out_mean"]))
    table = Table(("decisions", "total cost", "mean cost"), rows)
    return Result(evaluation.json | {"cost": cost.json}, *report.parts, table)


@client_command(app)
def compare(
    client: "Client",
    ids: Annotated[list[str], typer.Argument(help="Two or more models, or evaluations.")],
    data: Annotated[
        str | None, typer.Option(help=f"First test each model on this. {given.DATA_HELP}")
    ] = None,
    metric: given.Metric = None,
    costs: given.Costs = None,
    read: given.Read = None,
) -> Result:
    """Rank models, test their differences, and recommend one."""
    if len(ids) < 2:
        raise typer.BadParameter("Give two models or more, or two evaluations or more.")
    matrix = None if costs is None else given.json_object(costs)
    dataset = None if data is None else given.dataset(client, data, read)
    comparison = client.compare(ids, data=dataset, metric=metric, costs=matrix)
    metric, recommended = comparison["metric"], comparison["recommended"]
    ranking = [standing | {metric: standing["score"]} for standing in comparison["ranking"]]
    pairs = [
        pair | {"significant": "yes" if pair["significant"] else "no"}
        if pair["test"] != "none"
        else pair | {"p_value": None, "significant": "not tested"}
        for pair in comparison["pairs"]
    ]
    return Result(
        comparison.json,
        fields(ranking, "id", "algorithm", comparison["metric"], "fit_seconds"),
        fields(pairs, "a", "b", "difference", "p_value", "significant"),
        f"Recommended: {recommended['id']}. {recommended['reason']}",
    )


@client_command(app, does_work=True)
def experiment(
    client: "Client",
    data: Annotated[list[str], typer.Argument(help="Files, or datasets' ids.")],
    algorithm: Annotated[list[str], given.ALGORITHM],
    target: given.Target = None,
    ignore: given.Ignore = None,
    plain: given.Plain = None,
    group: given.Group = None,
    time: given.Time = None,
    protocol: given.Protocol = None,
    folds: given.Folds = None,
    metric: given.Metric = None,
    by_places: Annotated[
        bool, typer.Option("--by-places", help="Count every place, not only the best and worst.")
    ] = False,
    accuracy_weight: Weight = 1,
    time_weight: Weight = 0,
    memory_weight: Weight = 0,
    readability_weight: Weight = 0,
    seed: int = 1,
    name: given.Name = None,
    tag: given.Tags = None,
    read: given.Read = None,
    no_wait: given.NoWait = False,
) -> Result:
    """Evaluate each --algorithm on each dataset, on paired folds, and rank them."""
    learners, estimate = list(map(given.learner, algorithm)), given.protocol(protocol, folds)
    roles: given.Json = {"target": target, "ignore": ignore or (), "group": group, "time": time}
    roles["derive"] = given.derive(plain)
    datasets = [{"dataset": given.dataset(client, one, read), **roles} for one in data]
    made = client.experiment(
        datasets,
        learners,
        protocol=estimate,
        seed=seed,
        name=name,
        tags=tag or (),
        wait=not no_wait,
    )
    if no_wait:
        return summary(made)
    ranking = made.ranking(
        metric=metric,
        scale="places" if by_places else "extremes",
        accuracy_weight=accuracy_weight,
        time_weight=time_weight,
        memory_weight=memory_weight,
        readability_weight=readability_weight,
    )
    return ranked(made, ranking)
