# Put OARLOCK_SECRET, POSTGRES_PASSWORD and OARLOCK_URL in a .env file beside this one: see docs/running.md.
services:
  oarlock:
    build: .
    restart: unless-stopped
    ports: ['127.0.0.1:3000:3000']
    environment:
      DATABASE_URL: postgresql://oarlock:${POSTGRES_PASSWORD:?}@postgres/oarlock
      OARLOCK_SECRET: ${OARLOCK_SECRET:?}
      OARLOCK_URL: ${OARLOCK_URL:-}
      SMTP_URL: ${SMTP_URL:-}
    volumes: ['oarlock:/data']
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: oarlock
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: ['CMD', 'pg_isready', '-h', '127.0.0.1', '-U', 'oarlock']
      interval: 2s
      retries: 30

volumes:
  oarlock:
  postgres:
