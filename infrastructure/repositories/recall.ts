import { sql, type Expression } from 'kysely';
import type { RecalledKey } from '../../domain/ports/feedback-repositories';
import type { Recall } from '../../domain/ranking/question-evidence';
import type { Compiler } from '../sql/compiler';
import { lookup, type Inputs, type RowOf } from '../sql/statements';
import { EVIDENCE_COLUMNS, evidenceOf, KEY_COLUMNS } from './key-rows';
import { IS_IMPLICIT, SIGNAL_CODES } from './log-rows';

/** Weights travel as whole billionths of the cap, which are much cheaper to print than fractions. */
const WEIGHT_SCALE = 1e9;

/** A key's latest admitted events that have a question. One index holds all that ranking reads. */
export const latestAdmitted = (
  { db }: Compiler,
  keySeq: Expression<number>,
  recall: Inputs<Recall>,
) =>
  db
    .selectFrom('foldgate_events')
    .where('key_seq', '=', keySeq)
    .where('words', 'is not', null)
    .where(IS_IMPLICIT)
    .where('at_ms', '>=', recall.sinceMs)
    .orderBy('at_ms', 'desc')
    .limit(recall.events);

/** A row for each event would cost far more than the ranking, so each key's come as one text. */
export const selectRecalled = lookup(
  'foldgate_keys',
  KEY_COLUMNS,
  (keys, compiler, recall: Inputs<Recall>) => {
    const { db, engine } = compiler;
    const joined = (value: Expression<unknown>) => engine.batch.joined(value);
    const keySeq = sql.ref<number>('foldgate_keys.seq');
    const isFor = sql`signal = ${sql.lit(SIGNAL_CODES.indexOf('implicit_positive'))}`;
    const weight = sql`cast(case when ${isFor} then weight else -weight end / ${recall.cap} * ${sql.lit(WEIGHT_SCALE)} as bigint)`;
    const events = latestAdmitted(compiler, keySeq, recall).select([
      'at_ms',
      'signal',
      'weight',
      'words',
    ]);
    const votes = db
      .selectFrom('foldgate_votes')
      .select('seq')
      .where('key_seq', '=', keySeq)
      .where('fingerprint', 'is not', null)
      .orderBy('seq', 'desc')
      .limit(recall.votes);
    return keys.select([
      'seq',
      ...EVIDENCE_COLUMNS,
      sql<
        string | null
      >`(select ${joined(sql`at_ms`)} || ' ' || ${joined(weight)} || ' ' || ${joined(sql`words`)} from ${events} as latest)`.as(
        'admitted',
      ),
      sql<string | null>`(select ${joined(sql`seq`)} from ${votes} as latest)`.as('vote_seqs'),
    ]);
  },
);

const numbersIn = (list: string | null | undefined) => JSON.parse(`[${list ?? ''}]`) as number[];

export function recalledKeyOf(row: RowOf<typeof selectRecalled>): RecalledKey {
  const [timeList, weightList, wordList] = row.admitted?.split(' ') ?? [];
  const [weights, words] = [numbersIn(weightList), wordList?.split(',') ?? []];
  return {
    keyId: row.seq,
    evidence: evidenceOf(row),
    admitted: numbersIn(timeList).map((atMs, index) => ({
      weight: weights[index]! / WEIGHT_SCALE,
      atMs,
      words: words[index]!,
    })),
    voteIds: numbersIn(row.vote_seqs),
  };
}
