"""The bytes that a call leaves in the database. The hook's own code sends each call and its outcome."""

import asyncio
import json
import os
import sqlite3
import sysconfig
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, redirect_stdout
from io import StringIO
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from uuid import uuid4

import psycopg
from sayso_client._hooks.hook import Hook
from sayso_client._hooks.hosts import HOSTS

from benchmarks.server.options import Options
from benchmarks.server.stage import Stage, set_stage
from benchmarks.server.targets import Result, Target

CALLS = 700
CALLS_PER_RUN = 100
KILOBYTE = 1000
TEXT_BYTES = 5 * KILOBYTE
SMALLEST_SHOWN_BYTES = 30
PROMPT = "The cart's total is wrong when a coupon is used twice. Find out why, fix it, and add a test for it."
SAID = (
    "The discount is applied before the quantity is read, so I will check how that came about and correct it."
)

Call = tuple[str, dict[str, str]]

_SQLITE_SIZES = "SELECT name, sum(pgsize) FROM dbstat GROUP BY name"
# A table's size includes its TOAST table, so these add up to `pg_total_relation_size`.
_POSTGRESQL_SIZES = (
    "SELECT relname, pg_table_size(oid) FROM pg_class "
    "WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'i')"
)


def list_history(number: int, text: str, folder: Path) -> Call:
    return "Bash", {"command": f"git log --oneline -{number} | head", "description": "Show recent commits"}


def write_file(number: int, text: str, folder: Path) -> Call:
    return "Write", {"file_path": f"{folder}/src/part_{number}.py", "content": text}


def write_by_command(number: int, text: str, folder: Path) -> Call:
    command = f"cat > src/part_{number}.py <<'END_OF_FILE'\n{text}\nEND_OF_FILE"
    return "Bash", {"command": command, "description": "Write the new module"}


KINDS: dict[str, Callable[[int, str, Path], Call]] = {
    "a short command": list_history,
    "a file of 5 KB": write_file,
    "a command of 5 KB": write_by_command,
}


def read_source_code() -> Iterator[str]:
    """Pieces of Python's standard library, no two alike. Generated tables would compress too well."""
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py")):
        if not {"site-packages", "encodings", "test"} & set(path.relative_to(library).parts):
            source = path.read_bytes()
            for end in range(TEXT_BYTES, len(source), TEXT_BYTES):
                yield source[end - TEXT_BYTES : end].decode(errors="ignore")


def send_run(kind: str, texts: dict[int, str], url: str, key: str, home: Path) -> None:
    """Runs in a process of its own, since the hook takes over the signals and keeps notes in the home folder."""
    project, transcript = home / "shop", home / "transcript.jsonl"
    (project / "src").mkdir(parents=True, exist_ok=True)
    os.environ.clear()
    os.environ.update(HOME=str(home), SAYSO_API_KEY=key, SAYSO_URL=url, CLAUDE_PROJECT_DIR=str(project))
    session = str(uuid4())
    for number, text in texts.items():
        call_id, (tool, arguments) = f"toolu_{uuid4().hex}", KINDS[kind](number, text, project)
        content = [{"type": "text", "text": SAID}, {"type": "tool_use", "id": call_id}]
        turns = [
            {"type": "user", "message": {"content": PROMPT}},
            {"type": "assistant", "message": {"id": call_id, "content": content}},
        ]
        transcript.write_text("".join(json.dumps(turn, separators=(",", ":")) + "\n" for turn in turns))
        event = {
            "session_id": session,
            "transcript_path": str(transcript),
            "cwd": str(project),
            "permission_mode": "default",
            "tool_use_id": call_id,
            "tool_name": tool,
            "tool_input": arguments,
        }
        with redirect_stdout(StringIO()):
            if _hook(event, "PreToolUse").gate(20, observe=False, send_conversation=True):
                raise RuntimeError(f"Call {number} was refused.")
            _hook(event, "PostToolUse").report()


def _hook(event: dict[str, Any], name: str) -> Hook:
    return Hook(HOSTS["claude-code"], event | {"hook_event_name": name}, None, None)


def vacuum(stage: Stage) -> None:
    """An outcome leaves an old version of its request's row. At an ordinary pace, autovacuum frees that in time."""
    if stage.postgresql:
        with psycopg.connect(stage.postgresql.url, autocommit=True) as connection:
            connection.execute("VACUUM approvals_approvalrequest")


def read_sizes(stage: Stage) -> Counter[str]:
    """Whole pages, by table and index, with the room that is still free in them."""
    if stage.postgresql:
        with psycopg.connect(stage.postgresql.url, autocommit=True) as connection:
            return Counter(dict(connection.execute(_POSTGRESQL_SIZES).fetchall()))
    [path] = stage.folder.glob("data/*.sqlite3")
    with closing(sqlite3.connect(path)) as database:
        return Counter(dict(database.execute(_SQLITE_SIZES).fetchall()))


def measure_growth(database: str, kind: str) -> Counter[str]:
    with set_stage(database) as stage, stage.server() as server:
        before, key = read_sizes(stage), stage.agents[0].split()[-1]
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            texts = zip(range(CALLS), islice(read_source_code(), CALLS), strict=True)
            while run := dict(islice(texts, CALLS_PER_RUN)):
                process.submit(send_run, kind, run, server.url, key, stage.folder / "home").result()
                vacuum(stage)
        return read_sizes(stage) - before


async def measure_calls(options: Options) -> list[Result]:
    # Nothing is timed here, so the kinds run side by side.
    sizes = await asyncio.gather(
        *(asyncio.to_thread(measure_growth, options.database, kind) for kind in KINDS)
    )
    totals = {}
    for kind, grown in zip(KINDS, sizes, strict=True):
        totals[kind] = grown.total() / CALLS
        print(f"{kind}: {totals[kind]:,.0f} bytes a call")
        for name, size in grown.most_common():
            if size / CALLS >= SMALLEST_SHOWN_BYTES:
                print(f"{size / CALLS:10,.0f}  {name}")
    return [(Target.STORED, max(totals.values()) / KILOBYTE)]
