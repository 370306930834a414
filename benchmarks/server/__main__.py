import argparse
import os
import platform
import sys

import uvloop

from benchmarks.server import calls, growth, waking

DATABASES = ("sqlite", "postgresql")
PARTS = {
    "calls": calls.compare_with_baseline,
    "waking": waking.compare_with_baseline,
    "crowd": waking.compare_alone_with_crowd,
    "growth": growth.compare_small_with_large,
    "search": growth.time_searches,
}

parser = argparse.ArgumentParser(
    prog="scripts/benchmark", description="Measures a running Sayso on loopback."
)
parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
parser.add_argument("--only", choices=PARTS, action="append", help="default: every part")
options = parser.parse_args()

print(platform.python_implementation(), platform.python_version(), "at", os.path.realpath(sys.executable))
for database in options.database or DATABASES:
    print(f"\n{database}")
    for part in options.only or PARTS:
        uvloop.run(PARTS[part](database))
