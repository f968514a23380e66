# Put POSTGRES_PASSWORD, and any setting from docs/settings.md, in a .env file beside this one.

x-driftboard: &driftboard
  build: .
  restart: unless-stopped
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://driftboard:${POSTGRES_PASSWORD:?write one in .env, of letters and digits}@postgres:5432/driftboard
    REDIS_URL: redis://redis:6379/0
    DRIFTBOARD_PUBLIC_URL: ${DRIFTBOARD_PUBLIC_URL:-http://localhost:8000}
  # The keys are made here on the first start, and so are the same in every container.
  volumes:
    - data:/data

services:
  web:
    <<: *driftboard
    command: [driftboard, serve, --bind, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz', timeout=8)"]
      interval: 15s
      timeout: 10s
      start_period: 2m
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  worker:
    <<: *driftboard
    command: [driftboard, worker]
    # A worker sweeps when beat tells it to, so a recent sweep vouches for both.
    healthcheck: &swept
      test: [CMD, driftboard, worker, --check]
      interval: 1m
      timeout: 20s
      start_period: 1m
    # The web service is healthy once it has migrated.
    depends_on: &migrated
      web: { condition: service_healthy }

  beat:
    <<: *driftboard
    command: [driftboard, beat]
    healthcheck: *swept
    depends_on: *migrated

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: driftboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, driftboard]
      interval: 5s

  # Redis only wakes the workers. It holds nothing that needs keeping.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
