'use client';

import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { toast } from 'sonner';
import { BareButton } from './button';
import { Link } from './link';

function CopyButton({ text, what }: { text: string; what: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toast.error('The browser would not copy. Select the text instead.');
    }
  }
  return (
    <BareButton
      onClick={() => void copy()}
      aria-label={copied ? 'Copied' : `Copy ${what}`}
      className="inline-grid size-6 shrink-0 place-items-center rounded-md text-muted hover:bg-raised hover:text-ink"
    >
      {copied ? <Check className="size-3.5 text-good" aria-hidden /> : <Copy className="size-3.5" aria-hidden />}
    </BareButton>
  );
}

/** `short` keeps the prefix and the end, which is the part that differs. */
export function Id({ id, href, short }: { id: string; href?: string; short?: boolean }): ReactNode {
  const text = (
    <code title={id} className={short ? 'whitespace-nowrap' : undefined}>
      {short && id.length > 18 ? `${id.slice(0, id.indexOf('_') + 1)}…${id.slice(-8)}` : id}
    </code>
  );
  return (
    <span className="inline-flex max-w-full items-center gap-0.5">
      {href ? (
        <Link href={href} className="link">
          {text}
        </Link>
      ) : (
        text
      )}
      <CopyButton text={id} what={id} />
    </span>
  );
}

export function CodeBlock({
  text,
  what,
  children = text,
}: {
  text: string;
  what: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="relative rounded-lg border bg-canvas">
      <pre
        tabIndex={0}
        role="group"
        aria-label={what}
        className="max-h-[36rem] overflow-auto rounded-lg py-2.5 pr-10 pl-3 text-[13px] leading-5 whitespace-pre-wrap"
      >
        <code>{children}</code>
      </pre>
      <span className="absolute top-2 right-3">
        <CopyButton text={text} what={what} />
      </span>
    </div>
  );
}
