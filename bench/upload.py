"""Upload, type and store a CSV file, beside H2O's upload and parse.

    python -m bench.upload [--rows 1000000] [--no-peer]

Times are from the first byte sent to the answer, on a warm server. CPU seconds, of the server and
all its processes, tell the same story on a busy machine.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from bench.h2o_server import h2o_server
from bench.load import pukeko
from bench.make_loans import loans
from tests.serving import answer

SMALL_ROWS = 700
ROUNDS = 3


class Cost(NamedTuple):
    """peak_bytes: the memory of all the server's processes at their fullest, above that before."""

    seconds: float
    cpu_seconds: float
    peak_bytes: float

    def __str__(self):
        return f"{self.seconds:.3f} s ({self.cpu_seconds:.2f} s of CPU)"


def total(processes, measure):
    amount = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            amount += measure(process)
    return amount


def cost_of(work, pid):
    server = psutil.Process(pid)
    family = [server, *server.children(recursive=True)]
    cpu = partial(total, family, lambda process: sum(process.cpu_times()[:2]))
    memory = partial(total, family, lambda process: process.memory_info().rss)
    cpu_before, memory_before = cpu(), memory()
    peak, started = memory_before, time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while wait([running], timeout=0.02).not_done:
            peak = max(peak, memory())
    running.result()
    return Cost(time.perf_counter() - started, cpu() - cpu_before, peak - memory_before)


def costs(upload, pid, files):
    """For each file the median times, and the highest peak."""
    for _ in range(10):
        upload(files["small"])
    found = {}
    for name, path in files.items():
        seconds, cpu, peaks = zip(
            *(cost_of(partial(upload, path), pid) for _ in range(ROUNDS)), strict=True
        )
        found[name] = Cost(statistics.median(seconds), statistics.median(cpu), max(peaks))
    return found


def to_pukeko(api, path):
    with path.open("rb") as file:
        answer(api.post("/v1/datasets", files={"file": file}), 201)


def write_files(folder, rows):
    """The largest comes first, so that no earlier upload has set memory aside for it."""
    table = loans(rows)
    tenth = table[: rows // 10]
    wide = pd.concat([tenth.add_suffix(f"_{copy}") for copy in range(10)], axis=1)
    tables = {"long": table, "wide": wide, "tenth": tenth, "small": table[:SMALL_ROWS]}
    numbers = np.random.default_rng(0).normal(size=1_000_000).round(3)
    for width in (10, 5000):
        tables[f"{width} columns"] = pd.DataFrame(numbers.reshape(-1, width)).add_prefix("x")
    for name, frame in tables.items():
        frame.to_csv(folder / name, index=False)
    return {name: folder / name for name in tables}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = write_files(Path(folder), arguments.rows)
        size = files["long"].stat().st_size
        with pukeko() as server:
            ours = costs(partial(to_pukeko, server.api), server.process.pid, files)
        long, tenth = ours["long"], ours["tenth"]
        print(f"{SMALL_ROWS} rows: {ours['small']}")
        print(f"{arguments.rows:,} rows, {size / 1e6:.0f} MB: {long}")
        print(
            f"peak memory: {long.peak_bytes / 1e6:.0f} MB, {long.peak_bytes / size:.1f}× the file"
        )
        for what, cost in (("rows", long), ("columns", ours["wide"])):
            growth = cost.seconds / tenth.seconds, cost.cpu_seconds / tenth.cpu_seconds
            print(f"ten times the {what}: {growth[0]:.1f}× the time, {growth[1]:.1f}× the CPU")
        narrow, wide = ours["10 columns"], ours["5000 columns"]
        print(f"a million numbers in 10 columns: {narrow}")
        print(f"in 5,000 columns: {wide}, {wide.seconds / narrow.seconds:.1f}× the time")
        if arguments.no_peer:
            return
        with h2o_server() as h2o:
            theirs = costs(h2o.upload, h2o.pid, {name: files[name] for name in ("long", "small")})
        for name, cost in theirs.items():
            print(f"H2O, {name} file: {cost}, {cost.seconds / ours[name].seconds:.1f}× our time")


if __name__ == "__main__":
    main()
