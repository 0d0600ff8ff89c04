"""NannyML's estimates, in its own environment. `bench.monitoring` runs it.

It reads a list of frames as JSON, the reference first, and writes the estimates for the others.
"""

import json
import os
import sys
import warnings

os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"

import nannyml
import pandas as pd

warnings.filterwarnings("ignore", "The resulting number of chunks")  # Each window is one.
reference, *windows = map(pd.DataFrame, json.load(sys.stdin))
columns = {c.removeprefix("probability_"): c for c in reference if c.startswith("probability_")}
is_binary = len(columns) == 2
if is_binary:
    positive = list(columns)[1]
    for frame in (reference, *windows):
        for name in {"actual", "label"} & set(frame):
            frame[name] = (frame[name] == positive).astype(int)

estimator = nannyml.CBPE(
    metrics=["accuracy", "roc_auc"],
    y_pred="label",
    y_true="actual",
    y_pred_proba=columns[positive] if is_binary else columns,
    problem_type="classification_binary" if is_binary else "classification_multiclass",
    chunk_number=1,
).fit(reference)
results = (estimator.estimate(frame).filter(period="analysis").to_df() for frame in windows)
json.dump(
    [{m: r[m, "value"].iloc[0] for m in ("accuracy", "roc_auc")} for r in results], sys.stdout
)
