"""Run by scripts/make-fixtures. An argument names another folder to write to."""

import json
import os
import sys
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

from sayso.cli import main as sayso
from sayso.startup import prepare

KEPT = ("sayso.sqlite3", "audit.key", "secret.key", "checkpoint", "checkpoint.salt")


def write_fixtures(folder, data):
    prepare()
    from django.db import connection

    from audit import checkpoints
    from tests.releases.sample import fill_database

    expected = fill_database()
    expected |= {"key": str(checkpoints.verifier_key()), "checkpoint": checkpoints.sign_checkpoint()}
    folder.mkdir(exist_ok=True)
    for command in (["audit", "export", folder / "export.zip"], ["backup", folder / "backup.zip"]):
        sayso(list(map(str, command)), standalone_mode=False)
        command[-1].chmod(0o644)
    connection.cursor().execute("VACUUM")
    connection.close()
    with zipfile.ZipFile(folder / "data.zip", "w", zipfile.ZIP_DEFLATED) as zip:
        for name in KEPT:
            zip.write(data / name, name)
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


for name in [name for name in os.environ if name.startswith(("SAYSO_", "DATABASE_URL", "REDIS_URL"))]:
    del os.environ[name]
with tempfile.TemporaryDirectory() as scratch:
    os.environ |= {"SAYSO_DATA_DIR": scratch, "SAYSO_ALLOWED_HOSTS": "testserver"}
    os.environ["SAYSO_ALLOWED_PRIVATE_NETWORKS"] = "127.0.0.1"
    write_fixtures(
        Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name(version("sayso")), Path(scratch)
    )
