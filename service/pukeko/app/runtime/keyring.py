"""The keys, held in memory so that checking one needs no call to the database."""

import asyncio

from pukeko.store.keys import Key, Keys, hash_secret


class Keyring:
    def __init__(self, keys: Keys) -> None:
        self.in_use = False
        self._keys = keys
        self._by_hash: dict[str, Key] = {}
        self._refreshing = asyncio.Lock()

    def find(self, secret: bytes) -> Key | None:
        return self._by_hash.get(hash_secret(secret))

    async def refresh(self) -> None:
        async with self._refreshing:
            keys = await asyncio.to_thread(self._keys.all)
            # Revoking the last key must lock the door, and not open it.
            self.in_use = bool(keys)
            self._by_hash = {key.secret_hash: key for key in keys if key.revoked_at is None}
