"""The words and examples of the OpenAPI document. A test runs every example."""

from typing import Any

INTRODUCTION = """
Upload a table, train a learner, then predict, evaluate and compare.

Every example here runs. Upload the example under **datasets** with the type `text/csv`, and then
put the ids that you get in place of `ds_…`, `mod_…`, `ev_…` and the like.

- **Long work** answers 202 with the new resource and its `job`. `?wait=30` holds the answer until
  the work ends, and then it is 201; look at its `status`.
- **Errors** are problem details (RFC 9457) with a stable `code`. A problem or a warning that
  advises a query parameter also gives it as data, in `options`.
- **Warnings** say what was guessed, left out or looks too good to be true. Read them.
- **Matrices** have actual classes as rows. Rates are fractions. An undefined measure is `null`.
- A model's **alias** serves wherever its id does.
- Work is in the **project** `default`, unless the key lives in another or the header
  `Pukeko-Project` names one.
"""

_LOANS = """\
age,income,housing,late
23,21000,rent,yes
45,64000,own,no
31,38000,rent,no
52,72000,own,no
27,19000,rent,yes
38,45000,own,no
29,24000,family,yes
61,51000,own,no
35,27000,rent,yes
42,58000,rent,no
24,33000,family,no
48,26000,rent,yes
33,49000,own,no
57,23000,own,no
26,28000,rent,yes
39,67000,family,no
44,22000,family,yes
30,41000,rent,no
55,36000,rent,yes
36,54000,own,no
"""
_COSTS = {"yes": {"no": 5}, "no": {"yes": 1}}
_C45, _BAYES = {"algorithm": "c45"}, {"algorithm": "naive_bayes"}
_WAIT = {"wait": 30}
_TENSORS = {
    "inputs": [
        {"name": "age", "datatype": "FP64", "shape": [2], "data": [31, 58]},
        {"name": "income", "datatype": "FP64", "shape": [2], "data": [25000, 61000]},
        {"name": "housing", "datatype": "BYTES", "shape": [2], "data": ["rent", "own"]},
    ]
}
_VERSION = {"version": "mod_…"}
_ALIAS = {"name": "production"}
_PROJECT = {"name": "marketing"}
_RENAME = {"body": {"name": "spring loans", "tags": ["reviewed"]}}

# By operation: its query and path parameters, and its body. Ids are filled in by their route.
EXAMPLES: dict[str, dict[str, Any]] = {
    "upload_dataset": {"name": "loans", "body": _LOANS},
    "score_dataset_attributes": {"target": "late"},
    "retype_dataset": {"body": {"ordinal": {"housing": ["family", "rent", "own"]}}},
    "split_dataset": {"body": {"test": 0.3, "target": "late"}},
    "discretize": {"body": {"method": "equal_width", "columns": ["age"], "bins": 3}},
    "get_algorithm": {"name": "c45"},
    "train_model": {"body": {"dataset": "ds_…", "learner": _C45}, **_WAIT},
    "predict": {"body": {"rows": [{"age": 31, "income": 25000, "housing": "rent"}]}},
    "predict_dataset": {"body": {"model": "mod_…", "keep": ["late"]}},
    "infer": {"body": _TENSORS},
    "infer_version": {"body": _TENSORS, **_VERSION},
    "get_version_metadata": _VERSION,
    "get_version_ready": _VERSION,
    "score_dataset": {"body": {"dataset": "ds_…"}, **_WAIT},
    "get_effect": {"feature": "income"},
    "get_cell": {"actual": "yes", "predicted": "no"},
    "get_slices": {"by": "housing"},
    "get_boundary": {"x": "age", "y": "income"},
    "import_model": {
        "target": "late",
        "body": "network loans {}\n"
        "variable housing { type discrete [ 2 ] { own, rent }; }\n"
        "variable late { type discrete [ 2 ] { no, yes }; }\n"
        "probability ( housing ) { table 0.6, 0.4; }\n"
        "probability ( late | housing ) { (own) 0.9, 0.1; (rent) 0.6, 0.4; }\n",
    },
    "query_network": {"body": {"evidence": {"late": "yes"}, "targets": ["housing"]}},
    "point_alias": {"body": {"model": "mod_…", "threshold": {"yes": 0.3}, "log": True}, **_ALIAS},
    "get_alias": _ALIAS,
    "list_alias_versions": _ALIAS,
    "roll_back_alias": {"body": {"version": 1}, **_ALIAS},
    "add_outcomes": {"body": {"outcomes": [{"id": "pred_…", "actual": "yes"}]}, **_ALIAS},
    "monitor_alias": _ALIAS,
    "make_log_dataset": {"body": {"since": "2024-01-01"}, **_ALIAS, **_WAIT},
    "erase_log": {"until": "2024-01-01", **_ALIAS},
    "get_drift": {"body": {"dataset": "ds_…"}},
    "evaluate_model": {"body": {"protocol": {"method": "holdout", "repeats": 5}}, **_WAIT},
    "judge_predictions": {"body": {"dataset": "ds_…", "actual": "late", "predicted": "late"}},
    "get_cost": {"body": {"costs": _COSTS}},
    "compare_results": {"body": {"models": ["mod_…", "mod_…"]}},
    "run_experiment": {"body": {"datasets": ["ds_…"], "learners": [_C45, _BAYES]}, **_WAIT},
    "run_sweep": {
        "body": {"dataset": "ds_…", "learner": _C45, "parameter": "min_leaf", "values": [1, 2, 5]},
        **_WAIT,
    },
    **{
        f"rename_{kind}": _RENAME
        for kind in ("dataset", "model", "evaluation", "experiment", "sweep")
    },
    "create_project": {"body": {"name": "marketing", "max_bytes": 10**10}},
    "get_project": _PROJECT,
    "change_project": {"body": {"max_queued_jobs": 50}, **_PROJECT},
    "delete_project": _PROJECT,
    "create_key": {"body": {"scope": "predict", "name": "web shop"}},
    "delete_alias": _ALIAS,
}
