ALTER TABLE "customers"
  ADD COLUMN "custom_values" JSONB,
  ADD COLUMN "former_emails" TEXT[] NOT NULL DEFAULT ARRAY[]::TEXT[];

ALTER TABLE "erasures" ADD COLUMN "former_emails" TEXT[] NOT NULL DEFAULT ARRAY[]::TEXT[];
