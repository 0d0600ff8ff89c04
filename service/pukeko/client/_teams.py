"""Projects."""

from typing import Unpack

from pukeko.client._encoding import route
from pukeko.client._options import Json, ProjectSettings
from pukeko.client._session import Session


class Projects:
    """`client.projects`. Each is the server's JSON. `Client(project=…)` works in one."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def create(self, name: str, **settings: Unpack[ProjectSettings]) -> Json:
        return self._session.call("POST", route("projects"), json={"name": name, **settings})

    def get(self, name: str) -> Json:
        """Its limits, with `stored_bytes` and `queued_jobs`."""
        return self._session.call("GET", route("projects", name))

    def update(self, name: str, **settings: Unpack[ProjectSettings]) -> Json:
        """What is left out stays, and None lifts a limit."""
        return self._session.call("PATCH", route("projects", name), json=settings)

    def delete(self, name: str, *, cascade: bool = False) -> None:
        """With `cascade`, all its work goes too, and its keys are revoked."""
        self._session.request("DELETE", route("projects", name), params={"cascade": cascade})

    def list(self) -> list[Json]:
        return self._session.items(route("projects"))
