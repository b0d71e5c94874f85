import clsx from 'clsx';
import { type ComponentProps, type ReactNode, useId } from 'react';

interface Described {
  label: string;
  hint?: ReactNode;
}

function Labelled({
  label,
  hint,
  control,
}: Described & { control: (ids: { id: string; 'aria-describedby'?: string }) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="grid gap-1.5">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {control({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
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
      : 'control';
  return (
    <Labelled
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
