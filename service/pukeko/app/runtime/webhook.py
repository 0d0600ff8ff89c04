"""Sending stored events to the operator's webhook, signed as Standard Webhooks describes."""

import asyncio
import logging
from datetime import timedelta

import httpx
from pydantic_core import to_json
from standardwebhooks.webhooks import Webhook

from pukeko.store.events import Event, Events
from pukeko.store.tables import now

POLL_SECONDS = 0.5
TIMEOUT_SECONDS = 15
FIRST_PAUSE, MAX_PAUSE, PATIENCE = timedelta(seconds=1), timedelta(hours=1), timedelta(days=3)

logger = logging.getLogger(__name__)


class WebhookSender:
    def __init__(self, events: Events, url: str, secret: str) -> None:
        self._events = events
        self._url = url
        self._signer = Webhook(secret)
        self._client = httpx.AsyncClient(timeout=None)

    async def send_due(self) -> None:
        """Send one after the other, so that they arrive in order unless one fails."""
        lease = timedelta(seconds=TIMEOUT_SECONDS + 5)
        while event := await asyncio.to_thread(self._events.claim, lease):
            await asyncio.to_thread(self._settle, event, await self._failure_of(event))

    async def close(self) -> None:
        await self._client.aclose()

    async def _failure_of(self, event: Event) -> str | None:
        """Send it, and return what went wrong. That never quotes the URL, which may be secret."""
        body = to_json({"type": event.type, "timestamp": event.created_at, "data": event.data})
        sent_at = now()
        headers = {
            "content-type": "application/json",
            "webhook-id": event.id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": self._signer.sign(event.id, sent_at, body.decode()),
        }
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                self._client.stream("POST", self._url, content=body, headers=headers) as response,
            ):
                return None if response.is_success else f"status {response.status_code}"
        except (httpx.HTTPError, TimeoutError) as error:
            return type(error).__name__

    def _settle(self, event: Event, failure: str | None) -> None:
        about = {"event": event.id, "type": event.type, "failure": failure}
        if failure and now() - event.created_at < PATIENCE:
            logger.warning("The webhook failed, and will be tried again.", extra=about)
            self._events.postpone(event, min(FIRST_PAUSE * 2 ** min(event.attempts, 20), MAX_PAUSE))
            return
        if failure:
            logger.error(
                "The webhook has failed for three days, so an event is dropped.", extra=about
            )
        self._events.forget(event)
