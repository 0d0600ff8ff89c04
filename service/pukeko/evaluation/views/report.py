"""An evaluation as text, in the order and words that a Weka user knows."""

import textwrap

import numpy as np

from pukeko.errors import printable
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.summary import Summary, reweighed
from pukeko.explain.text import aligned
from pukeko.metrics.measures import METRICS

MAX_CLASSES_IN_MATRIX = 60

_PERCENTAGES = ("accuracy", "error_rate", "rae", "rrse")
_CLASS_COLUMNS = {
    "support": "Instances",
    "tpr": "TP Rate",
    "fpr": "FP Rate",
    "tnr": "TN Rate",
    "precision": "Precision",
    "f": "F-Measure",
    "auc": "ROC Area",
    "pd": "Pd",
}


def report(summary: Summary, held: HeldOut, beta: float = 1.0, w: float = 0.5) -> str:
    summary = reweighed(summary, held, beta, w)
    sections = {_heading(held): _setting(held, summary), "Summary": _overall(held, summary)}
    if held.classes:
        chosen = f"\nF-Measure has beta = {beta:g}; Pd weighs misses by w = {w:g}.\n"
        sections["Detailed Accuracy By Class"] = _by_class(summary) + chosen
        sections["Confusion Matrix"] = _matrix(held)
    if summary.warnings:
        sections["Warnings"] = "".join(
            textwrap.fill(
                printable(notice.message), 100, initial_indent="- ", subsequent_indent="  "
            )
            + "\n"
            for notice in summary.warnings
        )
    return "\n".join(f"=== {title} ===\n\n{body}" for title, body in sections.items())


def _heading(held: HeldOut) -> str:
    protocol = held.protocol
    match held.method:
        case "cross_validation":
            heading = f"{protocol['folds']}-fold cross-validation"
            if protocol.get("ordered"):
                heading += ", each fold trained on the past"
            elif not protocol["group"]:
                heading += ", stratified"
        case "holdout":
            which = "the latest " if protocol["ordered"] else ""
            heading = f"Holdout of {which}{100 * protocol['test']:g}%"
        case "bootstrap":
            heading = f".632 bootstrap of {protocol['rounds']} rounds"
        case "given_folds":
            heading = f"Cross-validation on {len(held.splits)} given folds"
        case "leave_one_out":
            heading = "Leave-one-out cross-validation"
        case "training_set":
            heading = "Evaluation on the training set (optimistic)"
        case "test_set":
            heading = "Evaluation on a test set"
        case _:
            heading = "Predictions made elsewhere"
    if group := protocol.get("group"):
        heading += f", grouped by {printable(group)}"
    repeats = protocol.get("repeats", 1)
    return heading + (f", averaged over {repeats} repeats" if repeats > 1 else "")


def _setting(held: HeldOut, summary: Summary) -> str:
    baseline = summary.baseline
    answer = baseline.label or f"the mean, {_number(baseline.value)}"
    positive = "" if held.positive is None else f"Positive class: {printable(held.positive)}\n"
    return f"Target: {printable(held.target)}\n{positive}Baseline: always {printable(answer)}\n"


def _overall(held: HeldOut, summary: Summary) -> str:
    total = float(held.pooled_weight.sum())
    counted = {"accuracy": "Correctly", "error_rate": "Incorrectly"}
    rows = [["", "", "Result", "95% interval", "Baseline"]]
    for name, metric in METRICS[held.task].items():
        title, count, value = metric.title, "", summary.metrics[name]
        if name in counted:
            title, count = f"{counted[name]} Classified Instances", _count((value or 0) * total)
        shown = _percent if name in _PERCENTAGES else _number
        interval = " to ".join(map(shown, summary.intervals.get(name, ())))
        rows.append([title, count, shown(value), interval, shown(summary.baseline.metrics[name])])
    return aligned([*rows, ["Total Number of Instances", _count(total)]])


def _by_class(summary: Summary) -> str:
    lines = [
        *((printable(label), own) for label, own in summary.per_class.items()),
        ("Macro Avg.", summary.averages["macro"]),
        ("Weighted Avg.", summary.averages["weighted"]),
    ]
    rows = [
        [label, _count(own.support), *(_number(getattr(own, n), 3) for n in [*_CLASS_COLUMNS][1:])]
        for label, own in lines
    ]
    return aligned([["Class", *_CLASS_COLUMNS.values()], *rows])


def _matrix(held: HeldOut) -> str:
    if len(held.classes) > MAX_CLASSES_IN_MATRIX:
        return f"{len(held.classes)} classes are too many to print. Read the confusion view.\n"
    letters = [_letters(code) for code in range(len(held.classes))]
    cells = [letters, *([*map(_count, line)] for line in held.confusion_matrix(held.label))]
    width = max(len(cell) for line in cells for cell in line) + 2
    endings = (
        f"| {key} = {printable(label)}" for key, label in zip(letters, held.classes, strict=True)
    )
    return "".join(
        "".join(cell.rjust(width) for cell in line) + f"   {ending}\n"
        for line, ending in zip(cells, ["<-- classified as", *endings], strict=True)
    )


def _letters(code: int) -> str:
    """a to z, then aa, ab and so on."""
    return (_letters(code // 26 - 1) if code >= 26 else "") + chr(ord("a") + code % 26)


def _count(value: float) -> str:
    return np.format_float_positional(value, 2, trim="-")


def _percent(value: float | None) -> str:
    return "?" if value is None else f"{100 * value:.4f} %"


def _number(value: float | None, decimals: int = 4) -> str:
    if value is None:
        return "?"
    needs_exponent = decimals > 3 and (1e-12 < abs(value) < 1e-3 or abs(value) > 1e12)
    return f"{value:.4g}" if needs_exponent else f"{value:z.{decimals}f}"
