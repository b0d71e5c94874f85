import { existsSync, readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { readEvent } from '../../paddle/event';
import { microsNow } from '../../paddle/timestamp';
import { messageOf, Problem } from '../../platform/problem';
import { deliver } from '../../simulator/stand-in/deliver';
import { playScenario, SCENARIOS } from '../../simulator/stand-in/scenarios';
import { print, readSecret } from './command';

function bodiesOf(what: string, token: string | undefined): Buffer[] {
  if (SCENARIOS.includes(what))
    return playScenario(what, token ? { oarlock: token } : null).map((event) => Buffer.from(JSON.stringify(event)));
  if (existsSync(what)) return [readFileSync(what)];
  throw new Problem('not_found', `${what} is neither a file nor one of the scenarios: ${SCENARIOS.join(', ')}.`);
}

async function send(what: string, { url, token }: { url: string; token?: string }): Promise<void> {
  if (!/^https?:/.test(url) || !URL.canParse(url))
    throw new Problem('invalid_request', '--url must look like http://localhost:3000/paddle/webhook/sandbox.');
  const bodies = bodiesOf(what, token);
  const secret = (await readSecret('Signing secret')).trim();
  for (const body of bodies) {
    const { event_type, subscription_id, customer_id } = readEvent(body, microsNow());
    const { status, outcome, text } = await deliver(url, secret, body).catch((error: Error) => {
      throw new Problem('unavailable', `${url} did not answer (${messageOf(error.cause ?? error)}).`);
    });
    if (status !== 200)
      throw new Problem('conflict', `${event_type} was answered ${status}: ${text.replace(/\s+/g, ' ').slice(0, 200)}`);
    print(
      [status, (outcome ?? '').padEnd(9), event_type.padEnd(26), subscription_id ?? customer_id ?? '']
        .join('  ')
        .trimEnd(),
    );
  }
}

export function addSendCommand(program: Command): void {
  program
    .command('send')
    .description('sign and deliver test events; asks for the signing secret')
    .argument('<scenario|file>', `a file with one event, or: ${SCENARIOS.join(', ')}`)
    .requiredOption('--url <url>', 'the webhook URL')
    .option('--token <token>', 'a checkout token for the scenario’s purchase')
    .action(send);
}
