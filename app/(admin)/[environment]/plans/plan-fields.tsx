'use client';

import { type ReactNode, useState } from 'react';
import { Checkbox, Field } from '@/components/ui/field';
import type { Plan } from '@/lib/billing/catalogue/catalogue';

/** A price or a product that could grant a plan. */
export interface Offer {
  id: string;
  label: string;
  /** The plan that it grants now. */
  plan?: Pick<Plan, 'key' | 'name'>;
}

export function PlanFields(props: { plan?: Plan; offers: Offer[] }): ReactNode {
  // Fixed when the dialog opens. A save sends only what differs from this, so it undoes nobody else's change.
  const [{ plan, offers }] = useState(props);
  const own = offers.filter((offer) => offer.plan && offer.plan.key === plan?.key);
  const free = offers.filter((offer) => !offer.plan);
  const others = offers.filter((offer) => offer.plan && offer.plan.key !== plan?.key);
  return (
    <>
      <input type="hidden" name="opened" value={plan ? JSON.stringify(plan) : ''} />
      <Field
        label="Key"
        name="key"
        defaultValue={plan?.key}
        hint="What your site asks about, such as “pro”."
        required
      />
      <Field label="Name" name="name" defaultValue={plan?.name} />
      <Field
        label="Features"
        name="features"
        defaultValue={plan?.features.join(', ')}
        hint="Optional, with commas between. A site can ask about a feature whichever plan gives it."
      />
      {own.length + free.length > 0 && (
        <fieldset className="space-y-1.5">
          <legend className="font-medium">Granted by</legend>
          {[...own, ...free].map((offer) => (
            <Checkbox
              key={offer.id}
              name="ids"
              value={offer.id}
              label={offer.label}
              defaultChecked={Boolean(offer.plan)}
            />
          ))}
        </fieldset>
      )}
      {others.length > 0 && (
        <details>
          <summary className="cursor-pointer font-medium">Move a price here from another plan</summary>
          <div className="mt-1.5 space-y-1.5">
            {others.map((offer) => (
              <Checkbox
                key={offer.id}
                name="ids"
                value={offer.id}
                label={`${offer.label} (now in ${offer.plan?.name})`}
              />
            ))}
          </div>
        </details>
      )}
      <Field
        label="Other price or product ids"
        name="other_ids"
        placeholder="pri_… pro_…"
        hint="A product id covers all of its prices."
      />
    </>
  );
}
