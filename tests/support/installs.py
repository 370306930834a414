"""Whole installs, as scripts/make-fixtures writes them."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import yaml

from tests.support.cast import Caller
from tests.support.server import Server

ROOT = Path(__file__).parents[2]


class Fixtures:
    def __init__(self, folder):
        self.folder = folder
        self.expected = json.loads((folder / "expected.json").read_text())
        self.requests = self.expected["requests"]

    def unpack(self, folder, **env):
        """A server, not yet started, on a copy of the data folder."""
        with zipfile.ZipFile(self.folder / "data.zip") as zip:
            zip.extractall(folder / "data")
        return Server(folder, env=env)

    def callers(self, server):
        agent, person = Caller(self.expected["agent_key"]), Caller(self.expected["person_token"])
        agent.url = person.url = server.url
        return agent, person


def redeem(agent, request):
    return agent.act(
        request, "redeem", tool=request["tool"], arguments=request["arguments"], attempt="a-new-attempt"
    )


def manage(server, *arguments):
    command = [sys.executable, ROOT / "manage.py", *arguments]
    done = subprocess.run(command, env=server.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def dump_rows(server):
    """Every row, by Django's own serialiser, which shares no code with Sayso's copying."""
    rows = yaml.load(manage(server, "dumpdata", "--all", "--format=yaml"), yaml.CSafeLoader)
    return {(row["model"], row["pk"]): row["fields"] for row in rows}
