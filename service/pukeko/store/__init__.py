"""The database, which holds everything that lasts."""

from copy import copy

from pukeko.store.aliases import Aliases
from pukeko.store.audit import Audit
from pukeko.store.blobs import Blobs
from pukeko.store.database import Database
from pukeko.store.events import Events
from pukeko.store.keys import Keys
from pukeko.store.leases import Leases
from pukeko.store.log import Log
from pukeko.store.projects import Projects
from pukeko.store.queue import Queue
from pukeko.store.resources import Resources
from pukeko.store.tenancy import Tenant


class Store:
    def __init__(self, url: str, has_webhook: bool = False) -> None:
        self._has_webhook = has_webhook
        self._open(Database(url))

    def for_tenant(self, tenant: Tenant) -> "Store":
        """Return the store as one caller sees it: a single project's part, with it as the actor."""
        store = copy(self)
        store._open(self.database.for_tenant(tenant))
        return store

    def _open(self, database: Database) -> None:
        self.database = database
        self.events = Events(database, self._has_webhook)
        self.projects = Projects(database)
        self.resources = Resources(database)
        self.blobs = Blobs(database)
        self.queue = Queue(database, self.events)
        self.leases = Leases(database, self.queue)
        self.aliases = Aliases(database, self.events)
        self.log = Log(database)
        self.keys = Keys(database)
        self.audit = Audit(database)
