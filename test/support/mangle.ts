import fc from 'fast-check';

export const nastyText = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom(
    '',
    '\0',
    '\ud800',
    '__proto__',
    "'; DROP TABLE events; --",
    '%',
    'x'.repeat(9000),
    '9999-12-31T23:59:59Z',
    '0000-01-01T00:00:00Z',
    '2024-01-01T24:00:00Z',
    '2024-01-01T00:00:00+23:59',
  ),
);
export const nastyValue = fc.oneof(
  nastyText,
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(undefined, 1e308, -1, 2 ** 53, 0.5),
  fc.dictionary(nastyText, nastyText, { maxKeys: 3 }),
);

function pathsIn(value, path = []) {
  return typeof value === 'object' && value
    ? Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])])
    : [];
}

/** A valid document with a few of its values replaced, which reaches deeper than random JSON does. */
export function mangled(document) {
  return fc
    .array(fc.tuple(fc.constantFrom(...pathsIn(document)), nastyValue), { minLength: 1, maxLength: 4 })
    .map((edits) => {
      const copy = JSON.parse(JSON.stringify(document));
      for (const [path, value] of edits) {
        const parent = path.slice(0, -1).reduce((at, key) => at?.[key], copy);
        if (typeof parent === 'object' && parent) parent[path.at(-1)] = structuredClone(value);
      }
      return copy;
    });
}
