import { readdirSync, readFileSync } from 'node:fs';

/** Found by reading app/, so that a new page or route is walked without anyone remembering to list it. */
export function adminPaths(file) {
  return readdirSync('app/(admin)', { recursive: true })
    .filter((path) => path.endsWith(`/${file}`))
    .map((path) =>
      `/${path}`
        .replace(`/${file}`, '')
        .replace(/\/\(\w+\)/g, '')
        .replace('[environment]', 'production'),
    )
    .sort();
}

export function serverActions() {
  const { node } = JSON.parse(readFileSync('.next/server/server-reference-manifest.json', 'utf8'));
  return Object.entries(node).map(([id, { workers, filename, exportedName }]) => ({
    id,
    name: `${filename.replace(/.*\[environment]\/|\/actions\.ts|\/\(\w+\)/g, '')} ${exportedName}`,
    page: Object.keys(workers)[0]
      .replace(/^app|\/page$|\/\(\w+\)/g, '')
      .replace('[environment]', 'production')
      .replace('[id]', 'x'),
  }));
}
