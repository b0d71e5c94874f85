import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { changeRules } from '@/lib/billing/rules/change-rules';
import { assign } from '@/lib/billing/catalogue/edits';
import { replayNewlyMapped } from '@/lib/billing/ingest/retry';
import { saveRejections } from '@/lib/billing/journal/rejections';
import { raiseAlerts } from '@/lib/operations/notify/alerts';
import { queueDigestIfDue, sendTestDigest } from '@/lib/operations/notify/digest';
import { lastNoticeError } from '@/lib/operations/notify/notices';
import { setVariables } from '@/lib/platform/config';
import { DAY, fromNow, MINUTE } from '@/lib/platform/time';
import { setDigestHour, setEmailChannel, setWebhookChannel } from '@/lib/admin/settings/installation';
import { setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { setClocks, setDatabaseClock } from '../support/clock';
import { runJobs, sweepAndRunJobs, withJobs } from '../support/jobs';
import { ADMIN, bought, deliver, paddle, reconciled, seller, sql, standIn, withOarlock } from '../support/oarlock';
import { pointPaddleHere } from '../support/paddle-destination';
import { startReceiver } from '../support/receiver';
import { PADDLE_KEY } from '../support/seller';

withOarlock();
withJobs();

let smtp, slack, mail;
beforeEach(async () => {
  pointPaddleHere();
  mail = [];
  smtp = new SMTPServer({
    authOptional: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    onData: (stream, { envelope }, done) =>
      text(stream).then((body) => (mail.push({ to: envelope.rcptTo.map(({ address }) => address), body }), done())),
  });
  await once(smtp.listen(0, '127.0.0.1'), 'listening');
  slack = await startReceiver();
  setVariables({ SMTP_URL: `smtp://127.0.0.1:${smtp.server.address().port}`, OARLOCK_ALLOW_PRIVATE_TARGETS: '1' });
  await setEmailChannel('admin', 'ops@example.com, owner@example.com', '');
  await setWebhookChannel('admin', slack.url);
});
afterEach(() => [smtp.close(), slack.stop()]);

/** What two instances, looking at the same moment, send between them. */
async function told(decide = () => raiseAlerts('production')) {
  await Promise.all([decide(), decide()]);
  await runJobs();
  return slack.requests.splice(0).map(({ body }) => JSON.parse(body).text);
}
const one = (pattern) => [expect.stringMatching(pattern)];

it('sends one digest a day on both channels, on a good day too', async () => {
  await setDigestHour('admin', 0);
  await reconciled();
  expect(await told(queueDigestIfDue)).toEqual(one(/production is well/));
  expect(await told(queueDigestIfDue)).toEqual([]);
  expect(mail).toEqual([
    { to: ['ops@example.com', 'owner@example.com'], body: expect.stringContaining('Subject: Oarlock daily digest') },
  ]);
});

it('alerts once for a cause, with names kept as text, and gives the all-clear', async () => {
  const price = paddle.addPrice('<!channel>\r\nBcc: x@example.com', 'Monthly', 100);
  await bought({ price });
  expect(await told()).toEqual(one(/alert: &lt;!channel&gt;/));
  expect(mail[0].body.split('\r\n\r\n')[0]).not.toMatch(/^Bcc/m);
  await bought({ price });
  expect(await told()).toEqual([]);
  await changeRules(ADMIN, { catalogue: assign('price', price.id, 'listing') });
  await replayNewlyMapped('production');
  expect(await told()).toEqual(one(/all clear/));
});

it('alerts on rejections until a delivery gets in, however long that takes, and never on unsigned junk', async () => {
  for (const header of [null, 'junk']) await Promise.all(Array.from({ length: 8 }, () => deliver('{}', { header })));
  await saveRejections();
  expect(await told()).toEqual([]);
  await deliver('{}', { secret: 'wrong' }).then(saveRejections);
  expect(await told()).toEqual(one(/alert: Deliveries are being rejected.*Copy the secret/s));
  await setClocks(8 * DAY);
  await deliver('{}', { header: null }).then(saveRejections);
  expect(await told()).toEqual([]);
  await bought();
  expect(await told()).toEqual(one(/all clear: Deliveries are being rejected/));
});

it('alerts on silence only where it is unusual', async () => {
  await bought();
  await sql(`UPDATE deliveries SET received_at = now() - interval '12 hours'`);
  expect(await told()).toEqual([]);
  await sql('UPDATE traffic SET count = 1000');
  expect(await told()).toEqual(one(/delivered nothing for 12 hours/));
});

it('alerts on a failed reconciliation, and on a key that Paddle says is expiring', async () => {
  standIn.forbidden.add('subscriptions');
  await reconciled();
  expect(await told()).toEqual(one(/Reconciliation fell short.*subscription\.read/s));
  await setPaddleKey(ADMIN, PADDLE_KEY);
  await deliver(
    seller.event(
      seller.buy().id,
      { id: 'apikey_01testtesttesttesttesttest', expires_at: fromNow(6 * DAY).toISOString() },
      { event_type: 'api_key.expiring' },
    ),
  );
  expect(await told()).toEqual(one(/API key expires on/));
});

it('retries only the channel that failed', async () => {
  slack.answer = (response) => response.writeHead(500).end();
  await expect(sendTestDigest('webhook')).rejects.toThrow('Answered 500');
  await deliver('not JSON');
  await told();
  expect(await lastNoticeError('webhook')).toBe('Answered 500');
  slack.answer = (response) => response.end();
  expect(await told()).toEqual([]);
  await setDatabaseClock(3 * MINUTE);
  expect(await told()).toEqual(one(/Unusable event/));
  expect(mail).toHaveLength(1);
});

it('sends a notice once, although its job was delayed by a clock that was ahead', async () => {
  await sql(`UPDATE installation SET digest_hour = 24`);
  await deliver('not JSON');
  slack.answer = (response) => response.writeHead(500).end();
  await setClocks(30 * DAY);
  await told();
  await setClocks(0);
  slack.answer = (response) => response.end();
  expect(await told(sweepAndRunJobs)).toEqual(one(/Unusable event/));
  expect(await sql('SELECT FROM notices')).toEqual([]);
});

it('carries on with the digest and alerts after the clock has been ahead', async () => {
  await setDigestHour('admin', 0);
  await setClocks(30 * DAY);
  await told(sweepAndRunJobs);
  await setClocks(DAY);
  expect(await told(sweepAndRunJobs)).toEqual(one(/daily digest/));
  await deliver('not JSON');
  expect(await told(sweepAndRunJobs)).toEqual(one(/Unusable event/));
});
