'use client';

import clsx from 'clsx';
import { type AriaAttributes, type ComponentProps, createContext, type ReactNode, use, useId } from 'react';

/** A form's error, with the name of the field that it is about. */
export const FieldErrorContext = createContext<{ field: string; error: string } | null>(null);

interface Described {
  label: string;
  hint?: ReactNode;
}

/** The API writes an error as a path and a fragment, such as "plans.1.key: must not be empty". */
function inWords(label: string, error: string): string {
  return error.endsWith('.') ? error : `${label} ${error.replace(/^[\w.]+: /, '')}.`;
}

function Labelled({
  name,
  label,
  hint,
  control,
}: Described & {
  name?: string;
  control: (props: AriaAttributes & { id: string; 'data-shows-errors': true }) => ReactNode;
}): ReactNode {
  const id = useId();
  const reported = use(FieldErrorContext);
  const error = reported && reported.field === name ? inWords(label, reported.error) : null;
  const described = clsx(error && `${id}-error`, hint && `${id}-hint`) || undefined;
  return (
    <div className="grid gap-1.5">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {control({
        id,
        'aria-describedby': described,
        'aria-invalid': error ? true : undefined,
        'data-shows-errors': true,
      })}
      {error && (
        <p id={`${id}-error`} role="alert" className="max-w-md text-[13px] font-medium text-bad">
          {error}
        </p>
      )}
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

export function Field({ label, hint, ...props }: Described & ComponentProps<'input'>): ReactNode {
  const look =
    props.type === 'file'
      ? 'file:mr-3 file:h-9 file:rounded-lg file:border file:border-edge file:bg-surface file:px-3 file:font-medium'
      : 'control aria-invalid:border-bad';
  return (
    <Labelled
      name={props.name}
      label={label}
      hint={hint}
      control={(ids) => (
        <input
          autoComplete="off"
          spellCheck={false}
          {...ids}
          {...props}
          className={clsx(look, props.type === 'number' ? 'w-32' : 'w-full max-w-md')}
        />
      )}
    />
  );
}

export function SelectField({
  label,
  hint,
  options,
  ...props
}: Described & ComponentProps<'select'> & { options: [value: string, label: string][] }): ReactNode {
  return (
    <Labelled
      name={props.name}
      label={label}
      hint={hint}
      control={(ids) => (
        <select {...ids} {...props} className="control w-full max-w-md">
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    />
  );
}

export function Checkbox({ label, ...props }: { label: ReactNode } & ComponentProps<'input'>): ReactNode {
  return (
    <label className="flex items-start gap-2">
      <input type="checkbox" {...props} className="mt-0.5 size-4 shrink-0" />
      <span>{label}</span>
    </label>
  );
}
