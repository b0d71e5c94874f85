import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { serve } from '@/example/server';
import { setPaddleKey } from '@/lib/admin/settings/paddle-key';
import { ADMIN, api, bought, keys, seller, standIn, withOarlock } from '../support/oarlock';
import { findProgram } from '../support/programs';
import { handle } from '../support/routes';
import { PADDLE_KEY } from '../support/seller';

withOarlock();

const folder = mkdtempSync(join(tmpdir(), 'oarlock-guides-'));
const SECRET = `whsec_${btoa('the secret of an endpoint')}`;

function write(name, text) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}

/** A code block that names a file after its language is written out as that file. */
const written = ['README.md', 'docs/guides.md']
  .flatMap((page) => [...readFileSync(page, 'utf8').matchAll(/^```\w+ (\S+)\n(.*?)^```/gms)])
  .map(([, name, code]) => (write(name, code), name));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

it('type-checks the README’s integration and the Next.js guide', async () => {
  const files = written.filter((name) => /\.tsx?$/.test(name));
  expect(files).toEqual(expect.arrayContaining(['site.ts', 'app/billing/page.tsx', 'app/oarlock/route.ts']));
  write(
    'lib/site.d.ts',
    `type User = { id: string; verifiedEmail: string };
    export function currentUser(): Promise<User>;
    export function countProjects(user: User): Promise<number>;
    export function insertProject(user: User, name: string): Promise<void>;
    export function sendCardFailedEmail(account: string): Promise<void>;
    declare global {
      const user: User, request: Request, OARLOCK_URL: string, OARLOCK_KEY: string, OARLOCK_WEBHOOK_SECRET: string;
      function sendCardFailedEmail(account: string): Promise<void>;
    }`,
  );
  const paths = { '@/*': ['./*'], 'oarlock-client': [resolve('client/src/index.ts')] };
  const compilerOptions = { paths, incremental: false };
  write('tsconfig.json', JSON.stringify({ extends: resolve('tsconfig.json'), compilerOptions, include: files }));
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  const { stdout, code } = await promisify(execFile)(resolve('node_modules/.bin/tsc'), ['-p', folder]).catch((e) => e);
  expect({ stdout, code }).toEqual({ stdout: '', code: undefined });
});

/** Each calls one of its guide's functions, with arguments and a result in JSON. */
const CALLERS = {
  python3: [
    '-c',
    `import json, sys, oarlock
name, *given = json.loads(sys.argv[1])
if name == "verify_webhook": given[0] = given[0].encode()
print(json.dumps(getattr(oarlock, name)(*given)))`,
  ],
  php: [
    '-d',
    'display_errors=stderr',
    '-r',
    `require 'oarlock.php'; $given = json_decode($argv[1], true); echo json_encode(array_shift($given)(...$given));`,
  ],
};

for (const [program, flags] of Object.entries(CALLERS))
  describe.skipIf(!findProgram(program))(`the guide for ${program}`, () => {
    let server;
    beforeAll(async () => {
      server = await serve(0, async (request) => {
        const { url, method, headers, body } = request;
        return handle(url, { method, headers, body });
      });
      return server.stop;
    });

    async function call(...given) {
      const settings = { OARLOCK_URL: server.url, OARLOCK_KEY: keys.site, OARLOCK_WEBHOOK_SECRET: SECRET };
      const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: process.env.HOME, ...settings } };
      const { stdout, stderr } = await promisify(execFile)(program, [...flags, JSON.stringify(given)], options);
      expect(stderr).toBe('');
      return JSON.parse(stdout);
    }

    it('takes an account from the free plan to the portal', async () => {
      const account = 'søren & co #1';
      const plans = [
        { key: 'free', limits: { projects: 1 } },
        { key: 'pro', price_ids: [seller.listing.id], features: ['reports'], limits: { projects: null } },
      ];
      await api('/catalogue', { method: 'PUT', body: { default_plan: 'free', plans } });
      await setPaddleKey(ADMIN, PADDLE_KEY);
      const allowed = async () => [
        await call('can_see_reports', account),
        await call('can_add_project', account, 0),
        await call('can_add_project', account, 1),
      ];
      expect(await allowed()).toEqual([false, true, false]);

      const { id } = await bought({ email: 'soren@example.com', customData: await call('checkout_data', account) });
      expect(await allowed()).toEqual([true, true, true]);
      expect(await call('billing', account)).toMatchObject({ subscriptions: [{ id, items: [{ plan: 'pro' }] }] });
      expect(await call('portal_url', account, 'soren@example.com')).toContain(standIn.url);
      await expect(call('portal_url', account, 'stranger@example.com')).rejects.toThrow(/Error 403|403 Forbidden/);
    });

    it('throws, and does not say no, when Oarlock fails', async () => {
      const working = server;
      server = await serve(0, async () => Response.json({ error: { code: 'unavailable' } }, { status: 503 }));
      onTestFinished(() => (server.stop(), void (server = working)));
      await expect(call('can_see_reports', 'anyone')).rejects.toThrow(/Error 503|503 Service Unavailable/);
    });

    it('verifies a webhook, also during a rotation, and refuses an altered or old one', async () => {
      const body = JSON.stringify({ type: 'payment.failed', data: { account: 'søren' } });
      const headersAt = (time) => ({
        'webhook-id': 'msg_1',
        'webhook-timestamp': String(Math.floor(time / 1000)),
        'webhook-signature': [`whsec_${btoa('the next secret')}`, SECRET]
          .map((secret) => new Webhook(secret).sign('msg_1', new Date(time), body))
          .join(' '),
      });
      expect(await call('verify_webhook', body, headersAt(Date.now()))).toEqual(JSON.parse(body));
      await expect(call('verify_webhook', `${body} `, headersAt(Date.now()))).rejects.toThrow('did not sign');
      await expect(call('verify_webhook', body, headersAt(Date.now() - 400_000))).rejects.toThrow('did not sign');
    });
  });
