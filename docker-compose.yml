# `docker compose up` serves on 127.0.0.1:8000, with Postgres and no key.
# To train on Dask: PUKEKO_SCHEDULER=tcp://scheduler:8786 docker compose --profile cluster up
name: pukeko

x-database: &database
  PUKEKO_DATABASE: postgresql://pukeko@postgres/pukeko
  # Outside the URL, where characters such as @ and % would have to be escaped.
  PGPASSWORD: ${POSTGRES_PASSWORD:-pukeko}

x-pukeko: &pukeko
  build: .
  init: true
  restart: unless-stopped

x-dask: &dask
  <<: *pukeko
  profiles: [cluster]
  healthcheck:
    disable: true

services:
  api:
    <<: *pukeko
    environment:
      <<: *database
      # Inside its container the server listens on every address; only loopback is published.
      # This lets proxies in too, so set PUKEKO_ADMIN_KEY before you put one in front.
      PUKEKO_OPEN: "true"
      PUKEKO_ALLOWED_HOSTS: ${PUKEKO_ALLOWED_HOSTS:-api}
      PUKEKO_ADMIN_KEY: ${PUKEKO_ADMIN_KEY:-}
      PUKEKO_CORS_ORIGINS: ${PUKEKO_CORS_ORIGINS:-}
      PUKEKO_PATH_PREFIX: ${PUKEKO_PATH_PREFIX:-}
      PUKEKO_SCHEDULER: ${PUKEKO_SCHEDULER:-}
      PUKEKO_WORKERS: ${PUKEKO_WORKERS:-}
    ports:
      - 127.0.0.1:${PUKEKO_PORT:-8000}:8000
    stop_grace_period: 20s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: pukeko
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-pukeko}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets the database up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pukeko]
      interval: 2s
      retries: 30

  scheduler:
    <<: *dask
    command: [dask, scheduler, --no-dashboard]

  worker:
    <<: *dask
    command: [dask, worker, "tcp://scheduler:8786", --nthreads=1, --no-dashboard]
    environment: *database
    deploy:
      replicas: 2
    depends_on: [scheduler]

volumes:
  database:
