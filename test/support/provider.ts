import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const CLIENT = { client_id: 'oarlock', client_secret: 'a client secret for tests' };
const LOGIN_PAGE = `<!doctype html><title>Provider</title>
  <form method="post"><label>Account <input name="subject"></label><button>Continue</button></form>`;

/**
 * A real OpenID Connect provider on loopback, with the Oarlock at the public `origin` as its client. Give Oarlock
 * `settings`, and put each person's claims in `accounts` under their subject. `configuration` is oidc-provider's own.
 */
export async function startProvider(origin, configuration = {}) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const issuer = `http://127.0.0.1:${port}`;
  const accounts = new Map();
  const oidc = new Provider(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [`${origin}/api/auth/callback/oidc`] }],
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['a cookie key for tests'] },
    claims: { email: ['email', 'email_verified', 'xms_edov'] },
    pkce: { required: () => true },
    // The built-in login page loads a font from another host.
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts.get(sub) }) }),
    ...configuration,
  });

  /** Naming no account cancels the sign-in. */
  async function logIn(request, response) {
    if (request.method === 'GET') return response.setHeader('content-type', 'text/html').end(LOGIN_PAGE);
    const accountId = new URLSearchParams(await text(request)).get('subject');
    if (!accountId) return oidc.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new oidc.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope('openid email');
    const consent = { grantId: await grant.save() };
    return oidc.interactionFinished(request, response, { login: { accountId }, consent });
  }
  server.on('request', (request, response) =>
    (request.url.startsWith('/interaction/') ? logIn : oidc.callback())(request, response),
  );

  return {
    issuer,
    accounts,
    oidc,
    settings: { OIDC_ISSUER: issuer, OIDC_CLIENT_ID: CLIENT.client_id, OIDC_CLIENT_SECRET: CLIENT.client_secret },
    stop: () => (server.close().closeAllConnections(), once(server, 'close')),
    resume: () => once(server.listen(port, '127.0.0.1'), 'listening'),
  };
}

/** Keeps cookies and follows redirects as a browser does. Pass a `fetch` that trusts `origin`'s certificate if need be. */
export function newVisitor(origin, { fetch = globalThis.fetch } = {}) {
  const jars = {};
  const cookieFor = (url) => [...(jars[new URL(url).origin]?.values() ?? [])].join('; ');

  async function request(path, init = {}) {
    const url = new URL(path, origin);
    const headers = { cookie: cookieFor(url), ...init.headers };
    const response = await fetch(url.href, { ...init, headers, redirect: 'manual' });
    const jar = (jars[url.origin] ??= new Map());
    for (const [pair] of response.headers.getSetCookie().map((cookie) => cookie.split(';'))) {
      const [name, value] = pair.split('=');
      if (value) jar.set(name, pair);
      else jar.delete(name);
    }
    const location = response.headers.get('location');
    return {
      url: url.href,
      status: response.status,
      text: await response.text(),
      next: location && new URL(location, url).href,
    };
  }

  async function open(path, init?, stopBefore?) {
    let page = await request(path, init);
    while (page.next && !(stopBefore && page.next.startsWith(stopBefore))) page = await request(page.next);
    return page;
  }

  const form = (fields) => ({
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: new URLSearchParams(fields).toString(),
  });

  const visitor = {
    /** Gives the `url`, `status` and `text` of the page that the redirects end on. */
    open,
    cookie: () => cookieFor(origin),

    /** Posts to one of next-auth's routes. */
    async post(route, fields = {}) {
      const { csrfToken } = JSON.parse((await request('/api/auth/csrf')).text);
      return request(`/api/auth/${route}`, form({ csrfToken, ...fields }));
    },

    /** Logs in at the provider, and gives the URL that it sends the person back to, unopened. */
    async authorize(subject, callbackUrl = '/') {
      const login = await open((await visitor.post('signin/oidc', { callbackUrl })).next, {}, origin);
      return login.next ?? (await open(login.url, form({ subject }), origin)).next;
    },

    signIn: async (subject, callbackUrl?) => open(await visitor.authorize(subject, callbackUrl)),
  };
  return visitor;
}
