"""Functions for `--facts`. They read what the test wrote to the file that READING names."""

import json
import os
from pathlib import Path

from sayso_client import Count

print("A module may print as it loads.")


def measure(tool, arguments):
    print("So may a function.", flush=True)
    rows = json.loads(Path(os.environ["READING"]).read_text())
    if isinstance(rows, str):
        raise ConnectionError(rows)
    return {"tool": tool, "rows": Count(rows)}


async def measure_async(tool, arguments):
    return measure(tool, arguments)
