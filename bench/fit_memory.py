"""The memory that is estimated for a fit at submission, beside what the fit takes.

    python -m bench.fit_memory [ALGORITHM ...] [--rows 100000] [--seconds 3]

The size of an ensemble is estimated apart, so a forest here has one tree. Each fit has a process
of its own, which is ended after some seconds, by when most have peaked.
"""

import argparse
import ctypes
import multiprocessing
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from bench.make_loans import loans
from pukeko.errors import PukekoError
from pukeko.io import read_file
from pukeko.learners import algorithms, parse_learner
from pukeko.learners.ensembles.forests import Forests
from pukeko.learners.fitting import check_learner, fit_model
from pukeko.learners.memory import ROW_BYTES, bytes_for_each_row
from pukeko.table.prepared import prepare_data


def fit(learner, table, pipe):
    quick = learner.model_copy(update={"seconds": 1}) if learner.algorithm == "auto" else learner
    fit_model(quick, table.sample(slice(200)), np.random.default_rng(0))  # Loads its code.
    ctypes.CDLL(None).malloc_trim(0)  # Reusing what was freed would show no rise.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    pipe.send(psutil.Process().memory_info().rss)
    fit_model(learner, table, np.random.default_rng(0))
    pipe.send(None)
    signal.pause()


def peak_bytes(learner, table, seconds):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=fit, args=(learner, table, theirs))
    process.start()
    before, cpu = ours.recv(), psutil.Process(process.pid).cpu_times
    end = cpu().user + seconds
    while not ours.poll(0.1) and cpu().user < end:
        pass
    status = Path(f"/proc/{process.pid}/status").read_text()
    process.kill()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0]) - before + table.x.nbytes


def tables_of(rows):
    """A table of numbers and one of categories, since learners hold the two differently."""
    parts = [loans(rows, seed).add_suffix(f"_{seed}") for seed in range(1, 5)]
    for kind, pattern in (("numbers", "^x.*_[123]"), ("categories", "^c")):
        frame = pd.concat([part.filter(regex=pattern) for part in parts], axis=1)
        with tempfile.NamedTemporaryFile() as file:
            frame.assign(late=parts[0]["late_1"]).to_csv(file.name, index=False)
            yield kind, prepare_data(read_file(Path(file.name)).dataset).table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithms", nargs="*")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=3)
    arguments = parser.parse_args()
    tables = dict(tables_of(arguments.rows))
    for name in arguments.algorithms or algorithms():
        smallest = {"trees": 1} if issubclass(algorithms()[name], Forests) else {}
        learner, found = parse_learner({"algorithm": name, **smallest}), []
        for kind, table in tables.items():
            with suppress(PukekoError):  # Some refuse so many rows.
                if "classification" in learner.supported_tasks():
                    check_learner(learner, table)
                    estimate = len(table) * (bytes_for_each_row(learner, table) - ROW_BYTES)
                    taken = peak_bytes(learner, table, arguments.seconds)
                    copies = taken / table.x.nbytes - 1
                    found.append(f"{kind} {copies:.1f} copies, estimated {estimate / taken:.2f}×")
        print(f"{name}: {'; '.join(found)}", flush=True)


if __name__ == "__main__":
    main()
