"""Times `sayso audit export` and `sayso audit verify` on a growing SQLite log, and measures their memory.

    python benchmarks/export.py [ENTRIES ...]

One request is approved, run and reported on for real. Its five entries are then copied under new ids, in bulk.
A million entries need about 2 GB of scratch space.
"""

import os
import platform
import secrets
import subprocess
import sys
import tempfile
import time
import uuid
from dataclasses import replace
from pathlib import Path

SIZES = (100_000, 1_000_000)
REQUESTS_AT_ONCE = 4000
SAYSO = (sys.executable, "-m", "sayso", "audit")


def run_one_request() -> None:
    from accounts.actions.agents import add_agent
    from accounts.actions.people import add_person
    from accounts.models import Role
    from approvals.actions.decide import approve_request
    from approvals.actions.decision_records import DecisionInput
    from approvals.actions.redeem import redeem_request, report_outcome
    from approvals.actions.submit import Submission, submit_request
    from approvals.eligibility import Via
    from approvals.models import Channel

    agent, _ = add_agent("deploy-bot", actor=None)
    reviewer = add_person("reviewer", roles=[Role.REVIEWER], actor=None)
    call = {"tool": "Bash", "arguments": {"command": "rm reports/draft.txt"}}
    id = submit_request(Submission(**call, reason="It is out of date."), agent=agent).approval.pk
    approve_request(id, DecisionInput(reviewer, Via(Channel.BROWSER)), revision=1)
    redeem_request(id, agent=agent, **call, facts={}, attempt="the attempt")
    report_outcome(id, agent=agent, outcome={"status": "succeeded"})


def grow(size: int) -> None:
    from sayso.startup import prepare

    prepare()
    from audit.models import Entry, Head, Payload

    if not Entry.objects.exists():
        run_one_request()
    steps = Entry.objects.filter(seq__lt=20).exclude(request="").order_by("seq")[:5]
    steps = [(entry.decoded, Payload.objects.get(seq=entry.seq).text) for entry in steps]
    while (short := (size - Head.objects.get().size) // len(steps)) > 0:
        append_copies(steps, min(short, REQUESTS_AT_ONCE))


def append_copies(steps: list, count: int) -> None:
    from django.db import connection, transaction

    from audit import log
    from audit.entries import SALT_BYTES, TAGS, payload_hash
    from audit.merkle import leaf_hash

    with transaction.atomic(), connection.cursor() as cursor:
        head, entries, payloads = log.lock_head(), [], []
        tree, stamp = head.tree, connection.ops.adapt_datetimefield_value(head.time)
        for _ in range(count):
            tags = {**steps[0][0].tags, "request": str(uuid.uuid4())}
            columns = [tags.get(name, "") for name in TAGS]
            for step, payload in steps:
                seq, salt = tree.size, secrets.token_bytes(SALT_BYTES)
                place = {"seq": seq, "prev": head.leaf.hex(), "time": head.time}
                text = replace(step, **place, tags=tags, payload=payload_hash(salt, payload)).encode()
                head.leaf = leaf_hash(text.encode())
                entries.append(
                    (seq, text, b"".join(tree.append(head.leaf)), stamp, step.type, step.actor, *columns)
                )
                payloads.append((seq, salt, payload))
        names = ("seq", "header", "subtrees", "time", "type", "actor", *TAGS)
        marks = ", ".join(["%s"] * len(names))
        cursor.executemany(f"INSERT INTO audit_entry ({', '.join(names)}) VALUES ({marks})", entries)
        cursor.executemany("INSERT INTO audit_payload (seq, salt, text) VALUES (%s, %s, %s)", payloads)
        head.size, head.frontier = tree.size, b"".join(tree.hashes)
        head.seal = head.compute_seal()
        head.save()


def measure(size: int, name: str, *arguments: object) -> None:
    started = time.monotonic()
    process = subprocess.Popen([*SAYSO, name, *map(str, arguments)], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{name} failed.")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.monotonic() - started
    peak = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    print(f"{size:>9,} {name}: {cpu:6.1f} s CPU, {wall:6.1f} s wall, {peak:4.0f} MiB at most", flush=True)


def main(sizes: list[int]) -> None:
    print(f"Python {platform.python_version()} ({sys.executable}), {os.cpu_count()} cores", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("SAYSO_", "DATABASE_URL", "REDIS_URL"))]:
            del os.environ[name]
        os.environ["SAYSO_DATA_DIR"], export = folder, Path(folder, "export.zip")
        for size in sorted(sizes):
            # In a process of its own: a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, __file__, "--grow", str(size)], check=True)
            measure(size, "export", export)
            measure(size, "verify", export, "--key", subprocess.check_output([*SAYSO, "key"], text=True))
            print(f"{size:>9,} zip: {export.stat().st_size / 1024**2:.0f} MiB", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--grow"]:
        grow(int(sys.argv[2]))
    else:
        main([int(size) for size in sys.argv[1:]] or list(SIZES))
