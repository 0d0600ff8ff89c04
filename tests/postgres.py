"""A throwaway Postgres on loopback, and a PgBouncer to put before it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

# The server trusts anyone, but URLs have a password, as they do in earnest.
PASSWORD = "open-sesame"
USER = "nobody" if os.geteuid() == 0 else None  # Neither program will run as root.


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_postgres():
    """The folder of its programs. Debian keeps them off the path."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def execute(url, statement):
    """As another client of the database. Returns the first value, if there is one."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


def _new_folder():
    folder = Path(tempfile.mkdtemp(prefix="pukeko-postgres-"))
    if USER:
        shutil.chown(folder, USER)
    return folder


class Postgres:
    def __init__(self, programs):
        self.programs = programs
        self.port = free_port()
        self._folder = _new_folder()
        self._run("initdb", "--username=pukeko", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def new_database(self, encoding=None):
        name = f"test_{secrets.token_hex(6)}"
        server = f"postgresql://pukeko:{PASSWORD}@127.0.0.1:{self.port}"
        options = f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0" if encoding else ""
        execute(f"{server}/postgres", f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"

    def set_default(self, url, setting):
        """For the sessions that begin from now on."""
        server, _, name = url.rpartition("/")
        execute(f"{server}/postgres", f"ALTER DATABASE {name} SET {setting}")

    @contextmanager
    def frozen(self):
        """Its connections stay open, and nothing comes back."""
        main = psutil.Process(int((self._folder / "data/postmaster.pid").read_text().split()[0]))
        main.suspend()
        family = [main, *main.children()]
        try:
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            yield
        finally:
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def _run(self, program, *arguments):
        command = [self.programs / program, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, user=USER, cwd=self._folder, check=True, capture_output=True)


class PgBouncer:
    """In transaction mode. Clients take turns at two sessions for each database."""

    def __init__(self, program, postgres):
        self.port = free_port()
        self._behind = postgres.port
        self._folder = _new_folder()
        (self._folder / "users").write_text(f'"pukeko" "{PASSWORD}"')
        (self._folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n"
            "unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        self._process = subprocess.Popen(
            [program, "--quiet", "pgbouncer.ini"], user=USER, cwd=self._folder
        )

    def before(self, url):
        return url.replace(f":{self._behind}/", f":{self.port}/")

    def remove(self):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def listens(self):
        assert self._process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
