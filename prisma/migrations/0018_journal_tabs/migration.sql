CREATE INDEX "events_environment_event_type_state_occurred_at_idx" ON "events"("environment", "event_type", "state", "occurred_at");
