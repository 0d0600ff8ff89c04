"""Writes the pages that list what the code declares: `python -m tests.docs.reference`."""

import json
from itertools import groupby
from pathlib import Path

from pukeko.learners import algorithms
from pukeko.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
NOTE = "<!-- Written by `make reference` from the code. Change the code. -->"
FAMILIES = "trees rules bayes neighbours svm neural linear ensembles wrappers".split()  # noqa: SIM905
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
BY_MACHINE = {"workers", "task_memory_bytes"}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


def takes(schema, definitions):
    if "$ref" in schema:
        return takes(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return ", or ".join(takes(option, definitions) for option in schema["anyOf"])
    if choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return ", ".join(f"`{choice}`" for choice in choices)
    if schema.get("format") == "learner":
        return "learner"
    if schema.get("type") == "array" and schema.get("items"):
        return f"list of {takes(schema['items'], definitions)}"
    bounds = [f"{sign} {schema[name]:,}" for name, sign in BOUNDS.items() if name in schema]
    return f"{schema.get('type', 'any')} {' and '.join(bounds)}".strip()


def briefly(value):
    """A nested learner, without the parameters that are at their defaults."""
    if isinstance(value, tuple):
        return [briefly(item) for item in value]
    if hasattr(value, "algorithm"):
        changed = value.model_dump(mode="json", exclude_defaults=True)
        return {"algorithm": value.algorithm, **changed}
    return value


def learner_section(name, learner):
    schema, defaults = learner.model_json_schema(), learner()
    rows = [
        [
            f"`{field}`",
            takes(about, schema.get("$defs", {})),
            f"`{json.dumps(briefly(getattr(defaults, field)))}`",
            about["description"],
        ]
        for field, about in schema["properties"].items()
        if field != "algorithm"
    ]
    parts = [f"### `{name}`", schema["description"], f"Tasks: {', '.join(learner.tasks)}."]
    return parts + ([table(["Parameter", "Takes", "Default", "Meaning"], rows)] if rows else [])


def learners_page():
    built_in = [item for item in algorithms().items() if item[1].__module__.startswith("pukeko.")]
    built_in.sort(key=lambda item: FAMILIES.index(item[1].family))
    index, sections = [], []
    for family, members in groupby(built_in, lambda item: item[1].family):
        members = dict(members)
        index.append([family, ", ".join(f"[`{name}`](#{name})" for name in members)])
        sections.append(f"## Family: {family}")
        sections += [part for item in members.items() for part in learner_section(*item)]
    opening = (
        'A learner is `{"algorithm": NAME, ...parameters}`. Each runs with no parameter given, on '
        "any mix of\nnumeric, nominal and missing values. `GET /v1/algorithms` gives the same "
        "facts as JSON Schema."
    )
    return ["# Learners", NOTE, opening, table(["Family", "Learners"], index), *sections]


def settings_page():
    def default(name, field):
        value = field.default
        if name in BY_MACHINE or value in (None, []):
            return ""
        return f"{value:,}" if type(value) in (int, float) and value > 9999 else f"`{value}`"

    rows = [
        [f"`PUKEKO_{name.upper()}`", default(name, field), field.description]
        for name, field in Settings.model_fields.items()
    ]
    rows.sort(key=lambda row: row[0].startswith("`PUKEKO_MAX_"))
    opening = (
        "Each setting is an environment variable. `--host`, `--port`, `--database`, `--workers`, "
        "`--scheduler`\nand `--open` are also flags of `pukeko serve`, and a flag wins. "
        "Input past a limit gets a 413 that names it."
    )
    return ["# Settings and limits", NOTE, opening, table(["Variable", "Default", "Meaning"], rows)]


def pages():
    made = {"learners.md": learners_page(), "settings.md": settings_page()}
    return {DOCS / name: "\n\n".join(parts) + "\n" for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
