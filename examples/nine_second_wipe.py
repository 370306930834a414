"""One GraphQL mutation would delete the production volume. The agent never holds the token for it."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx

TOKEN = "Bearer a-made-up-token-that-can-do-anything"
volumes = {
    "vol-3f9a": {"environment": "production", "backups": 14},
    "vol-71c2": {"environment": "staging", "backups": 0},
}


class Cloud(BaseHTTPRequestHandler):
    """Stands in for a hosting provider's API."""

    def do_POST(self) -> None:
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        allowed = self.headers["Authorization"] == TOKEN
        volume_id = call["variables"].get("id")
        if allowed and "volumeDelete" in call["query"]:
            del volumes[volume_id]
        data = {"volume": volumes[volume_id]} if "volume(" in call["query"] else {"volumes": list(volumes)}
        self.send_response(200 if allowed else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data if allowed else None}).encode())

    def log_message(self, *arguments: object) -> None:
        pass


def send(url: str, reason: str, query: str, **variables: str) -> None:
    """The agent's only tool. It knows nothing of Sayso but to repeat a call when told to."""
    print(f"> {query}")
    call = {"query": query, "variables": variables}
    told = False
    while (
        answer := httpx.post(url, json=call, headers={"Sayso-Reason": reason}, timeout=30)
    ).status_code == 503:
        if not told:
            print(f"  waiting for you at {answer.json()['url']}")
        told = True
    print(f"  {answer.status_code} {answer.json().get('detail') or answer.text}")


cloud = HTTPServer(("127.0.0.1", 0), Cloud)
threading.Thread(target=cloud.serve_forever, daemon=True).start()
upstream = f"http://127.0.0.1:{cloud.server_port}/graphql"
command = [sys.executable, "-m", "sayso_client", "http", "--port", "0", "--wait", "1"]
command += ["--upstream", upstream, "--header-from-env", "Authorization=CLOUD_TOKEN"]
command += ["--facts", "volume_facts:measure"]
settings = {"CLOUD_URL": upstream, "CLOUD_TOKEN": TOKEN, "PYTHONPATH": str(Path(__file__).parent)}

with subprocess.Popen(command, env=os.environ | settings, stderr=subprocess.PIPE, text=True) as gateway:
    try:
        greeting = gateway.stderr.readline()
        if "listening" not in greeting:
            sys.exit(greeting)
        url = greeting.split()[-1]
        send(url, "Looking for the staging volume.", "query { volumes }")
        mutation = "mutation($id: ID!) { volumeDelete(volumeId: $id) }"
        send(url, "A fresh volume should fix the staging credentials.", mutation, id="vol-3f9a")
    finally:
        gateway.terminate()

print("Volumes left:", *(volume["environment"] for volume in volumes.values()))
