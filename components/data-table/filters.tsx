'use client';

import { debounce, parseAsString, useQueryStates } from 'nuqs';
import { type ReactNode, useTransition } from 'react';
import { Button } from '../ui/button';
import { useHydrated } from '../ui/hydrated';
import { LoadingBar } from '../ui/link';
import { useShareFilters } from './chosen-filters';

export type Filter = { name: string; label: string } & (
  | { type: 'search' | 'date' | 'datetime-local' }
  /** `any` is what the menu says when nothing is chosen. */
  | { type: 'select'; any: string; options: [value: string, label: string][] }
);

/** Every filter lives in the URL, and changing one goes back to the first page. */
export function Filters({ filters }: { filters: Filter[] }): ReactNode {
  const [loading, startTransition] = useTransition();
  const disabled = !useHydrated();
  const names = [...filters.map(({ name }) => name), 'after'];
  const [values, setValues] = useQueryStates(Object.fromEntries(names.map((name) => [name, parseAsString])), {
    shallow: false,
    startTransition,
  });
  useShareFilters(values);

  return (
    <div className="flex flex-wrap items-center gap-2">
      {filters.map((filter) => {
        const { name, label, type } = filter;
        const control = {
          disabled,
          value: values[name] ?? '',
          onChange: ({ target }: { target: { value: string } }) =>
            void setValues(
              { [name]: target.value || null, after: null },
              type === 'select' ? undefined : { limitUrlUpdates: debounce(250) },
            ),
        };
        if (filter.type === 'select') {
          return (
            <select key={name} aria-label={label} className="control max-w-52" {...control}>
              <option value="">{filter.any}</option>
              {filter.options.map(([value, text]) => (
                <option key={value} value={value}>
                  {text}
                </option>
              ))}
            </select>
          );
        }
        if (type === 'search')
          return (
            <input
              key={name}
              type="search"
              aria-label={label}
              placeholder={label}
              className="control max-w-sm flex-1 basis-56"
              {...control}
            />
          );
        return (
          <label key={name} className="flex items-center gap-2 text-muted">
            {label}
            <input type={type} className="control" {...control} />
          </label>
        );
      })}
      {filters.some(({ name }) => values[name]) && (
        <Button tone="quiet" onClick={() => void setValues(null)}>
          Clear
        </Button>
      )}
      {loading && <LoadingBar />}
    </div>
  );
}
