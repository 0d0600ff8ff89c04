"""What is loaded before any child is forked, so that all of them share it."""

import gc
import os
from importlib import import_module

from pukeko.discovery import module_names

_USUAL_THRESHOLDS = gc.get_threshold()


def use_one_thread() -> None:
    """The workers are the parallelism, and a sum must not depend on how many threads share it.

    It must come before numpy is imported.
    """
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"


def collect_seldom() -> None:
    """Importing, compiling and a wide request all make many objects, and next to no garbage.

    By default those set off full collections, which take 0.1 s each. Survivors move on soon, so
    that no other collection has many to visit.
    """
    gc.set_threshold(20_000, 1, 100)


def load_libraries() -> None:
    """Load what the API process needs too."""
    for name in module_names(import_module("pukeko.app")):
        import_module(name)
    import_module("pukeko.learners").algorithms()
    import_module("pukeko.kernels").start_compiler()


def prepare_for_work() -> None:
    """Load what only children need."""
    # Arrow imports pandas as it makes its first array.
    for name in ("pukeko.io.formats.detection", "pandas"):
        import_module(name)
    import_module("pukeko.jobs.warm_up").load_common_kernels()
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)  # A task's garbage may hold large arrays.
