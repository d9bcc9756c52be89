import { quoted } from '../terminal';

// These guesses never map a column. They only make the import stop and ask the user what the column is.

const TIME_NAME =
  /\b(time|date|timestamp|datetime|ts|dt|day|epoch)\b|timestamp|datetime|^(event|click|creation)(time|date)|\b(when|created|updated|modified)( ?(at|on))?$|\w (at|on)$|^occurredat$/;
const TIME_VALUE =
  /^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?!\d)|^1\d{9}((\d{3}){1,3}|\.\d+)?$/;
const TIME_OF_DAY = /\d:\d\d|^1\d{9}/;
const PERSON_NAME =
  /\b(user|actor|person|author|voter|rater|reviewer|annotator|customer|visitor|member|account|client|creator|usr)( ?(pseudo )?(id|name|email|uuid|key|hash|login))?$|\b(who|uid|e ?mail|by|(distinct|anon|anonymous) ?id)$/;
/** One of these is not a person, but its votes are one person's. */
const SESSION_NAME =
  /\b(session|sess|visit|cookie|device|browser|conversation|conv|thread|chat)( ?(id|uuid|key|hash|token))?$|\b(sid|cid|ip( ?address)?)$|sess(ion)?id$/;
const QUERY_NAME =
  /(query|question|\bprompt|utterance|keywords?|\bsearch ?(terms?|phrase|words?)?)( ?(text|string|str))?$|^(q|qry|kw|terms?)$|\bq$/;

const KINDS = {
  at: {
    looks: "like the events' time, and without it old events would count as new",
    waived: 'to date every row now',
    likenessOf: (words: string, value: string) =>
      Number(TIME_NAME.test(words)) +
      (TIME_VALUE.test(value) && !/\bid$/.test(words) ? 2 + Number(TIME_OF_DAY.test(value)) : 0),
  },
  actorId: {
    looks: 'like who acted, and without it one person could vote many times',
    waived: 'to take each row as from another person',
    likenessOf: (words: string) =>
      Math.max(
        2 * Number(PERSON_NAME.test(words)) * (/id$/.test(words) ? 2 : 1),
        Number(SESSION_NAME.test(words)),
      ),
  },
  query: {
    looks: 'like the query, and without it feedback would count for every question',
    waived: 'to import no queries',
    likenessOf: (words: string) => Number(QUERY_NAME.test(words)),
  },
};

const wordsOf = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, ' ')
    .trim();

/** For each of the fields, a message if an unused column looks like it. `unused` has first values. */
export function lookalikeProblems(
  fields: readonly (keyof typeof KINDS)[],
  unused: ReadonlyMap<string, unknown>,
): string[] {
  return fields.flatMap((field) => {
    const { looks, waived, likenessOf } = KINDS[field];
    const [likeliest, ...others] = [...unused]
      .map(([name, value]) => ({
        name: quoted(name.trim()),
        likeness: likenessOf(wordsOf(name), String(value)),
      }))
      .filter(({ likeness }) => likeness > 0)
      .sort((a, b) => b.likeness - a.likeness)
      .map(({ name }) => name);
    if (likeliest === undefined) return [];
    const rivals = others.length > 0 ? ` (or ${others.slice(0, 3).join(', ')})` : '';
    return `The column ${likeliest}${rivals} looks ${looks}. Give --column ${field}=${likeliest}, or --column ${field}= ${waived}.`;
  });
}
