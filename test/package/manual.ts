import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

const blocks = [...readFileSync('docs/production.md', 'utf8').matchAll(/^```\w+\n(.*?)^```/gms)].map(
  ([, code]) => code,
);

/** The code block on the production page that starts with `opening`, with the page's examples replaced by a test's own. */
export function fromManual(opening, replacements) {
  const block = blocks.find((code) => code.startsWith(opening));
  assert.ok(block, `No block in docs/production.md starts with ${opening}.`);
  return Object.entries(replacements).reduce((code, [example, value]) => {
    assert.ok(code.includes(example), `docs/production.md no longer has ${example}.`);
    return code.replaceAll(example, () => value);
  }, block);
}
