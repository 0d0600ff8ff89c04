"""Where peers are installed: apart from the service, and from each other."""

import subprocess
import venv
from pathlib import Path

PEERS = Path(__file__).parent / ".peers"


def peer_python(name, *installs):
    """The Python of a peer's environment. The first time, pip is given each of `installs`."""
    python = PEERS / name / "bin" / "python"
    if not python.exists():
        venv.create(python.parents[1], with_pip=True)
        for packages in installs:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python
