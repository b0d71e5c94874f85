/** What can happen to a simulated buyer. The command, the simulator page and `oarlock-client/testing` all use these names. */
export const STEPS = [
  'subscribe',
  'trial',
  'convert',
  'renew',
  'fail',
  'recover',
  'change-plan',
  'schedule-cancellation',
  'withdraw-cancellation',
  'pause',
  'resume',
  'cancel',
  'buy-once',
  'refund',
  'charge-back',
] as const;
export type Step = (typeof STEPS)[number];
