import { parseJson } from './event';

export const ERASED = '[erased]';

// What stays is listed, not what goes, because Paddle adds fields without notice.
const HARMLESS =
  /^(id|\w+_(id|at)|status|event_type|action|type|origin|interval|collection_mode|currency_code|amount|total|subtotal|grand_total|tax|invoice_number|error_code)$/;
const SELLER_OWNED = ['price', 'product'];
const FREE_FORM = ['custom_data', 'import_meta', 'method_details'];

function redactValue(value: unknown, key: string, parent: string, depth: number): unknown {
  if (depth > 20 || FREE_FORM.includes(key)) return null;
  if (Array.isArray(value)) return value.map((item) => redactValue(item, key, parent, depth + 1));
  if (typeof value === 'object' && value !== null) {
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, redactValue(item, name, key, depth + 1)]),
    );
  }
  if (typeof value !== 'string') return value;
  const stays =
    SELLER_OWNED.includes(parent) && (key === 'name' || key === 'description')
      ? true
      : HARMLESS.test(key) && /^[\w.:+-]*$/.test(value);
  return stays ? value : ERASED;
}

/** The same event with nothing in it that a buyer typed. It can still be replayed. */
export function redact(body: Uint8Array): Buffer {
  return Buffer.from(JSON.stringify(redactValue(parseJson(body) ?? '', '', '', 0)));
}
