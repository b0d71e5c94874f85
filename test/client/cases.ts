// These run unchanged on Node and on workerd, so they import only the client. Each returns what it saw.
import { Oarlock, verifyWebhook } from '../../client/src/index.ts';

const HOUR = 3_600_000;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const brief = { brief: true };

/** An answer in a word or two, or the code of the error. */
const outcome = (call) =>
  call.then(
    ({ entitled, stale }) => `${stale ? 'stale ' : ''}${entitled ? 'yes' : 'no'}`,
    ({ code }) => code,
  );

function mapStore() {
  const entries = new Map();
  return { entries, get: async (key) => entries.get(key), set: async (key, value) => entries.set(key, value) };
}

export function runCase(name, { url, keys, account }) {
  const connect = (options = {}) => new Oarlock({ url, key: keys.production, ...options });
  const stage = async (action, ...given) =>
    (await fetch(`${url}/stage/${action}`, { method: 'POST', body: JSON.stringify(given) })).json();
  return CASES[name].run({
    keys,
    account,
    stage,
    connect,
    client: connect(),
    cached: (cache = {}, options = {}) => connect({ cache: { maxAgeMs: HOUR, ...cache }, ...options }),
    buy: async () => stage('buy', await connect().checkoutToken({ account, resource: account })),
    grant: (ends_at = null) => connect().grant({ account, plan: 'listing', ends_at, note: 'For a test' }),
  });
}

