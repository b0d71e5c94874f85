import { createHash } from 'node:crypto';
import { asOf } from '../../../client/src/answer';
import type { Holding, Question } from '../../../client/src/types';
import type { Environment } from '../../platform/environment';
import { chunksOf } from '../../platform/page';
import { now } from '../../platform/time';
import { viewsOf } from './ask';

/** An account that is answered differently, or a customer whose holding is linked to none. */
export interface Affected {
  /** One of their holdings that changes. */
  id: string;
  customer_id: string | null;
  account: string | null;
  label?: string;
  gains: string[];
  loses: string[];
}

/** Who gains and who loses. It counts everyone, and names the first few of each. */
export interface Impact {
  gaining: number;
  losing: number;
  named: Affected[];
  /** Differs if anyone's gains or losses do. Absent from the runs of version 0.1.0. */
  digest?: string;
}

const MOST_NAMED = 50;
const SUBJECTS_A_QUERY = 500;

/** What a holding gives, and to whom. */
interface Access extends Pick<Holding, 'id' | 'customer_id' | 'account' | 'resource'> {
  benefits: string[];
}

function benefitsOf(view: Holding): string[] {
  if (!view.entitled) return [];
  return [
    'access',
    ...view.plans.map(({ key }) => `plan ${key}`),
    ...view.features.map((feature) => `feature ${feature}`),
  ];
}

/** Sites ask about a linked holding by its account, and about any other by its customer. */
function subjectOf({ account, customer_id }: Access): string {
  return account === null ? `c${customer_id}` : `a${account}`;
}

function subjectsOf({ account, customer_id }: Pick<Access, 'account' | 'customer_id'>): string[] {
  return [...(account === null ? [] : [`a${account}`]), ...(customer_id === null ? [] : [`c${customer_id}`])];
}

function questionAbout(subject: string): Question {
  return subject.startsWith('a') ? { account: subject.slice(1) } : { customer_id: subject.slice(1) };
}

/** What `from` gives and `to` does not. A benefit that is kept for one resource may still be lost for another. */
function missing(from: Access[], to: Access[]): string[] {
  const anywhere = new Set(to.flatMap(({ benefits }) => benefits));
  const named = (benefit: string, resource: string | null): string =>
    resource === null ? benefit : `${benefit} for ${resource}`;
  const kept = new Set(
    to.flatMap(({ benefits, resource }) => [...benefits, ...benefits.map((each) => named(each, resource))]),
  );
  const lost = from.flatMap(({ benefits, resource }) =>
    benefits.map((benefit) => (anywhere.has(benefit) ? named(benefit, resource) : benefit)),
  );
  return [...new Set(lost)].filter((benefit) => !kept.has(benefit));
}

/** Collects changes to holdings, made or only proposed, and works out who is answered differently because of them. */
export class ImpactTracker {
  readonly #changes = new Map<string, { before?: Access; after: Access }>();
  /** Thousands of holdings give the same benefits, so they share one list. */
  readonly #benefits = new Map<string, string[]>();

  add(before: Holding | undefined, after: Holding): void {
    const first = this.#changes.get(after.id);
    const change = { before: first ? first.before : before && this.#accessOf(before), after: this.#accessOf(after) };
    const essence = (access?: Access): string => (access?.benefits.length ? JSON.stringify(access) : '');
    if (essence(change.before) === essence(change.after)) this.#changes.delete(after.id);
    else this.#changes.set(after.id, change);
  }

  async result(environment: Environment): Promise<Impact> {
    const touched = new Map<string, Access>();
    const changedIds = new Map<string, string[]>();
    for (const [id, { before, after }] of this.#changes) {
      const sides = before ? [before, after] : [after];
      for (const side of sides) touched.set(subjectOf(side), side);
      for (const subject of new Set(sides.flatMap(subjectsOf)))
        changedIds.set(subject, [...(changedIds.get(subject) ?? []), id]);
    }

    const impact: Impact = { gaining: 0, losing: 0, named: [] };
    const digest = createHash('sha256');
    for (const subjects of chunksOf([...touched.keys()].sort(), SUBJECTS_A_QUERY)) {
      const held = await viewsOf(environment, subjects.map(questionAbout));
      for (const [index, subject] of subjects.entries()) {
        const { gains, loses } = this.#compare(subject, held[index] ?? [], changedIds.get(subject) ?? []);
        if (gains.length + loses.length === 0) continue;
        digest.update(JSON.stringify([subject, gains.toSorted(), loses.toSorted()]));
        if (gains.length > 0) impact.gaining += 1;
        if (loses.length > 0) impact.losing += 1;
        const { id, customer_id, account } = touched.get(subject) as Access;
        if ((gains.length > 0 && impact.gaining <= MOST_NAMED) || (loses.length > 0 && impact.losing <= MOST_NAMED))
          impact.named.push({ id, customer_id, account, gains, loses });
      }
    }
    return { ...impact, digest: digest.digest('hex').slice(0, 32) };
  }

  #compare(subject: string, held: Holding[], changedIds: string[]): Pick<Affected, 'gains' | 'loses'> {
    const unchanged = held.filter(({ id }) => !this.#changes.has(id)).map((view) => this.#accessOf(view));
    const side = (name: 'before' | 'after'): Access[] => [
      ...unchanged,
      ...changedIds
        .flatMap((id) => this.#changes.get(id)?.[name] ?? [])
        .filter((access) => subjectsOf(access).includes(subject)),
    ];
    const [before, after] = [side('before'), side('after')];
    return { gains: missing(after, before), loses: missing(before, after) };
  }

  #accessOf(view: Holding): Access {
    const { id, customer_id, account, resource } = view;
    const own = benefitsOf(asOf(view, now().getTime()));
    const key = JSON.stringify(own);
    if (!this.#benefits.has(key)) this.#benefits.set(key, own);
    return { id, customer_id, account, resource, benefits: this.#benefits.get(key) as string[] };
  }
}
