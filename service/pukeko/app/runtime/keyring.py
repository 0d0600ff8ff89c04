"""The keys, held in memory so that checking one needs no call to the database."""

import asyncio

from pukeko.store.keys import Keys, Scope, hash_secret


class Keyring:
    def __init__(self, keys: Keys) -> None:
        self.in_use = False
        self._keys = keys
        self._scopes: dict[str, Scope] = {}
        self._refreshing = asyncio.Lock()

    def scope_of(self, secret: bytes) -> Scope | None:
        return self._scopes.get(hash_secret(secret))

    async def refresh(self) -> None:
        async with self._refreshing:
            keys = await asyncio.to_thread(self._keys.all)
            # Revoking the last key must lock the door, and not open it.
            self.in_use = bool(keys)
            self._scopes = {key.secret_hash: key.scope for key in keys if key.revoked_at is None}
