"""Human-readable summaries of each kind of resource."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pukeko.cli.output import Result, Table
from pukeko.errors import listed, printable

if TYPE_CHECKING:
    from pukeko.client import Dataset, Evaluation, Experiment, Job, Model, Resource, Sweep, View

_SIGNIFICANT = 0.05
_MAIN_METRICS = ("accuracy", "balanced_accuracy", "kappa", "auc", "rmse", "mae", "r2")


def summary(record: Resource | Job) -> Result:
    if record.status == "succeeded" and (describe := _BY_KIND.get(type(record).__name__)):
        return describe(record)
    return Result(record.json, heading(record), record.error["detail"] if record.error else "")


def heading(record: Resource | Job) -> str:
    return printable(repr(record)[1:-1])


def fields(items: list[dict[str, Any]], *names: str) -> Table:
    return Table(names, [[item.get(name) for name in names] for item in items])


def _dataset(dataset: Dataset) -> Result:
    columns = [column | {"values": _values(column)} for column in dataset.columns]
    return Result(
        dataset.json, heading(dataset), fields(columns, "name", "type", "missing", "values")
    )


def _values(column: dict[str, Any]) -> str:
    if column.get("min") is not None:
        return " to ".join(str(column[end]).removesuffix(".0") for end in ("min", "max"))
    return listed(column.get("values") or (), most=5)


def _model(model: Model) -> Result:
    size = ", ".join(f"{what.replace('_', ' ')} {count:,}" for what, count in model.size.items())
    size += f"\nexports as {', '.join(model.formats)}" if model.formats else ""
    if model.json["evaluation"] is None or model.metrics is None:
        return Result(model.json, f"{heading(model)}\n{size}")
    evaluation = model.evaluation
    baseline = evaluation.baseline["metrics"]
    rows = [
        (
            name,
            model.metrics[name],
            *evaluation.intervals.get(name, (None, None)),
            baseline.get(name),
        )
        for name in _MAIN_METRICS
        if name in model.metrics
    ]
    table = Table((evaluation.protocol["method"], "value", "95% from", "to", "baseline"), rows)
    return Result(model.json, f"{heading(model)}\n{size}", table)


def _evaluation(evaluation: Evaluation) -> Result:
    return Result(evaluation.json, heading(evaluation), evaluation.report())


def _sweep(sweep: Sweep) -> Result:
    return Result(
        sweep.json, heading(sweep), fields(sweep.json["points"], "value", "train", "test")
    )


def effect_summary(effect: View) -> Result:
    answer = effect["target"] if effect["label"] is None else f"probability of {effect['label']}"
    rows = f"{effect['averaged_rows']:,} rows" if effect["averaged_rows"] else "a typical row"
    about = f"Change in the {answer}, from {effect['baseline']:.4g} for {rows}"
    points = [(_value(point), point["effect"], point["rows"]) for point in effect["points"]]
    table = Table((effect["feature"], "effect", "rows"), points)
    return Result(effect.json, printable(about), table)


def slices_summary(slices: View) -> Result:
    metric, items = slices["metric"], slices["items"]
    lines = [f"All rows have {metric} {slices['overall'][metric]:.4g}."]
    names = ["column", "value", "rows", metric, "95% from", "to"]
    if slices["by"] is None:
        names.append("p")
        found = len(items) + slices["omitted"] or "none"
        lines.append(f"Significantly worse: {found} of the {slices['tested']:,} slices tested.")
    if slices["omitted"]:
        lines.append(f"{slices['omitted']:,} are not listed.")
    rows = [
        (
            *(item["column"], _value(item), item["rows"], item["metrics"][metric]),
            *item["intervals"].get(metric, (None, None)),
            item["p_value"],
        )[: len(names)]
        for item in items
    ]
    return Result(slices.json, " ".join(lines), *([Table(names, rows)] if rows else []))


def _value(item: dict[str, Any]) -> str:
    """As text, so that the user's own numbers are not rounded."""
    return "(missing)" if item["value"] is None else str(item["value"])


def ranked(experiment: Experiment, ranking: View | None = None) -> Result:
    """Summarise an experiment's ranking. Failed cells set the exit code, though it succeeded."""
    ranking = experiment.ranking() if ranking is None else ranking
    names = {item["learner"]: item["name"] for item in ranking["items"]}
    scores = Table(
        [ranking["metric"], *(names[learner] for learner in sorted(names))],
        [(dataset["name"], *dataset["scores"]) for dataset in ranking["datasets"]],
    )
    items = [item | {"beaten_by": names.get(item["beaten_by"])} for item in ranking["items"]]
    standings = fields(
        items, "name", "z", "mean", "mean_rank", "wins", "ties", "losses", "beaten_by"
    )
    datasets = {dataset["dataset"]: dataset["name"] for dataset in ranking["datasets"]}
    cells = experiment.cells()
    failures = [
        f"{names[cell['learner']]} failed on "
        f"{datasets.get(cell['dataset_index'], cell['dataset'])}: {cell['error.detail']}"
        for cell in cells[cells["status"] == "failed"].to_dict("records")
    ]
    return Result(
        experiment.json | {"ranking": ranking.json},
        heading(experiment),
        scores,
        standings,
        _ranking_key(names[ranking["baseline"]], ranking),
        shortfall="\n".join(map(printable, failures)),
    )


def _ranking_key(baseline: str, ranking: View) -> str:
    best = sum(ranking[f"{n}_weight"] for n in ("accuracy", "time", "memory", "readability"))
    friedman = ranking["friedman"]
    lines = [
        f"z runs from 0, always worst, to {best:g}, always best. Wins are against {baseline}.",
        "A learner is beaten by one that is no worse in score, time, memory or size.",
    ]
    if (p_value := friedman["p_value"]) is not None:
        lines.append(f"Friedman's test that all do alike: p = {p_value:.3g}.")
        if p_value < _SIGNIFICANT:
            lines.append(f"Mean ranks over {friedman['critical_difference']:.3g} apart differ.")
    return "\n".join(map(printable, lines))


_BY_KIND: dict[str, Callable[[Any], Result]] = {
    "Dataset": _dataset,
    "Model": _model,
    "Evaluation": _evaluation,
    "Experiment": ranked,
    "Sweep": _sweep,
}
