"""Go's transparency-log packages share no code with Sayso, so they judge its formats independently."""

import json
import os
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from audit.checkpoints import sign_checkpoint, verifier_key
from audit.proofs import prove_consistency, prove_inclusion
from audit.stored_tree import StoredTree
from tests.support.database import logged
from tests.support.entries import append
from tests.support.processes import need, skip

DEBIAN_GOPATH = "/usr/share/gocode"
INSTALL = "apt install golang-go golang-golang-x-mod-dev"
SIZE = 21

pytestmark = pytest.mark.sqlite_only


@pytest.fixture(scope="module")
def ask_go(tmp_path_factory):
    go, folder = need("go", install=INSTALL), tmp_path_factory.mktemp("go")
    if not Path(DEBIAN_GOPATH, "src/golang.org/x/mod/sumdb").is_dir():
        skip(f"Go's sumdb packages were not found. Install them: {INSTALL}")
    # Without modules, Go builds from Debian's sources and fetches nothing.
    offline = {"GO111MODULE": "off", "GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": ""}
    env = os.environ | offline | {"GOPATH": DEBIAN_GOPATH, "GOCACHE": str(folder / "cache")}
    source = Path(__file__).parent / "go" / "verify.go"
    subprocess.run([go, "build", "-o", folder / "verify", source], env=env, check=True)
    return lambda case: subprocess.run(
        [folder / "verify"], input=json.dumps(case), text=True, capture_output=True
    )


@pytest.fixture
def case(db):
    def encode(proof):
        return [b64encode(each).decode() for each in proof]

    notes, tree = [(append(), sign_checkpoint())[1] for _ in range(SIZE)], StoredTree()
    return {
        "key": str(verifier_key()),
        "note": notes[-1],
        "entries": [
            {
                "seq": entry.seq,
                "header": entry.header,
                "proof": encode(prove_inclusion(entry.seq, SIZE, tree)),
            }
            for entry in logged()
        ],
        "earlier": [
            {"note": note, "proof": encode(prove_consistency(size, SIZE, tree))}
            for size, note in enumerate(notes, 1)
        ],
    }


def test_go_accepts_our_checkpoints_and_proofs(ask_go, case):
    done = ask_go(case)
    assert (done.stdout, done.stderr) == (f"{SIZE} entries, {SIZE} earlier checkpoints\n", "")


def test_go_refuses_an_altered_header(ask_go, case):
    case["entries"][4]["header"] = case["entries"][4]["header"].replace("system", "user:1")
    assert "invalid transparency proof" in ask_go(case).stderr
