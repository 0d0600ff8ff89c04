"""Serving the application until told to stop."""

import gc
import logging
import socket
from importlib.util import find_spec

import uvicorn

from pukeko.api.application import behind_middleware, create_app
from pukeko.api.protocol import Protocol
from pukeko.app.runtime.service import Service
from pukeko.errors import InvalidInput, Unavailable
from pukeko.features.derived.embedder import load_embedder
from pukeko.jobs import fork_server
from pukeko.logs import configure_logging
from pukeko.settings import Settings, is_loopback
from pukeko.store import Store
from pukeko.store.keys import Grant
from pukeko.store.migrate import migrate

REQUEST_GRACE_SECONDS = 3

logger = logging.getLogger(__name__)


class Server(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        if settings.scheduler and not find_spec("distributed"):
            raise InvalidInput("bad_setting", "--scheduler needs pukeko's `dask` extra installed.")
        if settings.text_model:
            load_embedder(settings.text_model)  # A wrong name should stop the start, not a job.
        store = Store(settings.database, has_webhook=settings.webhook_url is not None)
        migrate(store.database)
        try:
            store.database.make_shrinkable()
        except Unavailable as outage:
            logger.warning("The database will not shrink until a later start. %s", outage)
        if settings.admin_key is not None:
            grant = Grant("admin", "PUKEKO_ADMIN_KEY")
            store.keys.add(settings.admin_key.get_secret_value(), grant, replaces=True)
        self.service = Service(settings, store)
        self.framework = create_app(self.service)
        config = uvicorn.Config(
            behind_middleware(self.framework, self.service),
            host=settings.host,
            port=settings.port,
            log_config=None,
            access_log=False,
            server_header=False,
            http=Protocol,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=REQUEST_GRACE_SECONDS,
        )
        super().__init__(config)

    @property
    def url(self) -> str:
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        settings = self.service.settings
        logger.info("pukeko is serving at %s. Its reference is at /docs.", self.url)
        if not (is_loopback(settings.host) or settings.open or self.service.keyring.in_use):
            logger.warning(
                "Beyond loopback every call needs a key, and there is none yet. "
                "Run `pukeko keys create`, set PUKEKO_ADMIN_KEY, or start with --open."
            )

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logger.info("Stopping.")
        self.service.begin_stopping()
        await super().shutdown(sockets)


def serve(settings: Settings) -> None:
    configure_logging(settings)
    fork_server.start_from_this_process()
    server = Server(settings)
    gc.freeze()  # No collection need hold predictions up to visit the routes.
    server.run()
