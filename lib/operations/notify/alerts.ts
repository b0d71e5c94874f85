import { config } from '../../platform/config';
import { db } from '../../platform/database';
import type { Environment } from '../../platform/environment';
import { plural } from '../../platform/format';
import { wakeWorker } from '../../platform/jobs';
import { installation } from '../../admin/settings/installation';
import { type Cause, currentCauses } from './causes';
import { channelsOf, type Text } from './channels';
import { queueNotice } from './notices';

const MOST_LISTED = 20;

export function bullets(causes: Cause[]): string[] {
  const rest = causes.length - MOST_LISTED;
  return [
    ...causes.slice(0, MOST_LISTED).map(({ title }) => `- ${title}`),
    ...(rest > 0 ? [`- and ${rest} more`] : []),
  ];
}

function alertText(environment: Environment, causes: Cause[], cleared: boolean): Text {
  const what = causes.length === 1 ? (causes[0]?.title.split('. ')[0] ?? '') : plural(causes.length, 'problem');
  return {
    subject: `Oarlock ${environment}: ${cleared ? 'all clear' : 'alert'}: ${what}`.slice(0, 150).toWellFormed(),
    text: [
      cleared ? 'No longer a problem:' : 'Please look at:',
      ...bullets(causes),
      '',
      `${config().OARLOCK_URL}/${environment}`,
    ].join('\n'),
  };
}

/** Reports each cause once when it appears and once when it clears. Only the instance that writes its row reports it. */
export async function raiseAlerts(environment: Environment): Promise<void> {
  const channels = channelsOf(await installation());
  if (channels.length === 0) return;
  const causes = await currentCauses(environment);
  await db().$transaction(async (tx) => {
    const opened = await tx.alert.createManyAndReturn({
      data: causes.map((cause) => ({ environment, ...cause })),
      skipDuplicates: true,
    });
    const cleared = await tx.$queryRaw<Cause[]>`
      DELETE FROM alerts WHERE environment = ${environment}::environment AND cause <> ALL(${causes.map(({ cause }) => cause)}::text[]) RETURNING cause, title`;
    if (opened.length > 0) await queueNotice(tx, channels, alertText(environment, opened, false));
    if (cleared.length > 0) await queueNotice(tx, channels, alertText(environment, cleared, true));
  });
  wakeWorker();
}
