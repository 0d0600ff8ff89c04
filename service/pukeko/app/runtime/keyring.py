"""The keys and the projects' names, held so that letting a caller in needs no database call."""

import asyncio
import time
from datetime import UTC, datetime

from pukeko.store import Store
from pukeko.store.keys import Key, hash_secret
from pukeko.store.tables import DEFAULT_PROJECT


class Keyring:
    def __init__(self, store: Store) -> None:
        self.in_use = False
        self.projects = {DEFAULT_PROJECT}
        self._store = store
        self._by_hash: dict[str, Key] = {}
        self._last_used: dict[str, float] = {}
        self._refreshing = asyncio.Lock()

    def use(self, secret: bytes) -> Key | None:
        """Return the key, unless it is unknown or revoked. It may have expired."""
        if key := self._by_hash.get(hash_secret(secret)):
            self._last_used[key.id] = time.time()
        return key

    async def refresh(self) -> None:
        async with self._refreshing:
            keys = await asyncio.to_thread(self._store.keys.all)
            self.projects = await asyncio.to_thread(self._store.projects.names)
            # Revoking the last key must lock the door, and not open it.
            self.in_use = bool(keys)
            self._by_hash = {key.secret_hash: key for key in keys if key.revoked_at is None}

    async def note_use(self) -> None:
        if used := dict(self._last_used):
            moments = {id: datetime.fromtimestamp(at, UTC) for id, at in used.items()}
            await asyncio.to_thread(self._store.keys.note_use, moments)
            self._last_used = dict(self._last_used.items() - used.items())
