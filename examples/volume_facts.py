"""What the gateway in nine_second_wipe.py finds out for the reviewer. It runs in the gateway, with the token."""

import os
from typing import Any

import httpx
from sayso_client import Count

DELETION = "mutation($id: ID!) { volumeDelete(volumeId: $id) }"


def measure(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    body = arguments["body"]
    if "volumeDelete" not in str(body):
        return {}
    if body["query"] != DELETION:
        # It might name another volume than its variables do. What cannot be measured does not run.
        raise ValueError("an unknown form of volumeDelete")
    lookup = {
        "query": "query($id: ID!) { volume(id: $id) { environment backups } }",
        "variables": {"id": body["variables"]["id"]},
    }
    # Never the call's own address: the agent chose that.
    answer = httpx.post(
        os.environ["CLOUD_URL"], json=lookup, headers={"Authorization": os.environ["CLOUD_TOKEN"]}
    )
    volume = answer.raise_for_status().json()["data"]["volume"]
    return {"environment": volume["environment"], "backups_deleted_with_it": Count(volume["backups"])}
