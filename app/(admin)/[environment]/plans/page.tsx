import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Badge } from '@/components/ui/badge';
import { Callout } from '@/components/ui/callout';
import { Card, Empty, Facts, Row } from '@/components/ui/card';
import { Id } from '@/components/ui/copy';
import { PageHeader } from '@/components/ui/page-header';
import { guardPage } from '@/lib/admin/auth/guard';
import { listUnmappedPrices, pricesById, productNames } from '@/lib/billing/catalogue/prices';
import { currentRules } from '@/lib/billing/rules/rules';
import type { PageProps } from '../../query';
import { remove, stopIgnoring, takeBack } from './actions';
import { MapPrice } from './map-price';
import { PlanDialog } from './plan-dialog';

export const metadata: Metadata = { title: 'Plans' };

const MOST_UNMAPPED = 100;

export default async function PlansPage(props: PageProps): Promise<ReactNode> {
  const visit = await guardPage(props.params);
  const { environment } = visit;
  const rules = await currentRules(environment);
  const { catalogue, mapping } = rules;
  const [unmapped, prices, products] = await Promise.all([
    listUnmappedPrices(environment, mapping, MOST_UNMAPPED),
    pricesById(environment, [...mapping.prices.keys()]),
    productNames(environment, [...mapping.products.keys()]),
  ]);
  const labelOf = (id: string): string => prices.get(id)?.label ?? `Every price of ${products.get(id) ?? id}`;
  const named = (id: string): ReactNode => (
    <span className="flex flex-wrap items-center gap-x-2">
      {labelOf(id) !== id && labelOf(id)}
      <span className="text-muted">
        <Id short={labelOf(id) !== id} id={id} />
      </span>
    </span>
  );
  const offers = [
    ...catalogue.plans.flatMap(({ key, name, price_ids, product_ids }) =>
      [...price_ids, ...product_ids].map((id) => ({ id, label: labelOf(id), plan: { key, name } })),
    ),
    ...unmapped,
  ];
  const editable = visit.isAdmin && !rules.fromSite;
  const ignored = [...catalogue.ignored_price_ids, ...catalogue.ignored_product_ids];

  return (
    <>
      <PageHeader
        title="Plans"
        lead="What your site asks about, and the Paddle prices that grant it. A change takes effect at once."
        actions={editable && <PlanDialog offers={offers} />}
      />
      {rules.fromSite && (
        <Callout
          tone="info"
          title="Your site manages this catalogue"
          actions={
            visit.isAdmin && (
              <ActionDialog
                small
                label="Take it back"
                title="Edit the catalogue here?"
                lead="The next time your site pushes its catalogue, that replaces your changes."
                action={takeBack}
              />
            )
          }
        >
          It was pushed through the API, so it is read-only here.
        </Callout>
      )}
      {catalogue.plans.length === 0 && (
        <div className="panel">
          <Empty title="No plans yet">
            Without plans your site can still ask whether someone has access at all. Add one to ask what they have
            access to.
          </Empty>
        </div>
      )}
      <div className="grid items-start gap-5 empty:hidden xl:grid-cols-2">
        {catalogue.plans.map((plan) => (
          <Card
            key={plan.key}
            title={plan.name}
            actions={
              editable && (
                <>
                  <PlanDialog plan={plan} offers={offers} />
                  <ActionDialog
                    small
                    tone="danger"
                    label="Remove"
                    title={`Remove ${plan.name}?`}
                    lead="Its prices become unmapped. If anyone would lose access, you see who first."
                    action={remove}
                    values={{ key: plan.key }}
                  />
                </>
              )
            }
          >
            <Facts
              facts={{
                Key: <Id id={plan.key} />,
                Features: plan.features.length > 0 && (
                  <span className="flex flex-wrap gap-1">
                    {plan.features.map((feature) => (
                      <Badge key={feature}>{feature}</Badge>
                    ))}
                  </span>
                ),
                'Granted by':
                  plan.price_ids.length + plan.product_ids.length === 0 ? (
                    'No price yet, so only by a grant.'
                  ) : (
                    <ul>
                      {[...plan.price_ids, ...plan.product_ids].map((id) => (
                        <li key={id}>{named(id)}</li>
                      ))}
                    </ul>
                  ),
              }}
            />
          </Card>
        ))}
      </div>
      {unmapped.length > 0 && (
        <Card
          title="Prices in no plan"
          lead={`Seen in events or in Paddle’s list.${unmapped.length === MOST_UNMAPPED ? ` These are the first ${MOST_UNMAPPED}.` : ''}`}
          flush
        >
          {unmapped.map((price) => (
            <Row key={price.id} actions={<MapPrice visit={visit} rules={rules} price={price} />}>
              <p className="flex flex-wrap items-center gap-x-2">
                {price.label}
                <span className="text-muted">
                  <Id short id={price.id} />
                </span>
              </p>
            </Row>
          ))}
        </Card>
      )}
      {ignored.length > 0 && (
        <Card
          title="Ignored"
          lead="Another product’s. A subscription with only these grants nothing and raises nothing."
          flush
        >
          {ignored.map((id) => (
            <Row
              key={id}
              actions={
                editable && (
                  <ActionDialog
                    small
                    label="Stop ignoring"
                    title="Stop ignoring it?"
                    lead={labelOf(id)}
                    action={stopIgnoring}
                    values={{ id }}
                  />
                )
              }
            >
              {named(id)}
            </Row>
          ))}
        </Card>
      )}
    </>
  );
}
