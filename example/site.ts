// A directory that sells listings and front-page slots, by subscription or paid once.
// In your own site, import from 'oarlock-client'.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Oarlock } from '../client/src/index.ts';
import { type Ask, directoryPage, type Listing, type Offer, OFFERS } from './directory-page.ts';

export interface SiteOptions {
  url: string;
  key: string;
  /** The offers that the checkout has a price for. */
  offers?: Offer[];
  /** Stands in for the browser's `Paddle.Checkout.open({ items, customData })`. */
  checkout: (offer: Offer, customData: { oarlock: string }) => Promise<void>;
}

/** A real site takes the account from its session, never from the request. */
const SIGNED_IN = 'user-42';
const LISTINGS: Listing[] = [
  { id: 'harbour-bakery', name: 'Harbour Bakery', owner: SIGNED_IN },
  { id: 'north-cycles', name: 'North Cycles', owner: SIGNED_IN },
  { id: 'mill-books', name: 'Mill Books', owner: SIGNED_IN },
];

export async function startSite({
  url,
  key,
  offers = ['listing', 'front-page'],
  checkout,
}: SiteOptions): Promise<{ url: string; stop: () => void }> {
  const oarlock = new Oarlock({ url, key });
  const replica = oarlock.replica({ maxAgeMs: 24 * 60 * 60 * 1000 });
  await replica.start();

  // No network call, however many listings a page has.
  const ask: Ask = ({ owner, id }, plan) => replica.check({ account: owner, resource: id, ...(plan && { plan }) });

  async function buy(listing: Listing, offer: Offer): Promise<void> {
    await checkout(offer, await oarlock.checkoutToken({ account: SIGNED_IN, resource: listing.id }));
    // The thank-you page: Paddle's webhook arrives a moment after the buyer does.
    await oarlock.waitForAccess({ account: SIGNED_IN, resource: listing.id, plan: OFFERS[offer].plan });
    await replica.sync();
  }

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, id, name] = /^\/buy\/([\w-]+)\/([\w-]+)$/.exec(request.url ?? '') ?? [];
    const listing = LISTINGS.find((each) => each.id === id && each.owner === SIGNED_IN);
    const offer = offers.find((each) => each === name);
    if (request.method === 'POST' && listing && offer) {
      await buy(listing, offer);
      response.writeHead(303, { location: '/' }).end();
    } else {
      const page = directoryPage(LISTINGS, ask, offers);
      response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(page);
    }
  }

  const server = createServer((request, response) => {
    route(request, response).catch(() =>
      response.writeHead(503).end('We cannot check payments just now. Please try again shortly.'),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop() {
      replica.stop();
      server.close().closeAllConnections();
    },
  };
}
