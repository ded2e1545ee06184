"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import asyncpg
import psutil

from engine.store import open_store
from tests.programs import free_port, need

KEPT_DATABASES = 4
"""Older ones are dropped. Hundreds would keep the disk busy, and take a minute to delete at the end."""


class Postgres:
    def __init__(self, durable=False):
        self._fsync = "on" if durable else "off"
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self._bin = Path(need("initdb", "install PostgreSQL's server", *debian)).parent
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._folder = Path(tempfile.mkdtemp(prefix="stellwerk-postgres-"))
        self._numbers = count()
        self._has_template = False
        self.port = free_port()

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c fsync={self._fsync} -c max_connections=200"
        self._run("pg_ctl", "start", "-w", "-l", self._folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    @contextmanager
    def frozen(self):
        """Stops this server's own processes for the block. They keep their connections, and answer nothing."""
        postmaster = psutil.Process(int((self._folder / "data/postmaster.pid").read_text().split()[0]))
        postmaster.suspend()
        children = postmaster.children()
        try:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.suspend()
            yield
        finally:
            for process in (*children, postmaster):
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    async def new_database(self, migrated=True):
        """Gives its URL."""
        if migrated and not self._has_template:
            await self._execute("CREATE DATABASE migrated")
            await (await open_store(self._folder, self.url("migrated"))).close()
            self._has_template = True
        name = f"test_{next(self._numbers) % KEPT_DATABASES}"
        await self._execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        await self._execute(f"CREATE DATABASE {name} TEMPLATE {'migrated' if migrated else 'template0'}")
        return self.url(name)

    async def _execute(self, statement):
        conn = await asyncpg.connect(self.url("postgres"))
        try:
            await conn.execute(statement)
        finally:
            await conn.close()

    def _run(self, program, *arguments):
        command = [self._bin / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
