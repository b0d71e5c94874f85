import { once } from 'node:events';
import { createServer, request as send } from 'node:http';
import { json } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';

/** A proxy in front of Oarlock, which a case can break, and through which it acts as a buyer at Paddle. */
export async function startStage(oarlock, seller) {
  let fault = null;
  const actions = {
    fault: (next) => (fault = next),
    async buy(customData) {
      const email = `buyer-${seller.tick()}@example.com`;
      seller.buy({ customData, email });
      await oarlock.flush(seller.paddle);
      return { email };
    },
    webhook() {
      const [secret, body, now] = [`whsec_${btoa('a made-up secret')}`, '{"type":"test","data":"Søren"}', new Date()];
      const headers = {
        'webhook-id': 'msg_1',
        'webhook-timestamp': String(Math.floor(now / 1000)),
        'webhook-signature': new Webhook(secret).sign('msg_1', now, body),
      };
      return { secret, body, headers };
    },
  };
  const server = createServer(async (request, response) => {
    const action = /^\/stage\/(\w+)/.exec(request.url)?.[1];
    if (action) return response.end(JSON.stringify(await actions[action](...(await json(request)))));
    if (fault === 'hang') return;
    if (fault === 'drop') return response.destroy();
    if (typeof fault === 'number') return response.writeHead(fault).end('A proxy’s page');
    const headers = { ...request.headers, ...(fault === 'refuse' && { authorization: 'Bearer unknown' }) };
    const onward = send(oarlock.url + request.url, { method: request.method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    mend: () => actions.fault(null),
    stop: () => server.close().closeAllConnections(),
  };
}
