const STYLE = `body { font: 16px/1.5 system-ui; max-width: 40rem; margin: 3rem auto; padding: 0 1rem }
  nav a { margin-right: 1rem } ul { padding: 0; list-style: none } ul:empty::after { content: "Nothing yet."; color: #666 }
  li, section { padding: .6rem 0; border-top: 1px solid #ddd } h3, section p { margin: 0 } p + p { color: #555 }
  form { display: inline-block; margin: .5rem .5rem 0 0 }`;

export function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function list(title: string, lines: string[]): string {
  return `<h2>${title}</h2><ul aria-label="${title}">${lines.map((line) => `<li>${escaped(line)}</li>`).join('')}</ul>`;
}

export function postButton(action: string, label: string, about = ''): string {
  return `<form method="post" action="${action}"><button aria-label="${label}${about}">${label}</button></form>`;
}

export function page(title: string, body: string, status = 200): Response {
  const html = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
    <title>${title}</title><style>${STYLE}</style>
    <nav><a href="/">Directory</a><a href="/enquiries">Enquiries</a><a href="/billing">Billing</a></nav>
    <main><h1>${title}</h1>${body}</main>`;
  return new Response(html, { status, headers: { 'content-type': 'text/html; charset=utf-8' } });
}
