import { parseArgs } from 'node:util';
import { MUTANTS, withMutant } from './mutants';
import { runDrill } from './run';

const { values } = parseArgs({
  options: {
    deliveries: { type: 'string', default: '20000' },
    seed: { type: 'string', default: '1' },
    senders: { type: 'string', default: '32' },
    mutants: { type: 'boolean' },
  },
});
const size = { deliveries: Number(values.deliveries), seed: Number(values.seed), senders: Number(values.senders) };
let passed = true;

if (values.mutants) {
  for (const [name, mutant] of Object.entries(MUTANTS)) {
    console.log(`With ${name} broken:`);
    const caught = (await withMutant(mutant, (program) => runDrill({ ...size, program })))[mutant.caughtBy] > 0;
    console.log(caught ? 'The drill caught it.\n' : 'The drill MISSED it.\n');
    passed &&= caught;
  }
} else {
  console.log(`Two instances on one PostgreSQL, seed ${size.seed}:`);
  passed = Object.values(await runDrill(size)).every((count) => count === 0);
}
process.exit(passed ? 0 : 1);
