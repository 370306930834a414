# Operations agent
# Reads go ahead everywhere. In staging, routine changes go ahead and are reported. In production every change needs
# a reason and a supervisor, and destroying data is denied. Requests wait through the night.

version: 1

tiers:
  low: {handling: allow}
  medium: {handling: review, role: reviewer, timeout: 12h, escalate_after: 1h}
  high: {handling: review, role: supervisor, confirm: true, timeout: 12h, escalate_after: 30m}
  forbidden: {handling: deny}

# Give each agent only its own environments: `sayso agent add ops-bot --environment staging`. Any name with the word
# prod, production, prd or live is production. If yours are named otherwise, list them all: `production: [main, eu-*]`.

repeat_cooldown: 1h

rules:
  - name: production-data-is-not-destroyed
    match:
      production: true
      finding: [recursive-delete, sql-drop, sql-no-where, data-loss, device-write]
    handling: deny
    message: Agents do not destroy data in production. Say what should go and why, and a person will do it.
    examples:
      - {tool: sql, arguments: {query: "DROP TABLE orders"}, handling: deny}
      - {tool: Bash, arguments: {command: "rm -rf /srv/uploads"}, handling: deny}
      - {tool: sql, arguments: {query: "SELECT count(*) FROM orders"}, handling: allow}

  - name: production-changes-need-a-reason
    match: {production: true, risk: high}
    require_reason: true
    examples:
      - {tool: restart_service, arguments: {name: api}, handling: deny}
      - {tool: restart_service, arguments: {name: api}, reason: It has stopped answering., handling: review}

  - name: credentials-need-a-supervisor
    match: {finding: credential-*}
    risk: high
    examples:
      - {tool: Read, arguments: {file_path: /srv/app/.env}, environment: staging, handling: review, risk: high}

  # The environment is where the agent says it works. Its tools may reach further than that.
  - name: staging-must-not-reach-production
    match: {environment: &staging [staging, staging-*], risk: [medium, high]}
    when: >-
      arguments.exists(key, type(arguments[key]) in [string, list] &&
        '%s'.format([arguments[key]]).matches('(?i)(^|[^a-z])(prod|production|prd|live)([^a-z]|$)'))
    risk: high
    message: This call is sent as staging but mentions production.
    examples:
      - {tool: Bash, arguments: {command: "kubectl --context prod rollout restart deploy/api"}, handling: review}
      - {tool: restart_service, arguments: {name: api, cluster: prod-eu}, handling: review, risk: high}

  - name: staging-restarts-are-reported
    match:
      environment: *staging
      risk: medium
      command:
        - restart_service
        - scale_service
        - systemctl restart *
        - systemctl reload *
        - docker restart *
        - docker compose restart*
        - kubectl rollout restart *
        - kubectl scale *
        - kubectl -n staging rollout restart *
        - kubectl -n staging scale *
    handling: notify
    examples:
      - {tool: restart_service, arguments: {name: api}, handling: notify}
      - {tool: restart_service, arguments: {name: api}, environment: sandbox, handling: review}

  - name: unknown-functions-are-reviewed
    match: {finding: [sql-function, sql-file]}
    handling: review
    examples:
      - {tool: sql, arguments: {query: "INSERT INTO log SELECT rebuild()"}, environment: staging, handling: review}

  - name: staging-rows-are-reported
    match: {environment: *staging, risk: medium, operation: write, finding: sql-write}
    handling: notify
    examples:
      - {tool: sql, arguments: {query: "UPDATE jobs SET state = 'queued' WHERE id = 7"}, handling: notify}
      - {tool: sql, arguments: {query: "UPDATE jobs SET state = 'queued'"}, handling: review}
