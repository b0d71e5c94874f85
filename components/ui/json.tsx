import type { ReactNode } from 'react';
import { CodeBlock } from './copy';

/** Beyond this, colouring costs the browser more than it helps. */
const LONGEST_COLOURED = 60_000;

function indented(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

/** Shown indented, and copied exactly as given. */
export function Json({ text, what }: { text: string; what: string }): ReactNode {
  const shown = indented(text);
  const parts = shown.length > LONGEST_COLOURED ? [shown] : shown.split(/^( *"(?:[^"\\\n]|\\.)*":)/m);
  return (
    <CodeBlock text={text} what={what}>
      {parts.map((part, index) =>
        index % 2 ? (
          <span key={index} className="text-accent">
            {part}
          </span>
        ) : (
          part
        ),
      )}
    </CodeBlock>
  );
}
