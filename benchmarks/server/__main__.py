import argparse
import os
import platform
import sys

import uvloop

from benchmarks.server import calls, growth, waking
from benchmarks.server.stage import set_stage

DATABASES = ("sqlite", "postgresql")
PARTS = ("calls", "waking", "processes", "crowd", "growth")


async def measure(database: str, parts: list[str]) -> None:
    if {"calls", "waking", "processes"} & set(parts):
        with set_stage(database) as stage:
            if {"calls", "waking"} & set(parts):
                baseline_milliseconds = await calls.compare_with_baseline(stage)
            if "waking" in parts:
                await waking.compare_with_baseline(stage, baseline_milliseconds)
            if "processes" in parts and stage.postgresql:
                await calls.compare_one_process_with_two(stage)
    for part, run in (
        ("crowd", waking.compare_alone_with_crowd),
        ("growth", growth.compare_small_with_large),
    ):
        if part in parts:
            with set_stage(database) as stage:
                await run(stage)


parser = argparse.ArgumentParser(
    prog="scripts/benchmark", description="Measures a running Sayso on loopback."
)
parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
parser.add_argument("--only", choices=PARTS, action="append", help="default: every part")
options = parser.parse_args()

print(platform.python_implementation(), platform.python_version(), "at", os.path.realpath(sys.executable))
for database in options.database or DATABASES:
    print(f"\n{database}")
    uvloop.run(measure(database, options.only or list(PARTS)))
