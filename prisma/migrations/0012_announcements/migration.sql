ALTER TABLE endpoints
  ADD COLUMN payments_since TIMESTAMPTZ(6),
  ADD COLUMN stopped_at TIMESTAMPTZ(6),
  ADD COLUMN held_until TIMESTAMPTZ(6),
  ADD COLUMN old_secret TEXT,
  ADD COLUMN old_secret_until TIMESTAMPTZ(6);

ALTER TABLE messages ADD COLUMN webhook_id TEXT;

ALTER TABLE environments ADD COLUMN database_identity TEXT;

CREATE TABLE announcements (
  environment environment NOT NULL,
  key TEXT NOT NULL,
  type TEXT NOT NULL,
  transaction_id TEXT,
  event_id TEXT,
  news JSON,
  endpoint_ids TEXT[],
  waiting BOOLEAN NOT NULL DEFAULT true,
  created_at TIMESTAMPTZ(6) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT announcements_pkey PRIMARY KEY (environment, key)
);

CREATE INDEX announcements_waiting ON announcements (environment, key) WHERE waiting;
