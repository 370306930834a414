# Sayso in production: docker compose up --detach. docs/operations.md explains the rest.

x-sayso: &sayso
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  volumes:
    - data:/var/lib/sayso
    - secrets:/etc/sayso-secrets:ro
  # The values come from your shell or from .env. Add any other setting in docs/settings.md the same way.
  environment:
    DATABASE_URL_FILE: /etc/sayso-secrets/database-url
    REDIS_URL_FILE: /etc/sayso-secrets/redis-url
    SAYSO_METRICS_TOKEN_FILE: /etc/sayso-secrets/metrics-token
    SAYSO_BASE_URL: ${SAYSO_BASE_URL:-http://localhost:8000}
    SAYSO_EMAIL_FROM: ${SAYSO_EMAIL_FROM:-}
    SAYSO_EMAIL_URL: ${SAYSO_EMAIL_URL:-}
    SAYSO_LOG_LEVEL: ${SAYSO_LOG_LEVEL:-}
    # A proxy on the host reaches the container from an address in one of Docker's own ranges.
    SAYSO_TRUSTED_PROXIES: ${SAYSO_TRUSTED_PROXIES:-172.16.0.0/12,192.168.0.0/16}

x-running: &running
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-heartbeat: &heartbeat
  test: ["CMD-SHELL", "find /tmp/heartbeat -mmin -2 | grep -q ."]
  interval: 30s
  start_period: 1m

services:
  secrets:
    build: .
    command: [make-secrets, /etc/sayso-secrets]
    network_mode: none
    volumes:
      - data:/var/lib/sayso
      - secrets:/etc/sayso-secrets

  postgres:
    image: postgres:17
    # A failed statement would otherwise be logged with its values, which can be a call's arguments.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    restart: unless-stopped
    depends_on:
      secrets: {condition: service_completed_successfully}
    environment:
      POSTGRES_USER: sayso
      POSTGRES_PASSWORD_FILE: /etc/sayso-secrets/postgres-password
    volumes:
      - postgres:/var/lib/postgresql/data
      - secrets:/etc/sayso-secrets:ro
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--port", "5432", "--username", "sayso"]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:8
    restart: unless-stopped
    depends_on:
      secrets: {condition: service_completed_successfully}
    command: [redis-server, /etc/sayso-secrets/redis.conf]
    volumes:
      - secrets:/etc/sayso-secrets:ro
    healthcheck:
      test: ["CMD-SHELL", "REDISCLI_AUTH=$$(cat /etc/sayso-secrets/redis-password) redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s

  migrate:
    <<: *sayso
    command: [sayso, migrate]
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: [*sayso, *running]
    command: [sayso, serve, --host, 0.0.0.0, --port, "8000", --workers, "2"]
    # Loopback only: other machines come through a TLS proxy, such as deploy/Caddyfile.
    ports: ["127.0.0.1:${SAYSO_PORT:-8000}:8000"]
    ulimits:
      nofile: 65536  # Each waiting agent holds a connection.
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 1m

  worker:
    <<: [*sayso, *running]
    command: [sayso, worker, --no-beat, --heartbeat, /tmp/heartbeat]
    healthcheck: *heartbeat

  beat:
    <<: [*sayso, *running]
    command: [sayso, beat, --heartbeat, /tmp/heartbeat]
    healthcheck: *heartbeat

volumes:
  data:  # The audit key and the outside checkpoint, which the database's container cannot reach.
  postgres:
  secrets:
