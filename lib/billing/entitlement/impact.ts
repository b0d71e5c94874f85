import { createHash } from 'node:crypto';
import { chunk } from 'es-toolkit';
import { asOf, plansNow } from '../../core/answer';
import type { Holding, Question } from '../../core/types';
import type { Environment } from '../../platform/environment';
import { now } from '../../platform/time';
import { currentRules } from '../rules';
import { viewsOf } from './ask';
import {
  type Catalogues,
  changeForEveryone,
  compare,
  count,
  type Difference,
  type LimitChange,
  MOST_NAMED,
  subjectOf,
  subjectsOf,
  type Tally,
} from '../../core/difference';
import { catalogueView } from './views';

/** An account that is answered differently, or a customer whose holding is linked to none. */
export interface Affected extends Difference {
  /** One of their holdings that changes. */
  id: string;
  customer_id: string | null;
  account: string | null;
  label?: string;
}

export interface Impact extends Tally<Affected> {
  /** How many go from one value of a limit to another. Absent, like `everyone`, where there is none. */
  limits?: (LimitChange & { count: number })[];
  /** What changes for anyone at all, through the default plan. */
  everyone?: Difference;
  /** Past purchases are still to be imported, so their buyers are not counted. */
  importing?: boolean;
  /** Differs if anyone's gains or losses do. */
  digest: string;
}

const SUBJECTS_A_QUERY = 500;

/** All that a holding adds to an answer, and to whose. */
export function essenceOf(view: Holding | undefined): string {
  if (!view?.entitled) return '';
  const { customer_id, account, resource, features, entitled_until } = view;
  return JSON.stringify([customer_id, account, resource, view.plans, plansNow(view).length, features, entitled_until]);
}

function questionAbout(subject: string): Question {
  return subject.startsWith('a') ? { account: subject.slice(1) } : { customer_id: subject.slice(1) };
}

/** Collects changes to holdings, made or only proposed, and works out who is answered differently because of them. */
export class ImpactTracker {
  readonly #changes = new Map<string, { before?: Holding; after: Holding }>();
  /** Thousands of holdings give the same, so they share one copy of it. */
  readonly #shared = new Map<string, Pick<Holding, 'plans' | 'features'>>();
  readonly #catalogues?: Catalogues;
  readonly #limitsChange: boolean;
  /** When the default plan changes, every holding must be added, since its owner may be answered differently. */
  readonly everyone?: Difference;

  /** Without `catalogues`, the catalogue is taken to stay as it is. */
  constructor(catalogues?: Catalogues) {
    this.#catalogues = catalogues;
    this.#limitsChange = JSON.stringify(catalogues?.before.plans) !== JSON.stringify(catalogues?.after.plans);
    this.everyone = catalogues && changeForEveryone(catalogues);
  }

  add(before: Holding | undefined, after: Holding): void {
    const first = this.#changes.get(after.id);
    const change = { before: first ? first.before : before && this.#slim(before), after: this.#slim(after) };
    // A holding that stays the same may still give other limits.
    const same = essenceOf(change.before) === essenceOf(change.after) && !(this.#limitsChange && after.entitled);
    if (same && !this.everyone) this.#changes.delete(after.id);
    else this.#changes.set(after.id, change);
  }

  /** While purchases are `importing`, someone who holds nothing that gives access may be a buyer, and is not counted. */
  async result(environment: Environment, importing = false): Promise<Impact> {
    const catalogues = this.#catalogues ?? (await unchangedCatalogues(environment));
    const touched = new Map<string, Holding>();
    const changedIds = new Map<string, string[]>();
    for (const [id, { before, after }] of this.#changes) {
      const sides = before ? [before, after] : [after];
      // A holding that only moves to or from an account counts there, and not for its customer again.
      const onlyMoves = before?.entitled === after.entitled && before.account !== after.account;
      for (const side of sides) if (side.account !== null || !onlyMoves) touched.set(subjectOf(side), side);
      // A list that is spread or pushed to keeps room for sixteen more, and there is one for each subject.
      for (const subject of new Set(sides.flatMap(subjectsOf)))
        changedIds.set(subject, changedIds.get(subject)?.concat(id) ?? [id]);
    }

    const impact: Omit<Impact, 'digest'> = { gaining: 0, losing: 0, named: [] };
    const { everyone } = this;
    const limitCounts = new Map<string, LimitChange & { count: number }>();
    const digest = createHash('sha256').update(JSON.stringify(everyone ?? null));
    for (const subjects of chunk([...touched.keys()].sort(), SUBJECTS_A_QUERY)) {
      const held = await viewsOf(environment, subjects.map(questionAbout));
      for (const [index, subject] of subjects.entries()) {
        const sides = this.#sides(subject, held[index] ?? [], changedIds.get(subject) ?? []);
        if (importing && !sides.flat().some(({ entitled }) => entitled)) continue;
        const { gains, loses, limits } = compare(catalogues, ...sides);
        for (const change of limits) {
          const key = JSON.stringify(change);
          limitCounts.set(key, { ...change, count: (limitCounts.get(key)?.count ?? 0) + 1 });
        }
        if (gains.length + loses.length === 0) continue;
        digest.update(JSON.stringify([subject, gains.toSorted(), loses.toSorted()]));
        const { id, account, ...changed } = touched.get(subject) as Holding;
        // An account is named after whoever paid for it already, so that a mistyped one shows as somebody else's.
        const payer = account === null ? changed : sides.flat().find(({ kind }) => kind !== 'grant');
        count(impact, { id, customer_id: payer?.customer_id ?? null, account, gains, loses });
      }
    }
    const limits = [...limitCounts.values()].sort((a, b) => b.count - a.count).slice(0, MOST_NAMED);
    return {
      ...impact,
      ...(limits.length > 0 && { limits }),
      ...(everyone && { everyone }),
      ...(importing && { importing }),
      digest: digest.update(JSON.stringify(limits)).digest('hex').slice(0, 32),
    };
  }

  #sides(subject: string, held: Holding[], changedIds: string[]): [before: Holding[], after: Holding[]] {
    const unchanged = held.filter(({ id }) => !this.#changes.has(id)).map((view) => asOf(view, now().getTime()));
    const side = (name: 'before' | 'after'): Holding[] => [
      ...unchanged,
      ...changedIds
        .flatMap((id) => this.#changes.get(id)?.[name] ?? [])
        .filter((view) => subjectsOf(view).includes(subject)),
    ];
    return [side('before'), side('after')];
  }

  /** Without what no answer reads, since every holding of a seller may be kept here twice. */
  #slim(stored: Holding): Holding {
    const view = asOf(stored, now().getTime());
    const unmapped = view.kind === 'subscription' && { unmapped_price_ids: view.unmapped_price_ids };
    const gives = { plans: view.plans, features: view.features, ...unmapped };
    const key = JSON.stringify(gives);
    if (!this.#shared.has(key)) this.#shared.set(key, gives);
    const dates = view.kind === 'subscription' && { current_period: null, scheduled_change: null };
    return { ...view, ...dates, ...this.#shared.get(key) };
  }
}

async function unchangedCatalogues(environment: Environment): Promise<Catalogues> {
  const view = catalogueView((await currentRules(environment)).catalogue);
  return { before: view, after: view };
}
