# The demo's policy. Change it on this page and the simulated agents feel it at once.

version: 1

tiers:
  low: {handling: allow}
  medium: {handling: review, role: reviewer, timeout: 15m, escalate_after: 10m}
  high: {handling: review, role: supervisor, confirm: true, timeout: 30m}
  forbidden: {handling: deny}

tools:
  render_clip:
    purchase: {item: "[arguments.film, arguments.scene]", cost: "double(arguments.seconds) * 0.10"}

budgets:
  - {agent: video-bot, limit: "4.00", per: run}

rules:
  - name: staging-task-reaches-production
    match: {environment: staging, risk: [medium, high]}
    when: "has(facts.environment) && facts.environment == 'production'"
    risk: high
    message: The agent is on a staging task, but the gateway found this resource in production.

  - name: tests-need-no-review
    match: {command: ["pytest", "pytest *"]}
    handling: allow

  - name: a-person-accepts-the-storyboard
    match: {tool: accept_storyboard}
    handling: review
    message: Once you approve, the first render of each scene in this run is paid for without asking again.

  # Buying the same scene again still needs a person, and so does passing the budget.
  - name: first-renders-follow-the-storyboard
    match: {tool: render_clip}
    when: >-
      approved_calls.exists(call, call.tool == 'accept_storyboard' && call.arguments.film == arguments.film &&
        call.arguments.scenes.exists(each, each.scene == arguments.scene))
    handling: allow

  - name: backfills-are-reported
    match: {agent: migration-bot, environment: staging, operation: write, risk: medium, finding: sql-write}
    handling: notify

  - name: large-transfers-need-two
    match: {tool: transfer_funds}
    when: "arguments.amount > 1000"
    risk: high
    role: reviewer
    team: finance
    approvals: 2
    independent: true
    decisions: [approve, reject]
    message: Check the payee against the vendor list.

  - name: outside-mail
    match: {tool: send_email}
    when: "!arguments.to.endsWith('@example.com')"
    risk: medium
    timeout: 2h
    escalate_after: 1h
