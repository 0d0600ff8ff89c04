"""Every measurement that needs no data of yours, or only those named: python -m bench [NAME ...]"""

import subprocess
import sys

NAMES = [
    "fit_speed",
    "predict_speed",
    "round_trip",
    "upload",
    "scaling",
    "fit_memory",
    "beyond_memory",
    "spreading",
    "cores",
    "forests",
    "text",
    "views",
    "reasons",
    "importance",
    "slices",
    "operation",
    "callers",
    "monitoring",
    "finding",
    "chaos",
]

failed = []
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"bench.{name}"]).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else None)
