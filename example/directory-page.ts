import type { Answer } from '../client/src/index.ts';
import { escaped, list, page, postButton } from './html.ts';

export interface Listing {
  id: string;
  name: string;
  owner: string;
  photos: number;
}

/** What the site sells. Each has a price at Paddle, which the catalogue maps to the plan named here. */
export const OFFERS = {
  listing: { plan: 'listing', label: 'Buy a listing' },
  lifetime: { plan: 'listing', label: 'Buy a lifetime listing' },
  'front-page': { plan: 'front-page', label: 'Buy a slot' },
  pass: { plan: 'front-page', label: 'Buy a 30-day slot' },
};
export type Offer = keyof typeof OFFERS;

export type Ask = (listing: Listing, plan?: string) => Answer;

const DAY = 24 * 60 * 60 * 1000;

/** Passes follow one another, so access ends with the last. It is infinite if something gives the plan with no end. */
function daysLeft({ subscriptions, purchases, grants }: Answer, { id }: Listing, plan: string): number {
  const ends = [...subscriptions, ...purchases, ...grants]
    .filter(({ entitled, resource, plans }) => entitled && resource === id && plans.some(({ key }) => key === plan))
    .map(({ entitled_until }) => (entitled_until ? Date.parse(entitled_until) : Infinity));
  return Math.ceil((Math.max(Date.now(), ...ends) - Date.now()) / DAY);
}

/** The plans, features and limits all come from the answer, so a change to the catalogue shows with no deploy. */
function business(listing: Listing, answer: Answer, offers: Offer[]): string {
  const plans = answer.plans.map(({ key }) => {
    const days = daysLeft(answer, listing, key);
    return days === Infinity ? key : `${key} (${days} ${days === 1 ? 'day' : 'days'} left)`;
  });
  const limits = Object.entries(answer.limits).map(([name, limit]) => `${name}: ${limit ?? 'unlimited'}`);
  const buttons = offers
    .filter((offer) => daysLeft(answer, listing, OFFERS[offer].plan) !== Infinity)
    .map((offer) => postButton(`/buy/${listing.id}/${offer}`, OFFERS[offer].label, ` for ${listing.name}`));
  return `<section aria-label="${listing.name}"><h3>${listing.name}</h3>
    <p>${answer.entitled ? escaped(`Paid: ${plans.join(', ')}`) : 'Free plan'}</p>
    <p>${escaped([...answer.features, ...limits].join(' · '))}</p>${buttons.join('')}
    ${postButton(`/photos/${listing.id}`, 'Add a photo', ` to ${listing.name}`)}${listing.photos} added</section>`;
}

/** The listings' names are the site's own constants, so they need no escaping. */
export function directoryPage(listings: Listing[], ask: Ask, offers: Offer[]): Response {
  const names = (plan: string): string[] =>
    listings.filter((listing) => ask(listing, plan).entitled).map(({ name }) => name);
  return page(
    'Example directory',
    `${list('Front page', names('front-page'))}${list('Listings', names('listing'))}
    <h2>Your businesses</h2>${listings.map((listing) => business(listing, ask(listing), offers)).join('')}`,
  );
}
