# Coding agent
# Edits inside the workspace, tests, builds and commits go ahead. Pushing, installing, deleting, credentials and
# anything outside the workspace wait for a person.

version: 1

tiers:
  low: {handling: allow}
  medium: {handling: review, role: reviewer, timeout: 15m, escalate_after: 10m, redeem_within: 5m}
  high: {handling: review, role: supervisor, confirm: true, timeout: 30m, redeem_within: 5m}
  forbidden: {handling: deny}

# {workspace} is the folder that the agent's hook reports. To pin it, write the path in its place.
rules:
  - name: edits-in-the-workspace
    match: {operation: write, risk: medium, finding: file-write, target: "{workspace}/*"}
    handling: allow
