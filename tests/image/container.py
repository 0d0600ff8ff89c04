"""As much of a container engine as our Dockerfile needs: its steps, and a way into a root."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from tests.serving import ROOT

PATH = "/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"


def stages():
    """The Dockerfile's stages by name, each a list of (instruction, its text)."""
    text = re.sub(r"(?m)^\s*#.*\n", "", (ROOT / "Dockerfile").read_text()).replace("\\\n", "")
    found = {}
    for line in filter(None, text.splitlines()):
        instruction, rest = line.split(maxsplit=1)
        if instruction == "FROM":
            steps = found[rest.partition(" AS ")[2] or "final"] = []
        steps.append((instruction, rest))
    return found


@dataclass
class Container:
    root: Path
    user: str = "0"
    folder: str = "/"
    variables: dict = field(default_factory=lambda: {"PATH": PATH, "LANG": "C.UTF-8"})

    def configure(self, instruction, text):
        if instruction == "USER":
            self.user = text
        elif instruction == "WORKDIR":
            self.folder = text
        elif instruction == "ENV":
            for name, value in (word.split("=", 1) for word in shlex.split(text)):
                self.variables[name] = re.sub(r"\$(\w+)", lambda m: self.variables[m[1]], value)

    def inside(self, path):
        return self.root / Path(self.folder, path).relative_to("/")

    def command(self, arguments, *, volumes=None, read_only=False, **variables):
        """The command that runs `arguments` inside. Its mounts and processes end with it."""
        accounts = [line.split(":") for line in self.inside("/etc/passwd").read_text().splitlines()]
        known = {account[2]: (account[3], account[5]) for account in accounts}
        group, home = known.get(self.user, ("0", "/"))  # As Docker does.
        variables = {"HOME": home} | self.variables | variables
        steps = [
            ["mount", "--bind", self.root, self.root],
            ["mount", "-t", "proc", "proc", self.inside("/proc")],
            ["mount", "-t", "tmpfs", "tmpfs", self.inside("/dev/shm")],
            *(["mount", "--bind", v, self.inside(at)] for at, v in (volumes or {}).items()),
            *([["mount", "-o", "remount,bind,ro", self.root]] if read_only else []),
            [
                *("chroot", f"--userspec={self.user}:{group}", f"--groups={group}", self.root),
                *("env", "-i", "-C", self.folder, *map("=".join, variables.items()), *arguments),
            ],
        ]
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        return ["unshare", "--mount", "--pid", "--kill-child", "sh", "-c", script]
