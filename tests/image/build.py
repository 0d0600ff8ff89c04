"""Carries out the Dockerfile in FOLDER, as root: `python -m tests.image.build FOLDER`.

Debian's minimal base with Debian's Python stands in for the base images.
"""

import os
import re
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

from tests.image.container import Container, stages
from tests.serving import ROOT

# The programs that each base image adds, which are taken from this machine.
BASES = {"python:3.11-slim-bookworm": [], "mambaorg/micromamba:2": ["micromamba"]}
_FOR_DOWNLOADS = re.compile(r"(?i)(https?|no)_proxy|PIP_INDEX_URL|PIP_DEFAULT_TIMEOUT")
_CERTIFICATES = "/etc/ssl/certs/host.pem"


def make_base(root):
    unfinished = root.with_suffix(".unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    packages = "--include=ca-certificates,netbase,tzdata,python3-venv,python-is-python3"
    subprocess.run(
        ["unshare", "--mount", "mmdebstrap", "--variant=minbase", packages, "bookworm", unfinished],
        check=True,
    )
    # This machine may reach its package index through a proxy with its own certificate.
    shutil.copy(ssl.get_default_verify_paths().cafile, f"{unfinished}{_CERTIFICATES}")
    unfinished.rename(root)


def build(folder, name, steps):
    container = Container(folder / name)
    downloads = {name: v for name, v in os.environ.items() if _FOR_DOWNLOADS.fullmatch(name)}
    downloads |= dict.fromkeys(["PIP_CERT", "MAMBA_SSL_VERIFY"], _CERTIFICATES)
    for instruction, text in steps:
        print(f"==> {name}: {instruction} {text}", flush=True)
        container.configure(instruction, text)
        if instruction == "FROM":
            shutil.rmtree(container.root, ignore_errors=True)
            subprocess.run(["cp", "-a", folder / "base", container.root], check=True)
            for program in BASES[text.split()[0]]:
                shutil.copy(shutil.which(program), container.inside("/usr/local/bin"))
        elif instruction == "WORKDIR":
            container.inside(text).mkdir(parents=True, exist_ok=True)
        elif instruction == "COPY":
            copy(container, *text.split())
        elif instruction == "RUN":
            subprocess.run(container.command(["sh", "-c", text], **downloads), check=True)
        else:
            assert instruction in {"ENV", "USER", "VOLUME", "EXPOSE", "HEALTHCHECK", "CMD"}


def copy(container, *words):
    *sources, target = (word for word in words if word != "--chown=0:0")  # Copies are root's.
    context, ignore = ROOT, shutil.ignore_patterns("__pycache__")
    if sources[0].startswith("--from="):
        context, ignore = container.root.with_name(sources.pop(0).removeprefix("--from=")), None
    for source in (context / source.lstrip("/") for source in sources):
        if source.is_dir():
            shutil.copytree(source, container.inside(target), symlinks=True, ignore=ignore)
        else:
            shutil.copy(source, container.inside(target))


def main(folder):
    folder.mkdir(mode=0o700, exist_ok=True)
    if not (folder / "base").exists():
        make_base(folder / "base")
    for name, steps in stages().items():
        build(folder, name, steps)


if __name__ == "__main__":
    if os.geteuid() != 0 or not all(map(shutil.which, ["mmdebstrap", "micromamba", "ip"])):
        sys.exit("This needs root, micromamba, and the Debian packages mmdebstrap and iproute2.")
    main(Path(sys.argv[1]).resolve())
