# Jurybox on one machine. Its variables go in deploy/.env: see docs/deployment.md.
name: jurybox

x-jurybox: &jurybox
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    JURYBOX_SECRET_KEY: ${JURYBOX_SECRET_KEY:?Set JURYBOX_SECRET_KEY in deploy/.env}
    JURYBOX_BASE_URL: ${JURYBOX_BASE_URL:-http://127.0.0.1:8000}
    JURYBOX_DATABASE_URL: postgres://jurybox:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}@postgres/jurybox
    JURYBOX_REDIS_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in deploy/.env}@redis/0
  volumes: [data:/data, /tmp]
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  stop_grace_period: 1m
  # The web server migrates the database.
  depends_on:
    web: {condition: service_healthy}

services:
  web:
    <<: *jurybox
    command: [serve, --host, 0.0.0.0, --workers, "${WEB_PROCESSES:-2}"]
    ports: ["127.0.0.1:8000:8000"] # for a TLS proxy on this machine
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 10s
      start_period: 5m
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker:
    <<: *jurybox
    command: [worker, --no-beat]

  beat:
    <<: *jurybox
    command: [beat]

  # Off unless asked for with --profile harness: bubblewrap works only with the container's own guards lowered.
  harness:
    <<: *jurybox
    profiles: [harness]
    command: [worker, --harness]
    security_opt: [no-new-privileges:true, seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

  postgres:
    image: postgres:15
    # By default a refused row is written to the log in full, and rows hold clients' text.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: jurybox
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    shm_size: 256m
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, jurybox]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  redis:
    image: redis:7
    # It saves nothing: every job is also a row in the database, from which it is sent again.
    command: [redis-server, --save, "", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

volumes:
  data:
  database:
