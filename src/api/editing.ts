import { MAX_PIN_BYTES } from '../../domain/limits';
import { wordsOf, type PinKind } from '../../domain/pins/pin';
import { rowsOf } from '../../domain/upkeep/job';
import { checked, fields, parse } from '../input/parse';
import { id, keyFields, namespace, textProblem } from '../input/values';
import type { Context, KeyInput } from './context';

export interface PinInput extends KeyInput {
  /** It holds for every query that has all the words of this one. */
  query?: string | undefined;
}

export interface Pin {
  readonly namespace: string;
  readonly profileId: string;
  readonly targetId: string;
  readonly kind: PinKind;
  /** `null` for a target that is hidden for all queries. */
  readonly query: string | null;
  /** Epoch milliseconds. */
  readonly at: number;
}

/** An editor's decisions. They hold whatever the feedback is, and each call can be sent again. */
export interface Editing {
  /** Puts the target first, if it is a candidate. */
  pin(input: PinInput & { query: string }): Promise<{ added: boolean }>;
  /** Leaves the target out, for all queries by default. It is not access control. */
  hide(input: PinInput): Promise<{ added: boolean }>;
  /** Undoes a `pin` or a `hide` that has the same words. */
  unpin(input: PinInput): Promise<{ removed: number }>;
  /** Both kinds, oldest first. Without `profileId`, those of every profile. */
  pins(input?: { namespace?: string | undefined; profileId?: string | undefined }): Promise<Pin[]>;
}

const query = checked<string>(
  (value) =>
    textProblem(value, MAX_PIN_BYTES) ??
    (wordsOf(value as string) ? undefined : 'must not be blank'),
);
const forWords = fields({ ...keyFields, query });
const forWordsOrAll = fields({ ...keyFields, query: query.optional() });
const scope = fields({ namespace, profileId: id.optional() });

export function editing(context: Context): Editing {
  const { access, clock } = context;
  async function add(kind: PinKind, input: PinInput) {
    const { query, ...key } = parse(kind === 'pin' ? forWords : forWordsOrAll, input);
    const pin = { ...key, kind, words: wordsOf(query), query: query ?? null, atMs: clock.now() };
    return { added: (await access.atomicUnit(({ pins }) => pins.add([pin]))) > 0 };
  }

  return {
    pin: (input) => add('pin', input),
    hide: (input) => add('hide', input),

    async unpin(input) {
      const { query, ...key } = parse(forWordsOrAll, input);
      const pin = { ...key, words: wordsOf(query) };
      return { removed: await access.atomicUnit(({ pins }) => pins.remove(pin)) };
    },

    async pins(input = {}) {
      const [filter, job] = [parse(scope, input), { ...context, report() {} }];
      const listed: Pin[] = [];
      for await (const rows of rowsOf(job, 'pins', ({ pins }, at) => pins.page(filter, at)))
        for (const { namespace, profileId, targetId, kind, query, atMs } of rows)
          listed.push({ namespace, profileId, targetId, kind, query, at: atMs });
      return listed;
    },
  };
}
