/** Pasted text often ends in a space. An id that the form suggested is the site's own, so it is kept exactly. */
export function typedId(text: string, suggested: string | undefined): string | undefined {
  return (text === suggested ? text : text.trim()) || undefined;
}
