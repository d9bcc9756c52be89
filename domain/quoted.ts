const QUOTED_LENGTH = 80;
const IDS_IN_MESSAGE = 3;

/** A user's text as it appears in a message: delimited, on one line, and short. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text);
}

export function quotedList(ids: readonly string[]): string {
  const more = ids.length > IDS_IN_MESSAGE ? ` and ${ids.length - IDS_IN_MESSAGE} more` : '';
  return ids.slice(0, IDS_IN_MESSAGE).map(quoted).join(', ') + more;
}
