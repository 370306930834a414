"""`ls` just runs. Deleting one file needs a click. `rm -rf` needs CONFIRM typed."""

import subprocess
import tempfile
from pathlib import Path

from sayso_client import Gate, Refused

gate = Gate(on_pending=lambda request: print(f"  {request.risk} risk, waiting for you at {request.url}"))


@gate.guard(tool="Bash", ignore=["folder"])
def run_shell(command: str, folder: str) -> str:
    if gate.current.edited:
        print(f"  you changed it to: {command}")
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, env={})
    return done.stdout + done.stderr


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "data").mkdir()
    Path(folder, "data", "customers.csv").touch()
    Path(folder, "notes.txt").touch()

    for command in ["ls", "rm notes.txt", "rm -rf data"]:
        print(f"$ {command}")
        try:
            with gate.using(reason="Tidying the project folder."):
                print("  ran", *run_shell(command, folder).split())
        except Refused as refusal:
            print(f"  the model is told: {refusal.message}")

    print("Left in the folder:", *sorted(path.name for path in Path(folder).iterdir()))
