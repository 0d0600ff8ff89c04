"""Running a program so that the modes of files bind it, though CI is root."""

import os
import subprocess

_WITHOUT_OVERRIDE = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


def run_unprivileged(*command, **options):
    prefix = _WITHOUT_OVERRIDE if os.geteuid() == 0 else []
    finished = subprocess.run([*prefix, *command], capture_output=True, text=True, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def make_read_only(folder):
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
