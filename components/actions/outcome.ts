import type { Impact } from '@/lib/billing/entitlement/impact';
import type { BulkProgress } from '@/lib/billing/ingest/bulk';

export interface LinkPreview {
  summary: string;
  changes: string[];
  errors: string[];
  /** Whether confirming would link anything. */
  possible: boolean;
}

/** What an action tells the form that called it. */
export interface Outcome {
  error?: string;
  message?: string;
  redirect?: string;
  /** Shown once, in place of the form. */
  secret?: string;
  /** Nothing was saved. The form shows this, and sends itself again as confirmed. */
  preview?: { impact: Impact } | { links: LinkPreview };
  bulk?: BulkProgress & { id: string };
}

export type Action = (form: FormData) => Promise<Outcome>;
export type Values = Record<string, string>;
