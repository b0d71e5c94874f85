ALTER TABLE users
  ALTER password_hash DROP NOT NULL,
  ADD COLUMN oidc_issuer TEXT,
  ADD COLUMN oidc_subject TEXT;

CREATE UNIQUE INDEX users_oidc_issuer_oidc_subject_key ON users (oidc_issuer, oidc_subject);

ALTER TABLE sessions ADD COLUMN via TEXT NOT NULL DEFAULT 'password';
