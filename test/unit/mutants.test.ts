import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { MUTANTS } from '../drill/mutants';

it.each(Object.entries(MUTANTS))(
  'the source has, once, the line that the mutant for %s breaks',
  (_name, { file, from }) => {
    expect(readFileSync(file, 'utf8').split(from)).toHaveLength(2);
  },
);
