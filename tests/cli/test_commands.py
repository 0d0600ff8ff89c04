"""The client commands, against a running server."""

import csv
import io
import json
import re
import socket
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest
import typer

from pukeko import cli
from pukeko.cli import arguments
from pukeko.cli.output import Result, Table, warn
from pukeko.client import _session
from tests.serving import LOANS, ROOT

COSTS = '{"yes": {"no": 5}, "no": {"yes": 1}}'


class Run(NamedTuple):
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def pukeko(shared_server, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("PUKEKO_URL", shared_server.url)
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0, stdin=""):
        monkeypatch.setattr(sys, "argv", ["pukeko", *map(str, words)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as ending:
            cli.main()
        printed = Run(*capsys.readouterr())
        assert (ending.value.code or 0) == code, printed
        return printed

    return run


def test_train_passes_every_option(pukeko):
    model = pukeko(
        *("train", LOANS, "-a", "c45 confidence=0.1", "-t", "housing", "--ignore", "age"),
        *("--folds", 3, "--seed", 7, "--name", "cli", "--tag", "a", "--alias", "exp_2"),
        *("--read", "nominal=missed_payments", "--json"),
    ).json
    assert (model["learner"]["confidence"], model["target"], model["seed"]) == (0.1, "housing", 7)
    types = {feature["name"]: feature["type"] for feature in model["features"]}
    assert "age" not in types and types["missed_payments"] == "nominal"
    assert len(pukeko("evaluate", "exp_2", "--json").json["folds"]) == 3
    shown = pukeko("show", "exp_2").out
    assert model["id"] in shown and f"{model['metrics']['kappa']:.4g}" in shown
    (line,) = pukeko("models", "--name", "cli", "--tag", "a").out.splitlines()[1:]
    assert line.split()[:5] == [model["id"], "succeeded", "cli", "c45", "housing"]


def test_reasons_effects_and_slices(pukeko, tree, loans):
    pukeko("score", tree["id"], loans["id"], "--reasons", 1, "-o", "scored.csv")
    assert "reason_1_contribution" in Path("scored.csv").read_text().partition("\n")[0]
    assert re.search(
        r"probability of yes.*\brent\b", pukeko("effect", tree["id"], "housing").out, re.S
    )
    assert re.search(
        r"housing +rent +\d+ +0\.", pukeko("slices", tree["id"], "--by", "housing").out
    )
    assert "slices tested" in pukeko("slices", tree["evaluation"]).out
    assert re.search(r"answers.*income", pukeko("importance", tree["id"], "--by-answers").out, re.S)
    pukeko("draw", tree["id"], "effect", "effect.svg", "--column", "income")
    assert "Effect of income" in Path("effect.svg").read_text(encoding="utf-8")
    assert "--column" in pukeko("draw", tree["id"], "effect", "effect.svg", code=2).err


def test_the_rows_of_a_cell_and_a_branch_of_a_tree(pukeko, api, tree):
    matrix = api.read(f"/v1/evaluations/{tree['evaluation']}/confusion")["matrix"]
    assert len(pukeko("cell", tree["id"], "yes", "no").out.splitlines()) == 1 + matrix[1][0]
    assert len(pukeko("show", tree["id"], "--node", 1).out) < len(pukeko("show", tree["id"]).out)


def test_predict(pukeko, api, tree, loans, tmp_path, monkeypatch):
    rows = api.read(f"/v1/datasets/{loans['id']}/rows", limit=400)["items"]
    labels = [prediction["label"] for prediction in api.predict(tree, rows)["predictions"]]
    piped = pukeko("predict", tree["id"], "-", stdin=LOANS.read_text()).out
    assert [row["label"] for row in csv.DictReader(io.StringIO(piped))] == labels
    assert pukeko("predict", tree["id"], loans["id"], "-o", "out.csv").out == ""
    assert (tmp_path / "out.csv").read_text() == piped
    cautious = pukeko("predict", tree["id"], LOANS, "--threshold", "yes=0", "--json").json
    assert {prediction["label"] for prediction in cautious["predictions"]} == {"yes"}
    pukeko("score", tree["id"], LOANS, "-o", "scored.csv")
    with (tmp_path / "scored.csv").open() as scored:
        assert [row["label"] for row in csv.DictReader(scored)] == labels
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    table = pukeko("predict", tree["id"], LOANS, "--keep", "income").out.splitlines()
    assert re.fullmatch(r"62600 +no +0\.\d{1,4} +0\.\d{1,5}", table[1].strip())


@pytest.mark.parametrize("format", [[], ["--json"]])
def test_warnings_and_bad_rows_are_told(pukeko, tree, format):
    words = "predict", tree["id"], "-", "--on-error", "row", *format
    run = pukeko(*words, stdin="age,housing\n30,tent\nold,own\n", code=1)
    assert "'old'" in run.out and "1 of the rows" in run.err
    assert re.search("^warning: .*'tent'", run.err, re.MULTILINE)


def test_the_rows_with_a_value_in_a_column_are_listed_over_pages(pukeko, api, monkeypatch):
    monkeypatch.setattr(_session, "LARGEST_PAGE", 2)
    id = api.upload("size,fault\n1.23456,dent\n2,\n,crack\n4,\n5,dent\n6,rust\n")["id"]
    found = pukeko("rows", id, "--filled", "fault", "--limit", 3, "--json").json
    assert found["rows"] == [0, 2, 4] and found["items"][1] == {"size": None, "fault": "crack"}
    lines = [line.split() for line in pukeko("rows", id).out.splitlines()]
    assert lines[:3] == [["row", "size", "fault"], ["0", "1.23456", "dent"], ["1", "2"]]
    assert "Did you mean 'fault'" in pukeko("rows", id, "--filled", "faul", code=1).err


def test_evaluate_and_compare(pukeko, tree, loans):
    costed = pukeko("evaluate", tree["id"], LOANS, "--costs", COSTS, "--json").json
    (_, alarms), (misses, _) = costed["cost"]["matrix"]
    assert costed["protocol"]["method"] == "test_set"
    report = pukeko("evaluate", tree["id"], loans["id"], "--costs", COSTS).out
    assert re.search(rf"as predicted +{5 * misses + alarms} ", report)
    paid = costed["cost"]["best_threshold"]["held_out_mean"]
    assert re.search(rf"\(on new rows\) .* {paid:.4g}$", report)
    guess = pukeko("train", LOANS, "-a", "zero_r", "--json").json
    assert f"Recommended: {tree['id']}" in pukeko("compare", guess["id"], tree["id"]).out
    assert (
        pukeko(
            "compare", guess["id"], tree["id"], "--data", LOANS, "--metric", "auc", "--json"
        ).json["metric"]
        == "auc"
    )


def test_an_experiment_shows_what_it_can_and_fails(pukeko, loans):
    words = (
        "experiment",
        loans["id"],
        "-a",
        "zero_r",
        "--protocol",
        "holdout",
        "--metric",
        "accuracy",
    )
    run = pukeko(*words, "-a", "unruly act=raise", code=1)
    assert re.search(r"loans.csv +0\.7", run.out) and "Wins are against zero_r" in run.out
    assert re.search("unruly failed on loans.csv.*as asked", run.err)
    experiment = pukeko(*words, "-a", "c45", "--json").json
    assert experiment["ranking"]["items"][0]["name"] == "c45"
    brief = pukeko(*words, "-a", "c45", "--readability-weight", "2", "--by-places", "--json").json
    assert brief["ranking"]["scale"] == "places"
    assert brief["ranking"]["items"][0]["name"] == "zero_r"
    pukeko("draw", experiment["id"], "critical-difference", "ranks.svg")
    assert "Critical differences" in Path("ranks.svg").read_text()


def test_retraining_keeps_the_settings_and_moves_the_alias(pukeko):
    words = "-a", "one_r", "-t", "housing", "--protocol", "none", "--alias", "nightly", "--json"
    old = pukeko("train", LOANS, *words).json
    fewer = "".join(LOANS.read_text().splitlines(keepends=True)[:101])
    pukeko("retrain", "nightly", "-", "--alias", "nightly", stdin=fewer)
    new = pukeko("show", "nightly", "--json").json
    assert (new["rows"], new["target"], new["learner"]) == (100, "housing", old["learner"])


def test_a_dataset_is_retyped_and_predicted_from_its_text(pukeko, api):
    dataset = pukeko("upload", "-", "--json", stdin="v,x,y\n1.10,1.250,1.250\n1.1,2.500,-1\n").json
    words = ["--read", "nominal=v", "--read", "decimal=comma", "--column", "x", "--json"]
    retyped = pukeko("retype", dataset["id"], *words).json
    first = api.read(f"/v1/datasets/{retyped['id']}/rows")["items"][0]
    assert first == {"v": "1.10", "x": 1250, "y": 1.25}
    model = api.train(api.upload("x;size\n" + "1.250;large\n2,5;small\n" * 5), evaluation=None)
    lines = pukeko("predict", model["id"], dataset["id"], "--keep", "v").out.splitlines()
    assert lines[1].startswith("1.10,large,")


def test_version(pukeko):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert pukeko("--version").out == f"pukeko {project['version']}\n"


def test_a_reading_option_is_put_as_a_flag(pukeko):
    assert "say --read header=false." in pukeko("upload", "-", stdin="only,names\n", code=1).err


def test_queue_cancel_and_wait(pukeko, loans):
    queue = "train", loans["id"], "--protocol", "none", "--no-wait", "--json", "-a"
    endless = pukeko(*queue, "unruly seconds=3600").json
    assert endless["job"] in pukeko("jobs", "--limit", 1).out
    assert "cancelled" in pukeko("cancel", endless["job"]).out
    assert "was cancelled" in pukeko("wait", endless["id"], code=1).err
    quick = pukeko(*queue, "zero_r").json
    assert pukeko("wait", quick["id"], "--json").json["status"] == "succeeded"
    assert "already succeeded" in pukeko("cancel", quick["id"], code=1).err


def test_files_aliases_and_deleting(pukeko, tree, tmp_path):
    assert "'pukeko'" in pukeko("export", tree["id"], "loans.pmml", code=1).err
    assert not (tmp_path / "loans.pmml").exists()
    refused = pukeko("export", tree["id"], "loans.onnx", "--dialect", "duckdb", code=1)
    assert "--format sql" in refused.err
    pukeko("export", tree["id"], "loans.pukeko")
    copy = pukeko("import", "loans.pukeko", "--json").json["id"]
    pukeko("alias", "copy", copy)
    assert {"name": "copy", "model": copy} in pukeko("aliases", "--json").json["items"]
    assert "copy" in pukeko("delete", copy, code=1).err
    assert "--remove" in pukeko("delete", "copy", code=1).err
    pukeko("alias", "copy", "--remove")
    pukeko("delete", copy)
    assert "no model" in pukeko("show", copy, code=1).err
    pukeko("draw", tree["id"], "precision-recall", "curve.svg")
    assert (tmp_path / "curve.svg").read_text().startswith("<svg")


@pytest.mark.parametrize("kind", ["datasets", "evaluations", "experiments", "sweeps", "jobs"])
def test_listings(pukeko, api, tree, kind):
    ids = [item["id"] for item in api.read(f"/v1/{kind}", limit=3)["items"]]
    assert [line.split()[0] for line in pukeko(kind, "--limit", 3).out.splitlines()[1:]] == ids
    assert pukeko(kind, "--tag", "unused").out == f"No {kind}.\n"


def test_algorithms(pukeko):
    assert re.search(r"^c45 +trees", pukeko("algorithms").out, re.MULTILINE)
    assert re.search(r"confidence +0\.25", pukeko("algorithms", "c45").out)
    assert "Did you mean 'knn'?" in pukeko("algorithms", "kn", code=1).err


def test_columns_line_up(capsys):
    Result(None, Table(["name", "rows"], [("低高", 5), ("a\nb", 0.123456), (None, None)])).show(
        False
    )
    assert capsys.readouterr().out == "name    rows\n低高       5\na\\nb  0.1235\n\n"


def test_text_stays_text(pukeko):
    run = pukeko("upload", "-", stdin="[bold]x[/oops]:smile:,y\x1b[2J\n1,a\n2,b\n")
    assert "[bold]x[/oops]:smile:" in run.out and "\x1b" not in run.out + run.err


@pytest.mark.parametrize(
    "words, code, complaint",
    [
        (["train", "absent.csv"], 1, "absent.csv: No such file"),
        (["train", "."], 1, "Is a directory"),
        (["train", LOANS, "-t", "lat"], 1, "Did you mean 'late'?"),
        (["train", LOANS, "-a", "unruly act=raise"], 1, "as asked"),
        (["train", LOANS, "--read", "colour=red"], 1, "colour"),
        (["train", LOANS, "--read", "source=red"], 1, "source"),
        (["train", LOANS, "-a", "{oops"], 2, "not a JSON object"),
        (["train", LOANS, "-a", "bagging base=c45 base.min_leaf=5"], 2, "base.algorithm"),
        (["train", LOANS, "--folds", 2, "--protocol", "holdout"], 2, "not both"),
        (["train", LOANS, "--no-wait", "--database", "sqlite:///other.db"], 2, "needs --url"),
        (["models", "--url", "localhost:1", "--database", "sqlite://"], 2, "not both"),
        (["compare", "alone"], 2, "two models or more"),
        (["predict", "absent", LOANS], 1, "no model 'absent'"),
        (["predict", "absent", LOANS, "--threshold", "0.3"], 2, "CLASS=P"),
    ],
)
def test_exit_codes(pukeko, words, code, complaint):
    run = pukeko(*words, code=code)
    assert complaint in run.err and not run.out


def test_no_server(pukeko, monkeypatch):
    monkeypatch.setattr(_session, "sleep", lambda seconds: None)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = "{}:{}".format(*unheard.getsockname())
        assert url in pukeko("models", "--url", url, code=3).err


def test_short_ways_to_write_values():
    assert arguments.learner("bagging rounds=3 base.algorithm=mlp base.hidden=[4, 2]") == {
        "algorithm": "bagging",
        "rounds": 3,
        "base": {"algorithm": "mlp", "hidden": [4, 2]},
    }
    assert arguments.protocol("cross_validation group=shop name", None)["group"] == "shop name"
    assert arguments.decisions(["<=50K=0.3"], None, False, "fail")["threshold"] == {"<=50K": 0.3}


@pytest.mark.parametrize(
    "words, unneeded",
    [(["--help"], {"httpx", "numpy"}), (["predict", "{model}", LOANS], {"pandas", "sqlalchemy"})],
)
def test_it_loads_only_what_it_needs(pukeko, tree, words, unneeded):
    words = [str(word).format(model=tree["id"]) for word in words]
    command = [sys.executable, "-X", "importtime", "-m", "pukeko", *words]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded and loaded.isdisjoint({"sklearn", "numba", *unneeded})


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for name in typer.main.get_command(cli.app).commands:
        assert re.search(rf"(`|pukeko ){name}\b", manual), name


def test_a_name_cannot_forge_a_line_or_command_the_terminal(pukeko, monkeypatch, api):
    name = "late\nFORGED\x1b[2J\u202e"
    rows = [{name: f"{n % 2}{name}", "y": f"{n % 2}{name}"} for n in range(20)]
    Path("rows.json").write_text(json.dumps(rows))
    dataset = api.upload(Path("rows.json"))
    model = api.train(dataset, target="y", evaluation=None)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    runs = [pukeko("show", made["id"]) for made in (dataset, model)]
    runs.append(pukeko("predict", model["id"], "rows.json", "--explain", "--keep", name))
    for run in runs:
        assert "late\\nFORGED\\x1b[2J\\u202e" in run.out
        assert not re.search("\x1b|\u202e|^FORGED", run.out + run.err, re.MULTILINE)


def test_a_warning_is_one_line(capsys):
    warn("a\nwarning: b\x1b")
    assert capsys.readouterr().err == "warning: a\\nwarning: b\\x1b\n"


def test_an_alias_goes_through_its_life_in_a_project(pukeko, monkeypatch):
    pukeko("project", "cli", "--create", "--max-queued-jobs", 5)
    monkeypatch.setenv("PUKEKO_PROJECT", "cli")
    header, *lines = LOANS.read_text().splitlines()[:31]
    Path("new.csv").write_text(
        "\n".join([f"loan,{header}", *(f"L{n},{x}" for n, x in enumerate(lines))])
    )
    first = pukeko(
        "train", LOANS, "-a", "naive_bayes", "--name", "late", "--folds", 2, "--json"
    ).json
    pukeko("alias", "live", first["id"], "--threshold", "yes=0", "--log", "--key-column", "loan")
    pukeko("score", "live", "new.csv", "-o", "scored.csv")
    assert {
        row["label"] for row in csv.DictReader(io.StringIO(Path("scored.csv").read_text()))
    } == {"yes"}
    assert pukeko("outcomes", "live", "scored.csv").out == "Stored 30 outcomes.\n"
    assert "'L99'" in pukeko("outcomes", "live", "-", stdin="loan,late\nL99,no\n", code=1).err
    assert "30 rows, 30 with an outcome" in pukeko("monitor", "live", "-o", "live.svg").out
    assert "accuracy" in pukeko("drift", "live", "new.csv").out
    logged = pukeko("logged", "live", "--with-outcomes", "--json").json
    second = pukeko("retrain", "live", logged["id"], "--alias", "live", "--json").json
    assert (second["parent"], second["name"]) == (first["id"], "late")
    assert "--force" in pukeko("train", LOANS, "-t", "housing", "--alias", "live", code=1).err
    assert pukeko("alias", "live", "--clear", "threshold", "--json").json["threshold"] is None
    assert pukeko("rollback", "live", 1, "--json").json["model"] == first["id"]
    pukeko("erase", "live", code=2)
    assert pukeko("erase", "live", "L1", "L2", "--json").json == {"erased": 2}
    pukeko("label", second["id"], "--description", "From the log")
    assert second["id"] in pukeko("models", "--search", "LOG", "--sort", "-auc").out
    assert "alias.log_erased" in pukeko("audit", "live").out
    assert first["id"] not in pukeko("models", "--project", "default").out
    assert "--cascade" in pukeko("project", "cli", "--remove", code=1).err
