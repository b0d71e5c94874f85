# Put OARLOCK_SECRET, POSTGRES_PASSWORD and any other settings in a .env file beside this one: see docs/running.md.
services:
  oarlock:
    build: .
    restart: unless-stopped
    ports: ['127.0.0.1:3000:3000']
    env_file: .env
    environment:
      DATABASE_URL: postgresql://oarlock:${POSTGRES_PASSWORD:?}@postgres/oarlock
      OARLOCK_SECRET: ${OARLOCK_SECRET:?}
      # A .env that also serves `npm start` must not move these.
      HOST: 0.0.0.0
      PORT: 3000
      OARLOCK_DATA_DIR: /data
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
