const MODULES = import.meta.glob(['../../app/{api,paddle}/**/route.ts', '!**/auth/**']);

const ROUTES = Object.entries(MODULES)
  .sort(([a], [b]) => Number(a.includes('unknown]')) - Number(b.includes('unknown]')))
  .map(([file, load]) => {
    const path = file.replace('../../app', '').replace('/route.ts', '');
    return {
      path,
      load,
      pattern: new RegExp(`^${path.replace(/\[\.\.\.\w+]/, '.+').replace(/\[(\w+)]/g, '(?<$1>[^/]+)')}$`),
    };
  });

export const API_ROUTES = ROUTES.filter(({ path }) => path.startsWith('/api/v1/') && !path.includes('[...'));

/** `fetch`, answered by the real route handlers in this process. */
export async function handle(url, init = {}) {
  const request = new Request(new URL(url, 'http://oarlock.test'), { duplex: 'half', ...init });
  const { pathname } = new URL(request.url);
  const { load, pattern } = ROUTES.find((route) => route.pattern.test(pathname));
  const params = Object.entries(pattern.exec(pathname).groups ?? {}).map(([name, value]) => [
    name,
    decodeURIComponent(value),
  ]);
  return (await load())[request.method](request, { params: Promise.resolve(Object.fromEntries(params)) });
}
