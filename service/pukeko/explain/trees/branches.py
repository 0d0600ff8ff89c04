"""A branch's condition in words and as JSON."""

from pukeko.explain.records import ConditionRecord
from pukeko.models.trees.branches import Branch


def branch_words(branch: Branch) -> str:
    """All but the column's name."""
    operator = branch.operator
    shown = [branch.column.short_label(cell) for cell in branch.cells()]
    if operator == "in":
        words = "in {" + ", ".join(shown) + "}"
    elif operator == "between":
        words = f"in ({shown[0]}, {shown[1]}]"
    else:
        words = " ".join([operator, *shown])
    if branch.band:
        words += " (soft from {} to {})".format(*map(branch.column.short_label, branch.band))
    return words + " or missing" if branch.takes_missing and shown else words


def branch_text(branch: Branch) -> str:
    codes = [1 - code for code in branch.codes] if branch.negated else branch.codes
    return branch.column.statement(codes) or f"{branch.column.name} {branch_words(branch)}"


def branch_json(branch: Branch) -> ConditionRecord:
    cells = [branch.column.to_json(cell) for cell in branch.cells()]
    text, operator = branch_text(branch), branch.operator
    described = ConditionRecord(feature=branch.column.name, operator=operator, text=text)
    if branch.operator in ("in", "between"):
        described["values"] = cells
    elif cells:
        described["value"] = cells[0]
    if branch.band:
        described["soft"] = [branch.column.to_json(cell) for cell in branch.band]
    return described
