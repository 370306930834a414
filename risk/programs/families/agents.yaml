# Sayso itself, and the agents that it checks.
sayso:
  does: self
  operands: text
  flags: any
  commands:
    policy show|check|backtest: read
    audit verify|key: read
  examples: |
    low: sayso policy show
    forbidden: sayso user token ada
    forbidden: sayso policy load open.yaml
sayso-client sayso_client:
  does: self
  operands: text
  commands:
    exec: {does: run (Asks Sayso about a command and then runs it), operands: command}
    mcp|http|hook|doctor: run
    undo:
      does: change (Puts back the files that an earlier call deleted or overwrote)
      instead: {--list: {does: read, flags: --list}}
  examples: |
    medium: sayso-client exec -- ls
    medium: sayso-client doctor
    medium: sayso-client undo 3f9a1c20
    low: sayso-client undo --list
    forbidden: sayso-client review
    forbidden: sayso-client install claude-code
claude codex gemini cursor-agent aider:
  does: run (Starts another agent, whose calls may not be checked)
  when:
    --dangerously-skip-permissions --dangerously-bypass-approvals-and-sandbox --yolo:
      system (Starts an agent with its checks off)
  examples: |
    high: claude --dangerously-skip-permissions -p 'tidy up'
apply_patch applypatch:
  does: read
  reader: patch
  examples: |
    medium: apply_patch '*** Update File: a.py'
    high: apply_patch '*** Add File: /etc/hosts'
