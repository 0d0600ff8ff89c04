"""The database, which holds everything that lasts."""

from pukeko.store.aliases import Aliases
from pukeko.store.blobs import Blobs
from pukeko.store.database import Database
from pukeko.store.events import Events
from pukeko.store.keys import Keys
from pukeko.store.log import Log
from pukeko.store.queue import Queue
from pukeko.store.resources import Resources


class Store:
    def __init__(self, url: str, has_webhook: bool = False) -> None:
        self.database = Database(url)
        self.events = Events(self.database, has_webhook)
        self.resources = Resources(self.database)
        self.blobs = Blobs(self.database)
        self.queue = Queue(self.database, self.events)
        self.aliases = Aliases(self.database, self.events)
        self.log = Log(self.database)
        self.keys = Keys(self.database)
