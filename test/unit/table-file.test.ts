import { expect, it } from 'vitest';
import { damageIn, escapeFormula, readTable } from '@/lib/platform/table-file';

const LAYOUT = {
  headings: { account: /^account(id)?$/, plan: /^plan$/ },
  isHeader: (columns) => columns.has('account'),
  expected: 'account',
};
const read = (text) => readTable(Buffer.from(text), LAYOUT);

it('says which columns the file has, and gives empty cells for the rest', () => {
  expect(read('Our users\n\nAccount ID;notes\n a ;b')).toEqual({
    columns: new Set(['account']),
    rows: [{ row: 4, cells: { account: 'a', plan: '' }, untrimmed: { account: ' a ', plan: '' }, text: ' a ;b' }],
  });
});

it('refuses a header that names a column twice', () => {
  expect(() => read('account,account_id\na,b')).toThrow('two account columns');
});

it.each(['@handle', "'@handle", "''=1", '-5', '+81', '＝1', "'t Hooft", "o'brien"])(
  'reads %s back from an export',
  (text) => {
    expect(escapeFormula(text)).not.toMatch(/^[=+\-@＝]/);
    expect(read(`account\n${escapeFormula(text)}`).rows[0].cells.account).toBe(text);
  },
);

it.each([
  ...['#N/A', '#REF!', '#VALUE!', '#NAME?', '#DIV/0!', '#NULL!', '#NUM!', '#SPILL!', '#CALC!', '#ERROR!', '########'],
  ...['#NV', '#BEZUG!', '#¿NOMBRE?', '#N/D', '#Н/Д', 'Err:502', 'NULL', '\\N'],
  ...['1.23E+11', '1,23E+11', '1E+11', '1.23e+11', '1234567890123450000', '1,234,567', '42.0', '3-Jan'],
  ...['1.042', '123.456.789.012', '1 042', '１０４２', 'Café\u00A0Søren', 'a\u200B', '\u001B[32ma', 'a\nb', 'a\tb'],
])('does not take %s for an id', (cell) => {
  expect(damageIn(cell)).toContain(cell);
});

it.each(['', '#1042', '#general', '007', '1e11', '12E45', '1234567890123456789', '10.0.0.1', '1.5', 'nan', 'Søren'])(
  'takes "%s" for an id',
  (cell) => {
    expect(damageIn(cell)).toBeUndefined();
  },
);
