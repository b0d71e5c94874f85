import { countAttention } from '../desk/attention';
import { config } from '../../platform/config';
import { db } from '../../platform/database';
import { ENVIRONMENTS } from '../../platform/environment';
import { plural, sentenceCase } from '../../platform/format';
import { wakeWorker } from '../../platform/jobs';
import { isProblem, messageOf, Problem } from '../../platform/problem';
import { now } from '../../platform/time';
import { type Installation, installation } from '../../admin/settings/installation';
import { readChecklist } from '../health/checklist';
import { readProof } from '../health/proof';
import { bullets } from './alerts';
import { currentCauses } from './causes';
import { type Channel, channelsOf, send, type Text } from './channels';
import { queueNotice } from './notices';

export async function composeDigest(): Promise<Text> {
  const sections: string[] = [];
  const verdicts: string[] = [];
  for (const environment of ENVIRONMENTS.toReversed()) {
    const { destination, event } = await readChecklist(environment);
    if (!destination && !event) continue;
    const [proof, causes, { review }] = await Promise.all([
      readProof(environment),
      currentCauses(environment),
      countAttention(environment),
    ]);
    const well = proof.verdict === 'well' && causes.length === 0;
    verdicts.push(
      `${environment} ${well ? 'is well' : proof.verdict === 'unchecked' ? 'could not be checked' : 'needs attention'}`,
    );
    const toReview = review > 0 ? [`Money and access disagree on ${plural(review, 'subscription')}.`] : [];
    sections.push(
      [
        sentenceCase(environment),
        proof.sentence,
        ...proof.notes,
        ...bullets(causes),
        ...toReview,
        `${config().OARLOCK_URL}/${environment}`,
      ].join('\n'),
    );
  }
  return {
    subject: `Oarlock daily digest: ${verdicts.join(', ') || 'not set up yet'}`,
    text: sections.join('\n\n') || 'No destination has been added yet.',
  };
}

function today(): string {
  return now().toISOString().slice(0, 10);
}

export function isDigestDue(settings: Installation): boolean {
  return (
    channelsOf(settings).length > 0 &&
    settings.digest_sent_on !== today() &&
    now().getUTCHours() >= settings.digest_hour
  );
}

/** The digest goes out on good days too, so that a missing one shows that Oarlock is down. */
export async function queueDigestIfDue(): Promise<void> {
  const settings = await installation();
  if (!isDigestDue(settings)) return;
  const digest = await composeDigest();
  await db().$transaction(async (tx) => {
    const { count } = await tx.installation.updateMany({
      where: { digest_sent_on: settings.digest_sent_on },
      data: { digest_sent_on: today() },
    });
    if (count > 0) await queueNotice(tx, channelsOf(settings), digest);
  });
  wakeWorker();
}

export async function sendTestDigest(channel: Channel): Promise<void> {
  const { subject, text } = await composeDigest();
  await send(channel, { subject: `[Test] ${subject}`, text }).catch((error: unknown) => {
    throw isProblem(error) ? error : new Problem('conflict', `It could not be sent: ${messageOf(error)}`);
  });
}
