const QUOTED_LENGTH = 80;

/** A user's text as it appears in a message: delimited, on one line, and short. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text);
}

export function quotedList(ids: readonly string[], most = 3): string {
  const more = ids.length > most ? ` and ${ids.length - most} more` : '';
  return ids.slice(0, most).map(quoted).join(', ') + more;
}
