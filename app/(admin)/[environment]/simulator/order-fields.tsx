'use client';

import { type ReactNode, useState } from 'react';
import { INTERVAL_UNITS } from '@/lib/core/billing';
import { NEW_BUYER, possibleSteps, type SimulatedItem, type Step, STEP_DEFAULTS } from '@/lib/core/steps';
import { Field, SelectField } from '@/components/ui/field';
import { useHydrated } from '@/components/ui/hydrated';
import { plural } from '@/lib/platform/format';
import type { OfferedPrice } from '@/lib/simulator/steps/prices';
import { labelOf, TYPED_PRICE } from './names';

interface Props {
  step: Step;
  prices: OfferedPrice[];
  /** What the subscription has now, for a change of plan. */
  current?: SimulatedItem;
}

export function OrderFields({ step, prices, current }: Props): ReactNode {
  const once = step === 'buy-once';
  const offered = prices
    .filter(({ oneTime }) => oneTime === once)
    .map(({ id, label }): [string, string] => [id, label]);
  const [price, setPrice] = useState(current ? '' : (offered[0]?.[0] ?? ''));
  const [typed, setTyped] = useState('');
  const chosen = price === TYPED_PRICE ? typed.trim() : price || current?.price;
  const interval = prices.find(({ id }) => id === chosen)?.interval;
  return (
    <>
      <SelectField
        label="Price"
        name="price"
        value={price}
        disabled={!useHydrated()}
        onChange={({ target }) => setPrice(target.value)}
        options={[...offered, ['', current ? 'The same price' : 'A test price'], [TYPED_PRICE, 'Type a price’s id…']]}
      />
      {price === TYPED_PRICE && (
        <Field
          label="Price id"
          name="typed"
          placeholder="pri_…"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          required
        />
      )}
      <div className="flex flex-wrap gap-4">
        <Field
          label="Quantity"
          name="quantity"
          type="number"
          min={1}
          defaultValue={current?.quantity ?? STEP_DEFAULTS.quantity}
          required
        />
        {!once && !interval && (
          <SelectField
            label="Billed every"
            name="interval"
            defaultValue={(current ?? STEP_DEFAULTS).interval.unit}
            options={INTERVAL_UNITS.map((unit) => [unit, unit])}
          />
        )}
        {step === 'trial' && (
          <Field
            label="Trial days"
            name="trialDays"
            type="number"
            min={1}
            defaultValue={STEP_DEFAULTS.trialDays}
            required
          />
        )}
      </div>
      {!once && interval && (
        <p className="text-muted">
          Billed every {interval.count === 1 ? interval.unit : plural(interval.count, interval.unit)}, as it is in
          Paddle.
        </p>
      )}
    </>
  );
}

export function FirstStepFields({ prices }: Pick<Props, 'prices'>): ReactNode {
  const [step, setStep] = useState<Step>('subscribe');
  return (
    <>
      <SelectField
        label="First step"
        name="step"
        value={step}
        disabled={!useHydrated()}
        onChange={({ target }) => setStep(target.value as Step)}
        options={possibleSteps(NEW_BUYER).map((each) => [each, labelOf(each)])}
      />
      {/* One-time prices are another list, so the choice starts afresh. */}
      <OrderFields key={String(step === 'buy-once')} step={step} prices={prices} />
    </>
  );
}
