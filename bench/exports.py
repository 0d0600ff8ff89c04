"""How far exported models' answers lie from the service's, over the classic and business tables.

    python -m bench.exports [--classic FOLDER] [--business FOLDER] [--cases ...] [--engines ...]

Each model answers some rows as they are, again with holes and unseen categories, and again with
numbers at and beside its cuts. ONNX runs in a Python without pukeko. Text columns are left out, as
no format holds them. A label differs only if its class was not tied with the service's.
"""

import argparse
import pickle
import subprocess
import sys
import time
import venv
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bench import accuracy, business
from bench.peers import PEERS
from pukeko.errors import InvalidInput
from pukeko.evaluation.outside import read_test_set
from pukeko.export.formats import formats_of, write_onnx, write_sql
from pukeko.export.sql.query import MAX_COLUMNS
from pukeko.io import read_file
from pukeko.learners import parse_learner
from pukeko.learners.fitting import fit_model
from pukeko.table.prepared import Roles, prepare_data
from tests.export.databases import ENGINES, connected
from tests.export.rows import as_columns, as_tensors, hard_cells, service_answers
from tests.postgres import Postgres, find_postgres

TOLERANCE = 1e-5
WRAPPERS = ["calibrated", "cost_sensitive", "ecoc", "one_vs_one", "stacking", "linear_regression"]


@cache
def bare_python():
    python = PEERS / "onnxruntime" / "bin" / "python"
    if not python.exists():
        venv.create(python.parents[1], with_pip=True)
        subprocess.run([python, "-I", "-m", "pip", "install", "-q", "onnxruntime"], check=True)
    return python


def by_onnx(model, columns):
    data = write_onnx(model)
    sent = pickle.dumps((data, as_tensors(model.schema.features, columns)))
    command = [bare_python(), "-I", Path(__file__).with_name("onnx_alone.py")]
    done = subprocess.run(command, input=sent, stdout=subprocess.PIPE, check=True)
    outputs, seconds, kilobytes = pickle.loads(done.stdout)
    figures = {"MB": len(data) / 1e6, "seconds": seconds, "peak MB": kilobytes / 1e3}
    return np.array(outputs[-1]), outputs[0], figures


def by_sql(database, model, columns):
    """Only the last class's probability is asked for."""
    classes = model.schema.classes
    database.store_rows(model.schema.features, columns)
    sql, started = write_sql(model, database.engine), time.perf_counter()
    numbers = answers = database.answers(sql)
    figures = {"MB": len(sql) / 1e6, "seconds": time.perf_counter() - started}
    if classes:
        numbers = database.answers(write_sql(model, database.engine, classes[-1]))
    return np.array(numbers, dtype=float), answers, figures


def compared(model, columns, numbers, labels):
    outputs, expected = service_answers(model, columns)
    numbers = numbers.reshape(len(outputs), -1)
    scale = 1 if expected else np.abs(outputs).max()
    other = [row for row, label in enumerate(expected or ()) if label != labels[row]]
    index = model.schema.classes.index
    gaps = [abs(outputs[r, index(labels[r])] - outputs[r, index(expected[r])]) for r in other]
    return {
        "difference": np.nan_to_num(np.abs(numbers - outputs[:, -numbers.shape[1] :]), nan=1).max()
        / scale,
        "rows": len(outputs),
        "other labels": sum(gap > 1e-12 for gap in gaps),
        "other ties": sum(gap <= 1e-12 for gap in gaps),
    }


def tables(arguments):
    """Yield a name, a table to learn from, rows to answer, and the usual cases."""
    for path in sorted(arguments.classic.glob("*.arff")) if arguments.classic else ():
        table = prepare_data(read_file(path).dataset).table
        rows = np.random.default_rng(0).permutation(len(table))
        held, cases = max(len(table) // 5, 2), [*accuracy.CASES, *WRAPPERS]
        yield path.stem, table.take(np.sort(rows[held:])), table.x[rows[:held]], cases
    for path in sorted(arguments.business.glob("*.train.csv")) if arguments.business else ():
        roles = Roles(derive=("dates", "categories"))
        try:
            table = prepare_data(read_file(path).dataset, roles).table
        except InvalidInput as error:  # It has nothing but text.
            print(path.name, error, file=sys.stderr)
            continue
        test = read_file(Path(str(path).replace(".train.", ".test."))).dataset
        x = read_test_set(table.schema, test, None).x
        yield path.name.split(".")[0], table, x, [*business.CASES, "c45"]


def measured(arguments, databases):
    for name, table, x, cases in tables(arguments):
        if arguments.sets and name not in arguments.sets:
            continue
        for word in arguments.cases or cases:
            case = accuracy.parse_case(word)
            learner = parse_learner({"algorithm": case.algorithm, **case.parameters})
            if table.schema.task not in learner.supported_tasks():
                continue
            model = fit_model(learner, table, np.random.default_rng(1))
            formats = formats_of(model)
            for engine in arguments.engines:
                is_onnx = engine == "onnx"
                found = {"engine": engine, "case": word, "set": name}
                fits_a_table = len(model.schema.features) < MAX_COLUMNS
                if "onnx" in formats if is_onnx else "sql" in formats and fits_a_table:
                    cells = x[: arguments.rows or (300 if is_onnx else 10)]
                    cells = cells if arguments.plain else hard_cells(model, cells)
                    columns = as_columns(model.schema.features, cells)
                    numbers, labels, figures = (
                        by_onnx(model, columns)
                        if is_onnx
                        else by_sql(databases[engine], model, columns)
                    )
                    found |= compared(model, columns, numbers, labels) | figures
                print(*found.values(), file=sys.stderr, flush=True)
                yield found


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--classic", type=Path, help="a folder of ARFF files")
    parser.add_argument("--business", type=Path, help="a folder as bench.business takes")
    parser.add_argument("--cases", nargs="+", help="as for bench.accuracy")
    parser.add_argument("--sets", nargs="+", help="only these tables")
    parser.add_argument("--engines", nargs="+", default=["onnx", *ENGINES])
    parser.add_argument("--rows", type=int, help="default: 300 for ONNX, and 10 for SQL")
    parser.add_argument("--plain", action="store_true", help="only the rows as they are")
    arguments = parser.parse_args()
    if not (arguments.classic or arguments.business):
        arguments.business = business.suite()

    with ExitStack() as stack:

        def postgres_url():
            server = Postgres(find_postgres())
            stack.callback(server.remove)
            return server.new_database()

        engines = [engine for engine in arguments.engines if engine != "onnx"]
        databases = {name: stack.enter_context(connected(name, postgres_url)) for name in engines}
        found = pd.DataFrame(measured(arguments, databases))
    found["models"], found["refused"] = found.difference.notna(), found.difference.isna()
    totals = dict.fromkeys(["models", "refused", "rows", "other labels", "other ties"], "sum")
    most = dict.fromkeys(
        found.columns.intersection(["difference", "MB", "seconds", "peak MB"]), "max"
    )
    for keys in (["engine", "case"], "engine"):
        print(found.groupby(keys).agg(totals | most).to_string(float_format="{:.6g}".format))
    print(f"The largest difference is {found.difference.max():.1e}.")
    sys.exit(int(found.difference.max() > TOLERANCE or found["other labels"].any()))


if __name__ == "__main__":
    main()
