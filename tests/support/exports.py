"""Exports held in memory, so that a test can read or tamper with one before it is verified."""

import csv
import io
import json
import zipfile
from datetime import UTC

from audit.checkpoints import verifier_key
from compliance.exports.builder import ExportBuilder
from compliance.search import build_filter
from compliance.verification.offline import verify_export


class Zip:
    def __init__(self, content, path):
        self.path = path
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            self.files = {name: archive.read(name) for name in archive.namelist()}
        self.manifest = json.loads(self.files["manifest.json"])
        self.entries, self.related = (
            [json.loads(line) for line in self.files[name].splitlines()]
            for name in ("entries.jsonl", "related.jsonl")
        )

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.files["requests.csv"].decode("utf-8-sig"), newline="")))

    def find(self, type):
        """The first line of entries.jsonl with this type, and its number in the log."""
        return next((line, header(line)["seq"]) for line in self.entries if header(line)["type"] == type)

    def save(self, compression=zipfile.ZIP_DEFLATED, **files):
        changed = {
            "manifest.json": json.dumps(self.manifest),
            "entries.jsonl": "".join(json.dumps(line) + "\n" for line in self.entries),
            "related.jsonl": "".join(json.dumps(line) + "\n" for line in self.related),
        }
        with zipfile.ZipFile(self.path, "w", compression) as archive:
            for name, content in (self.files | changed | files).items():
                if content is not None:
                    archive.writestr(name, content)
        return self.path

    def verify(self, key=None, **options):
        return verify_export(self.save(), key or verifier_key(), **options)


def header(line):
    return json.loads(line["header"])


def make_export(folder, *, content=True, earlier=None, **terms):
    evidence = ExportBuilder(build_filter(terms, zone=UTC), content=content, actor=None, earlier=earlier)
    return Zip(b"".join(evidence), folder / "export.zip")
