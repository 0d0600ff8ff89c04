"""Compiling and loading kernels before a user needs them."""

import io
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress
from typing import Any

import numpy as np

from pukeko import preload
from pukeko.errors import InvalidInput
from pukeko.evaluation.running import evaluate
from pukeko.evaluation.summary import summarize
from pukeko.io import read_file
from pukeko.io.storage import dump_dataset, load_dataset
from pukeko.jobs import kernel_cache
from pukeko.learners import algorithms, parse_learner
from pukeko.learners.fitting import fit_model
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.scratch import scratch_file
from pukeko.table.samples import business_table, mixed_table


def load_common_kernels() -> None:
    """Load the kernels that most jobs use, unless they would have to be compiled."""
    with suppress(InvalidInput, OSError):  # A Dask worker may have no cache, and can do without.
        if kernel_cache.is_whole():
            _evaluate_a_tree()


def compile_kernels(processes: int) -> Iterator[tuple[int, int]]:
    """Run every learner to fill numba's disk cache. Yield (done, total) as progress."""
    if kernel_cache.is_whole():
        return
    kernel_cache.drop_if_stale()
    trials = _trials()
    # Learners of one family share kernels, so a family stays in one process.
    families: dict[str, list[dict[str, Any]]] = {}
    for trial in trials:
        families.setdefault(algorithms()[trial["algorithm"]].family, []).append(trial)
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, spawning, preload.collect_seldom) as pool:
        order = sorted(families, key=lambda family: family in ("ensembles", "wrappers"))
        batches = [pool.submit(_try_all, families[family]) for family in order]
        done = 0
        for batch in as_completed(batches):
            done += batch.result()
            yield done, len(trials)
    kernel_cache.mark_whole()


def compile_in_this_process() -> None:
    _try_all(_trials())
    kernel_cache.mark_whole()


def _read_a_file() -> None:
    with scratch_file() as path:
        path.write_text("size,kind\n1.5,a\n2.5,b\n")
        dump_dataset(read_file(path).dataset, file := io.BytesIO())
        load_dataset(file.getvalue())


def _evaluate_a_tree() -> None:
    summarize(evaluate(parse_learner({"algorithm": "c45"}), mixed_table()))


def _trials() -> list[dict[str, Any]]:
    return [
        {"algorithm": name, **settings}
        for name, kind in algorithms().items()
        if kind.__module__.startswith("pukeko.") and name != "auto"
        for settings in ({}, *kind.kernel_settings)
    ]


def _try_all(trials: list[dict[str, Any]]) -> int:
    for learner in map(parse_learner, trials):
        for task in learner.supported_tasks():
            table = mixed_table(task)
            model = load_model(dump_model(learner.fit(table, np.random.default_rng(0))))
            model.predict(table.x)
            model.explain(table.x[0])
            model.structure(View())
            model.importance()
    if any(trial["algorithm"] == "c45" for trial in trials):
        _read_a_file()
        _evaluate_a_tree()
        # Only a tree whose answers another form bends is walked for coalitions.
        calibrated = parse_learner({"algorithm": "calibrated", "base": {"algorithm": "c45"}})
        table = mixed_table()
        calibrated.fit(table, np.random.default_rng(0)).explain(table.x[0])
    if any(trial["algorithm"] == "logistic" for trial in trials):
        table = business_table()
        model = fit_model(parse_learner({"algorithm": "logistic"}), table, np.random.default_rng(0))
        model = load_model(dump_model(model))
        model.predict(table.x)
        model.explain(table.x[0])
    return len(trials)
