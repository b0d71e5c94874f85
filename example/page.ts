export interface Listing {
  id: string;
  name: string;
  owner: string;
}

const STYLE = `body { font: 16px/1.5 system-ui; max-width: 40rem; margin: 3rem auto; padding: 0 1rem }
  ul { padding: 0; list-style: none } ul:empty::after { content: "Nothing yet."; color: #666 }
  li { display: flex; gap: .5rem; padding: .6rem 0; border-top: 1px solid #ddd } li span { flex: 1 }`;

/** The names are the site's own constants, so they need no escaping. */
export function directoryPage(listings: Listing[], has: (listing: Listing, plan: string) => boolean): string {
  const names = (plan: string): string =>
    listings
      .filter((listing) => has(listing, plan))
      .map(({ name }) => `<li>${name}</li>`)
      .join('');
  const offer = (listing: Listing, plan: string, label: string): string =>
    has(listing, plan)
      ? ''
      : `<form method="post" action="/buy/${listing.id}/${plan}"><button aria-label="${label} for ${listing.name}">${label}</button></form>`;
  const offers = listings.map(
    (listing) =>
      `<li><span>${listing.name}</span>${offer(listing, 'listing', 'Buy a listing')}${offer(listing, 'front-page', 'Buy a slot')}</li>`,
  );
  return `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Example directory</title><style>${STYLE}</style>
    <h1>Example directory</h1>
    <h2>Front page</h2><ul aria-label="Front page">${names('front-page')}</ul>
    <h2>Listings</h2><ul aria-label="Listings">${names('listing')}</ul>
    <h2>Your businesses</h2><ul>${offers.join('')}</ul>`;
}
