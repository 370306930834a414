"""Two web processes, a worker, PostgreSQL and Redis."""

import json
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import psycopg

from tests.support.server import Server
from tests.support.services import PostgreSQL, Redis
from tests.support.worker import Worker


@dataclass
class Cluster:
    webs: list
    worker: Worker
    postgresql: PostgreSQL
    redis: Redis

    @property
    def parts(self):
        """Each has kill() and start()."""
        webs = {f"web {number}": web for number, web in enumerate(self.webs, 1)}
        return webs | {"worker": self.worker, "PostgreSQL": self.postgresql, "Redis": self.redis}

    def query(self, sql):
        with psycopg.connect(self.postgresql.url) as connection:
            return connection.execute(sql).fetchall()

    def read_requests(self):
        """Straight from the tables, because reading through the API would record expiries."""
        histories = defaultdict(list)
        for request, type in self.query("SELECT request, type FROM audit_entry ORDER BY seq"):
            histories[request].append(type.removeprefix("request."))
        rows = self.query("SELECT id::text, run, status, arguments, outcome FROM approvals_approvalrequest")
        return [
            Stored(id, run, status, json.loads(arguments), outcome is not None, histories[id])
            for id, run, status, arguments, outcome in rows
        ]


@dataclass
class Stored:
    id: str
    run: str
    status: str
    arguments: dict
    has_outcome: bool
    history: list


@contextmanager
def start_cluster(folder):
    with ExitStack() as stack:
        postgresql, redis = stack.enter_context(PostgreSQL()), stack.enter_context(Redis())
        env = {"DATABASE_URL": postgresql.url, "REDIS_URL": redis.url}
        # Started on an empty database with no step before, so they also race to migrate and make the keys.
        webs = [Server(folder, env=env) for _ in range(2)]
        worker = stack.enter_context(Worker(webs[0]))
        yield Cluster([stack.enter_context(web) for web in webs], worker, postgresql, redis)
