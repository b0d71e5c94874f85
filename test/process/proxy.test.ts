import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { startStandIn } from '@/lib/simulator/stand-in/api';
import { issueCertificate, OPENSSL } from '../support/certificates';
import { newInstallation } from '../support/instance';
import { createDatabase } from '../support/postgres';
import { newSeller, PADDLE_KEY } from '../support/seller';

const join = (socket, port) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => undefined);
async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

describe.skipIf(!OPENSSL)('with a proxy in the environment', () => {
  const seller = newSeller();
  const { customer } = seller.buy();
  let standIn, front, proxy, oarlock, paddleHost, proxyUrl, tunnels;

  beforeAll(async () => {
    standIn = await startStandIn();
    standIn.accounts.set(PADDLE_KEY, seller.paddle);
    const postgres = process.env.TEST_POSTGRES_URL;
    oarlock = await newInstallation({
      PADDLE_API_URL: standIn.url,
      DATABASE_URL: postgres && (await createDatabase(postgres)),
    });
    await oarlock.connect();
    await oarlock.must('paddle-key set --environment production', PADDLE_KEY);

    const { ca, cert, key } = issueCertificate(oarlock.folder);
    front = createTlsServer({ cert: readFileSync(cert), key: readFileSync(key) }, (socket) =>
      join(socket, new URL(standIn.url).port),
    );
    const port = await listen(front);
    paddleHost = `localhost:${port}`;
    Object.assign(oarlock.env, { PADDLE_API_URL: `https://${paddleHost}`, NODE_EXTRA_CA_CERTS: ca });
    // Whatever it is asked for, this proxy reaches only the stand-in.
    proxy = createServer().on('connect', ({ url, headers }, socket) => {
      tunnels.add(url);
      if (headers['proxy-authorization'] !== `Basic ${btoa('seller:p@ss')}`)
        return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      join(socket, port);
    });
    proxyUrl = `http://seller:p%40ss@127.0.0.1:${await listen(proxy)}`;
  });
  beforeEach(() => void (tunnels = new Set()));
  afterAll(async () => {
    await oarlock.remove();
    standIn.stop();
    for (const server of [front, proxy]) server.close();
  });

  const reconcile = (variables) => oarlock.run('reconcile --environment production', '', variables);

  it.each([
    ['HTTPS_PROXY', 'NO_PROXY'],
    ['https_proxy', 'no_proxy'],
  ])('reconciles through %s, except to a host in %s', async (proxyName, exceptName) => {
    expect(await reconcile({ [proxyName]: proxyUrl, [exceptName]: 'other.test,localhost' })).toMatchObject({ code: 0 });
    expect([...tunnels]).toEqual([]);
    expect(await reconcile({ [proxyName]: proxyUrl, [exceptName]: 'other.test' })).toMatchObject({ code: 0 });
    expect([...tunnels]).toEqual([paddleHost]);
  });

  it('takes a proxy with no scheme, and refuses one that is no address', async () => {
    expect(await reconcile({ HTTPS_PROXY: proxyUrl.replace('http://', '') })).toMatchObject({ code: 0 });
    expect([...tunnels]).toEqual([paddleHost]);
    expect((await reconcile({ HTTPS_PROXY: 'not a proxy' })).stderr).toMatch(/^oarlock: HTTPS_PROXY must look like/);
  });

  it('says that the proxy refused, without its password', async () => {
    const { code, stdout, stderr } = await reconcile({ HTTPS_PROXY: proxyUrl.replace('p%40ss', 'mistyped') });
    expect(code).not.toBe(0);
    expect(stdout + stderr).toContain('Proxy response (403)');
    expect(stdout + stderr).not.toMatch(/mistyped|expired/);
  });

  it('asks for a portal link through it', async () => {
    await oarlock.start({ HTTPS_PROXY: proxyUrl });
    expect(await oarlock.api('/portal-sessions', 'POST', { customer_id: customer })).toHaveProperty('url');
    expect([...tunnels]).toEqual([paddleHost]);
  });
});