export const CASES = {
  'checks, in full and briefly, and waits for a purchase': {
    async run({ client, account, buy }) {
      const before = await outcome(client.check({ account }));
      const [waited] = await Promise.all([client.waitForAccess({ account }, brief), buy()]);
      const many = await client.checkMany([{ account: 'nobody' }, { account }]);
      return [before, waited.reason, 'grants' in waited, many.map(({ subscriptions }) => subscriptions.length)];
    },
    expected: ['no', 'active', false, [0, 1]],
  },

  'grants and revokes': {
    async run({ client, account, grant }) {
      const { id } = await grant();
      const granted = await client.check({ account });
      await client.revokeGrant(id);
      return [granted.reason, (await client.check({ account })).reason];
    },
    expected: ['grant', 'grant_revoked'],
  },

  'throws when it does not know': {
    async run({ connect, account, stage }) {
      const seen = [];
      for (const fault of ['drop', 'hang', 'refuse', 502]) {
        await stage('fault', fault);
        seen.push(await outcome(connect({ timeoutMs: fault === 'hang' ? 50 : 5000 }).check({ account })));
      }
      return seen;
    },
    expected: ['unreachable', 'timeout', 'unauthorized', 'unreachable'],
  },

  'follows the feed with a replica, which can be saved and loaded': {
    async run({ client, account, buy, stage }) {
      let heard;
      const changed = new Promise((resolve) => (heard = resolve));
      const replica = client.replica({ onChange: ({ subscription }) => subscription?.account === account && heard() });
      await replica.start();
      const before = replica.check({ account }).entitled;
      await Promise.all([buy(), changed]);
      await replica.sync();
      replica.stop();
      await stage('fault', 'drop');
      const loaded = client.replica();
      loaded.load(replica.save());
      return [before, loaded.check({ account }).subscriptions.length, loaded.check({ account }, brief).reason];
    },
    expected: [false, 1, 'active'],
  },

  'verifies a webhook, and refuses one that was altered': {
    async run({ stage }) {
      const { secret, headers, body } = await stage('webhook');
      const verify = (body) =>
        verifyWebhook(new Request('http://site.test', { method: 'POST', headers, body }), secret);
      return [(await verify(body)).type, await outcome(verify(`${body} `))];
    },
    expected: ['test', 'invalid_signature'],
  },

  'answers from the cache in an outage, and never after a 4xx': {
    async run({ cached, account, grant, stage }) {
      let hanging = false;
      const fetchOrHang = (url, init) => fetch(url, hanging ? { ...init, signal: AbortSignal.timeout(50) } : init);
      const client = cached({}, { fetch: fetchOrHang });
      await grant();
      const seen = [];
      for (const fault of [null, 'drop', 'hang', 503, 429, 404, null]) {
        await stage('fault', fault);
        hanging = fault === 'hang';
        seen.push(await outcome(client.check({ account })));
      }
      return seen;
    },
    expected: ['yes', 'stale yes', 'stale yes', 'stale yes', 'unreachable', 'unreachable', 'yes'],
  },

  'gives a stale batch whole or not at all, and waits only for a fresh yes': {
    async run({ cached, account, grant, stage }) {
      const client = cached();
      const questions = [{ account }, { account, plan: 'slot' }];
      await grant();
      const fresh = await client.checkMany(questions, brief);
      await stage('fault', 503);
      const stale = await client.checkMany(questions, brief);
      return [
        JSON.stringify(stale) === JSON.stringify(fresh.map((answer) => ({ ...answer, stale: true }))),
        await outcome(client.checkMany([...questions, { account: 'never asked' }], brief)),
        await outcome(client.check({ account })),
        await outcome(client.waitForAccess({ account }, { timeoutMs: 20, ...brief })),
      ];
    },
    expected: [true, 'unreachable', 'unreachable', 'unreachable'],
  },

  'gives no stale yes once a later answer was no': {
    async run({ cached, account, grant, stage }) {
      const client = cached();
      const { id } = await grant();
      await client.check({ account });
      await client.revokeGrant(id);
      await client.check({ account }, brief);
      await stage('fault', 503);
      return [await outcome(client.check({ account })), await outcome(client.check({ account }, brief))];
    },
    expected: ['unreachable', 'stale no'],
  },

  'gives no stale answer past its age, or past the end of its grant': {
    async run({ cached, account, grant, stage }) {
      const asks = [
        [cached({ maxAgeMs: HOUR }), {}],
        [cached({ maxAgeMs: 9 * HOUR }), {}],
        [cached({ maxAgeMs: 9 * HOUR }), brief],
      ];
      const askAll = () => Promise.all(asks.map(([client, options]) => outcome(client.check({ account }, options))));
      await grant(new Date(Date.now() + 3 * HOUR));
      await askAll();
      await stage('fault', 503);
      const { now } = Date;
      const seen = [];
      try {
        for (const hours of [0, 2, 4]) {
          Date.now = () => now() + hours * HOUR;
          seen.push((await askAll()).join());
        }
      } finally {
        Date.now = now;
      }
      return seen;
    },
    expected: [
      'stale yes,stale yes,stale yes',
      'unreachable,stale yes,stale yes',
      'unreachable,unreachable,unreachable',
    ],
  },

  'shares a store between instances, but not between environments or after a refused key': {
    async run({ cached, account, keys, grant, stage }) {
      const store = mapStore();
      const ask = (options?) => outcome(cached({ store }, options).check({ account }));
      await grant();
      const seen = [await ask()];
      await stage('fault', 'drop');
      seen.push(await ask(), await ask({ key: keys.sandbox }));
      for (const fault of ['refuse', 'drop']) {
        await stage('fault', fault);
        seen.push(await ask());
      }
      return [...seen, JSON.stringify([...store.entries]).includes(keys.production)];
    },
    expected: ['yes', 'stale yes', 'unreachable', 'unauthorized', 'unreachable', false],
  },

  'is not failed or held up by a broken store': {
    async run({ cached, account, stage }) {
      const faults = [
        () => JSON.parse('thrown at once'),
        () => Promise.reject(new Error('Down')),
        () => new Promise(() => undefined),
        async () => '{"not":"an entry"}',
      ];
      let errors = 0;
      const clients = faults.map((fault) =>
        cached({ store: { get: fault, set: fault }, onError: () => (errors += 1) }),
      );
      const askAll = () => Promise.all(clients.map((client) => outcome(client.check({ account }))));
      const good = await askAll();
      await sleep(0);
      const failedWrites = errors;
      await stage('fault', 503);
      return [good, failedWrites, await askAll()];
    },
    expected: [Array(4).fill('no'), 2, Array(4).fill('unreachable')],
  },

  'drops the oldest answers when its memory is full': {
    async run({ cached, stage }) {
      const client = cached({ maxCharacters: 1000 });
      for (let n = 0; n < 6; n += 1) await client.check({ account: `visitor ${n}` });
      await stage('fault', 503);
      return Promise.all([0, 5].map((n) => outcome(client.check({ account: `visitor ${n}` }))));
    },
    expected: ['unreachable', 'stale no'],
  },
};
