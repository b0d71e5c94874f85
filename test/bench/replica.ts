import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Oarlock } from '../../client/src/index.ts';
import { inTurn, ratio, spread, table, whole } from './figures';
import { cleanLoad } from './load';
import { anyOf, numbered, reads } from './requests';

function heapMb() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

export async function replica(oarlock, count, { rounds, seconds }) {
  let heard = () => undefined;
  const [before, started] = [heapMb(), performance.now()];
  const copy = new Oarlock({ url: oarlock.url, key: oarlock.key }).replica({ onChange: () => heard() });
  await copy.start();
  const [syncMs, held] = [performance.now() - started, heapMb() - before];

  function checks(customers) {
    const questions = JSON.parse(
      JSON.stringify(
        Array.from({ length: customers }, () => ({ customer_id: numbered('ctm', anyOf(count)), plan: 'listing' })),
      ),
    );
    return () => {
      const from = performance.now();
      for (let done = 0; done < 2e6; done += 1)
        if (!copy.check(questions[done % customers]).entitled) throw new Error('A paying customer was refused.');
      return 2e9 / (performance.now() - from);
    };
  }
  const http = (connections) => async () =>
    (await cleanLoad(oarlock.port, connections, seconds, reads(oarlock.key, count))).perSecond;
  const { page, all, many, one } = await inTurn(rounds, {
    page: checks(200),
    all: checks(count),
    many: http(64),
    one: http(1),
  });

  const delays = [];
  for (let round = 0; round < 20; round += 1) {
    const from = performance.now();
    await Promise.all([
      new Promise((resolve) => (heard = resolve)),
      oarlock.api(`/subscriptions/${numbered('sub', round)}/link`, 'PUT', { account: 'moved' }),
    ]);
    delays.push(performance.now() - from);
  }
  copy.stop();
  table(`The replica, with ${whole(count)} subscriptions and as many purchases`, [
    ['Measure', 'Result'],
    ...[
      ['a page of 200 customers', page],
      ['customers at random', all],
    ].flatMap(([name, rates]) => [
      [`Checks a second, ${name}`, spread(rates)],
      ['÷ the HTTP route at 64 connections', ratio(rates, many)],
      ['÷ the HTTP route at 1 connection', ratio(rates, one)],
    ]),
    ['From a change being sent to its being visible', `${spread(delays)} ms`],
    ['Heap', `${whole(held)} MB`],
    ['First sync', `${(syncMs / 1000).toFixed(1)} s`],
  ]);
}
