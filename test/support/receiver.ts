import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** A site's webhook endpoint on loopback. `answer` decides what it does with each request. */
export async function startReceiver(answer = (response) => response.end()) {
  const server = createServer(async (request, response) => {
    receiver.requests.push({ url: request.url, headers: request.headers, body: await text(request) });
    receiver.answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const receiver = {
    url: `http://127.0.0.1:${server.address().port}/hook`,
    requests: [],
    answer,
    stop: () => server.close().closeAllConnections(),
  };
  return receiver;
}
