# Two replicas behind Caddy, on PostgreSQL and Redis. docs/how-to/run-replicas.md has the steps.
name: stellwerk

x-replica: &replica
  build:
    context: ..
    dockerfile: config/Dockerfile
  environment:
    STELLWERK_DATABASE_URL: postgresql://stellwerk:${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}@postgres/stellwerk
    STELLWERK_REDIS_URL: redis://redis
    STELLWERK_ENCRYPTION_KEY: ${STELLWERK_ENCRYPTION_KEY:?32 random bytes in URL-safe base64}
    STELLWERK_PUBLIC_URL: https://${DOMAIN:?the DNS name of this machine}
    # Only Caddy reaches a replica, from a network that Docker chooses among these.
    STELLWERK_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    STELLWERK_ADMIN_TOKEN: ${STELLWERK_ADMIN_TOKEN:-}
    STELLWERK_METRICS_TOKEN: ${STELLWERK_METRICS_TOKEN:-}
    STELLWERK_PRIVATE_HOSTS: ${STELLWERK_PRIVATE_HOSTS:-}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 50s
  restart: unless-stopped

services:
  # Two services rather than one with a count, so that they can be replaced one at a time.
  one: *replica
  two: *replica

  caddy:
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: stellwerk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on its socket too.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "stellwerk"]
      interval: 3s
      retries: 20
    restart: unless-stopped

  redis:
    image: redis:7
    command: ["redis-server", "--save", ""]
    restart: unless-stopped

volumes:
  certificates:
  postgres:
