# Set both passwords (letters and digits) in the environment or in .env, then: docker compose up --build
name: cldd

x-cldd: &cldd
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: &settings
    CLDD_DATABASE_URL: postgresql://cldd:${POSTGRES_PASSWORD:?choose a password for Postgres}@postgres:5432/cldd
    CLDD_BROKER_URL: redis://:${REDIS_PASSWORD:?choose a password for Redis}@redis:6379/0
    CLDD_METRICS_TOKEN: ${CLDD_METRICS_TOKEN:-}
    CLDD_WEBHOOK_URL: ${CLDD_WEBHOOK_URL:-}
    CLDD_WEBHOOK_SECRET: ${CLDD_WEBHOOK_SECRET:-}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-often: &often {interval: 10s, timeout: 10s, retries: 6, start_period: 20s}

services:
  migrate:
    <<: *cldd
    command: [db, upgrade]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *cldd
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["home:/var/lib/cldd"]
    environment:
      <<: *settings
      CLDD_PUBLIC_URL: ${CLDD_PUBLIC_URL:-}
      CLDD_OIDC_ISSUER: ${CLDD_OIDC_ISSUER:-}
      CLDD_OIDC_CLIENT_ID: ${CLDD_OIDC_CLIENT_ID:-}
      CLDD_OIDC_CLIENT_SECRET: ${CLDD_OIDC_CLIENT_SECRET:-}
      CLDD_OIDC_GROUPS: ${CLDD_OIDC_GROUPS:-}
      CLDD_OIDC_GROUPS_CLAIM: ${CLDD_OIDC_GROUPS_CLAIM:-}
      CLDD_OIDC_AUDIENCE: ${CLDD_OIDC_AUDIENCE:-}
      CLDD_OIDC_SCOPES: ${CLDD_OIDC_SCOPES:-}
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]

  worker:
    <<: *cldd
    command: [worker]
    stop_grace_period: 2m
    healthcheck:
      <<: *often
      test: [CMD, cldd, worker, --check]

  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: cldd
      POSTGRES_DB: cldd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for Postgres}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cldd]

  # Redis carries only wake-ups, so it keeps nothing on disk.
  redis:
    image: redis:7
    user: redis
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?choose a password for Redis}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?choose a password for Redis}
    healthcheck:
      <<: *often
      test: [CMD, redis-cli, -e, ping]

volumes:
  home:
  database:
