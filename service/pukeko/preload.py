"""What the fork server imports, so that a new worker starts at once and shares this memory."""

import gc
import os
from importlib import import_module

from pukeko.discovery import module_names

# The workers are the parallelism, and a sum must not depend on how many threads share it.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

for name in (*module_names(import_module("pukeko.app")), "pukeko.io.formats.detection", "pandas"):
    import_module(name)
import_module("pukeko.learners").algorithms()
import_module("pukeko.kernels").start_compiler()

# A worker's collections would write to every object, and so copy the pages that it shares.
gc.freeze()
