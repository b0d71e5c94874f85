ALTER TABLE installation
  ADD COLUMN former_secret_checks TEXT[] DEFAULT ARRAY[]::TEXT[],
  ADD COLUMN former_token_keys TEXT,
  ADD COLUMN restore_noticed_at TIMESTAMPTZ(3),
  ADD COLUMN restore_reviewed BOOLEAN NOT NULL DEFAULT false;
