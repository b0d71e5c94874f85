import { expect, it } from 'vitest';
import { readLinkFile } from '@/lib/billing/links/link-file';

const read = (text) => readLinkFile(Buffer.from(text));
const LINKS = [
  { id: 'sub_1', link: { account: '007', resource: 'Café' } },
  { id: 'ctm_2', link: { account: 'b', resource: null } },
];

it.each(
  Object.entries({
    clean: 'subscription_id,customer_id,account,resource\nsub_1,,007,Café\n,ctm_2,b,\n',
    'from Excel': '\uFEFFSubscription ID;Customer ID;Account;Resource\r\nsub_1;;007;Café\r\n;ctm_2;b;\r\n;;;\r\n',
    'with tabs and one id column': 'id\taccount\tresource\nSUB_1 \t 007\tCafé\nctm_2\tb',
    'with a title and empty rows':
      'Our links, May\n\n"ACCOUNT","notes","id","resource"\n\n"007","a, b","sub_1","Café"\n\nb,,ctm_2,\n',
    'with mixed line ends': 'id,account,resource\r\nsub_1,007,Café\nctm_2,b,\r',
  }),
)('reads a file %s', (_name, text) => {
  expect(read(text)).toMatchObject(LINKS);
});

it('reports errors by the row that a spreadsheet shows', () => {
  expect(read('id,account\n\nsub_1,\npri_1,a\nsub_2,1.23E+15\nsub_3,a,b')).toEqual([
    { row: 3, error: 'It has no account.' },
    { row: 4, error: '"pri_1" is not a subscription, transaction or customer id.' },
    { row: 5, error: expect.stringContaining('rounded') },
    { row: 6, error: expect.stringContaining('more cells than the header') },
  ]);
});

it('does not link a garbled account', () => {
  expect(readLinkFile(Buffer.from('id,account\nsub_1,Søren', 'latin1'))).toEqual([
    { row: 2, error: expect.stringContaining('UTF-8') },
  ]);
});

it.each([
  ['', 'No header'],
  ['sub_1,a', 'No header'],
  ['id,account\n', 'no rows'],
  ['id,account\nsub_1,"a', 'not valid CSV'],
  [`id,account\n${'sub_1,a\n'.repeat(20_001)}`, '20,000 rows'],
  ['x'.repeat(2 ** 21 + 1), '2 MiB'],
])('refuses file %#, naming the cause', (text, cause) => {
  expect(() => read(text)).toThrow(cause);
});
