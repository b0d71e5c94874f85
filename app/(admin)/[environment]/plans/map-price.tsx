import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Checkbox } from '@/components/ui/field';
import type { Visit } from '@/lib/admin/auth/guard';
import type { NamedPrice } from '@/lib/billing/catalogue/prices';
import type { Rules } from '@/lib/billing/rules/rules';
import { mapPrice } from './actions';
import { PlanChoice } from './plan-choice';

/** The fix for an unmapped price, or who can make it. */
export function MapPrice({
  visit,
  rules,
  price,
  eventId = '',
}: {
  visit: Visit;
  rules: Rules;
  price: NamedPrice;
  eventId?: string;
}): ReactNode {
  if (rules.fromSite)
    return (
      <span className="py-1 text-muted">
        Add <code>{price.id}</code> to your site’s catalogue.
      </span>
    );
  if (!visit.isAdmin) return <span className="py-1 text-muted">An admin can map it.</span>;
  return (
    <ActionDialog
      small
      tone="primary"
      label="Map price"
      submit="Map and replay"
      title="Map this price"
      lead={price.label}
      action={mapPrice}
      values={{ price_id: price.id, event_id: eventId }}
    >
      <PlanChoice plans={rules.catalogue.plans.map(({ key, name }) => [key, name])} />
      {price.product_id && (
        <Checkbox
          name="product_id"
          value={price.product_id}
          label={`Do this for all of ${price.product_name ?? 'its product'}, future and custom prices too`}
        />
      )}
    </ActionDialog>
  );
}
