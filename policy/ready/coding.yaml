# Coding agent
# Edits inside the workspace, tests, builds, local git and installing what the project declares go ahead, and so
# do deletions that can be undone. Pushing, adding packages, credentials and anything outside the workspace wait.

version: 1

# `ask` is the coding agent's own prompt, on an enrolled machine. Elsewhere it is a review by the agent's owner.
tiers:
  low: {handling: allow}
  medium: {handling: ask, timeout: 15m, escalate_after: 10m}
  high: {handling: review, role: supervisor, confirm: true, timeout: 30m}
  forbidden: {handling: deny}

# {workspace} is the folder that the agent's hook reports. Tests and builds run code that the agent wrote, so this
# policy catches mistakes; to contain an agent that means harm, run it in a sandbox too.
rules:
  # A step takes the first rule that matches it, so the exceptions come first.
  - name: names-of-secrets
    match: {risk: medium, finding: secret-names}
    handling: allow
    examples:
      - {tool: Bash, arguments: {command: "grep -c STRIPE_KEY .env"}, handling: allow}
      - {tool: Bash, arguments: {command: "grep STRIPE_KEY .env"}, handling: ask}

  - name: credentials-and-other-folders-wait
    match: {finding: [credential-*, outside-workspace, hard-link, dynamic-*, unknown-option, agent-instructions]}
    handling: ask
    examples:
      - {tool: Write, arguments: {file_path: .env}, facts: &shop {cwd: /home/dev/shop}, handling: ask}
      - {tool: Bash, arguments: {command: "cd ../billing && make"}, facts: *shop, handling: ask}

  - name: scratch-files-and-notes
    match: {finding: [scratch-file, host-notes], production: false}
    handling: allow
    examples:
      - {tool: Bash, arguments: {command: "git log > /tmp/log.txt; rm -r /tmp/shop-try"}, facts: *shop, handling: allow}
      - {tool: Write, arguments: {file_path: /home/dev/.claude/plans/cart.md}, facts: *shop, handling: allow}
      - {tool: Bash, arguments: {command: "rm -r /tmp/*"}, facts: *shop, handling: review}
      - {tool: Bash, arguments: {command: "rm -r /tmp/shop-try"}, environment: production, handling: review}

  - name: what-runs-by-itself-waits
    match:
      finding: [file-write, undoable]
      target: [
        "*/.git/*", "*/.gitmodules", "*/.githooks*", "*/.husky*", "*/.pre-commit-config.yaml", "*/lefthook.y*ml",
        "*/.github", "*/.github/workflows*", "*/.github/actions*", "*/.gitlab-ci.yml", "*/.circleci*",
        "*/.mcp.json", "*/.vscode*", "*/.devcontainer*", "*/CODEOWNERS",
        "*/*venv/bin*", "*/*venv/Scripts*", "*/site-packages/*.pth", "*/node_modules/.bin*",
        "*/.*[*?[]*",  # a wildcard that could match any of these
      ]
    handling: ask
    message: This file can make commands run later without anyone being asked, or decides who reviews changes.
    examples:
      - {tool: Write, arguments: {file_path: .git/hooks/pre-commit}, facts: *shop, handling: review}
      - {tool: Write, arguments: {file_path: .mcp.json}, facts: *shop, handling: ask}
      - {tool: Write, arguments: {file_path: .claude/settings.json}, facts: *shop, handling: deny}

  - name: databases-are-not-edits
    match: {operation: write, target: ["*.db", "*.sqlite", "*.sqlite3", "*.duckdb", "*.rdb", "*.mdb"]}
    handling: ask
    examples:
      - {tool: Bash, arguments: {command: "echo x > data.db"}, facts: *shop, handling: ask}

  - name: edits-in-the-workspace
    match: {operation: write, risk: medium, finding: file-write, target: ["{workspace}", "{workspace}/*"]}
    handling: allow
    examples:
      - {tool: Edit, arguments: {file_path: /home/dev/shop/src/cart.py}, facts: *shop, handling: allow}
      - {tool: Edit, arguments: {file_path: ../billing/tax.py}, facts: *shop, handling: ask}
      - {tool: Bash, arguments: {command: "mkdir -p docs && echo hi > docs/a.md"}, facts: *shop, handling: allow}

  - name: caches-can-be-made-again
    match:
      operation: delete
      production: false
      command: [rm *, find * -delete]
      target: [
        "{workspace}*/__pycache__", "{workspace}*/.pytest_cache", "{workspace}*/.mypy_cache", "{workspace}*/.ruff_cache",
        "{workspace}*/.venv", "{workspace}*/.tox", "{workspace}*/node_modules", "{workspace}*/node_modules/.[cv]*",
        "{workspace}*/.next", "{workspace}*/.turbo", "{workspace}/*.pyc",
      ]
    handling: allow
    examples:
      - {tool: Bash, arguments: {command: "rm -rf .venv web/node_modules"}, facts: *shop, handling: allow}
      - {tool: Bash, arguments: {command: "rm -rf node_modules data"}, facts: *shop, handling: review}

  # The hook saves a copy first. Without one, as in these examples, a deletion waits.
  - name: what-can-be-undone
    match: {finding: undoable, production: false}
    handling: allow
    examples:
      - {tool: Bash, arguments: {command: "rm -rf data"}, facts: *shop, handling: review}

  - name: tests-and-builds
    match: {risk: medium, finding: [project-checks, project-build, project-environment, declared-install, own-job]}
    handling: allow
    examples:
      - {tool: Bash, arguments: {command: "cd web && npm ci && npm test 2>&1 | tail"}, facts: *shop, handling: allow}
      - {tool: Bash, arguments: {command: "pytest -q && rm -rf data"}, facts: *shop, handling: review}
      - {tool: Bash, arguments: {command: "npm install left-pad"}, facts: *shop, handling: ask}

  - name: local-git
    match: {risk: medium, finding: local-git}
    handling: allow
    examples:
      - {tool: Bash, arguments: {command: "git add -A && git commit -m 'Fix /cart'"}, facts: *shop, handling: allow}
      - {tool: Bash, arguments: {command: "git add .env"}, facts: *shop, handling: ask}
      - {tool: Bash, arguments: {command: "git push"}, facts: *shop, handling: ask}

  - name: commits-through-mcp
    match:
      tool: ["mcp__*__git_add", "mcp__*__git_commit", "mcp__*__git_create_branch"]
      risk: medium
      target: ["{workspace}", "{workspace}/*"]
    handling: allow

  - name: stopping-its-own-jobs
    match: {tool: [KillShell, KillBash, TaskStop]}
    handling: allow
