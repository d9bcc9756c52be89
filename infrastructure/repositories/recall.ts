import { sql, type Expression } from 'kysely';
import type { Profile } from '../../domain/gate/key';
import type { RecalledKey } from '../../domain/ports/feedback-repositories';
import type { Recall } from '../../domain/ranking/question-evidence';
import type { Compiler } from '../sql/compiler';
import { lookup, type Inputs, type RowOf } from '../sql/statements';
import { admittedIn } from './cues';
import { EVIDENCE_COLUMNS, evidenceOf, ofProfile } from './key-rows';
import { IS_IMPLICIT } from './log-rows';

/** A key's latest admitted events that have a question. One index holds all that ranking reads. */
export const latestAdmitted = (
  { db }: Compiler,
  keySeq: Expression<number>,
  recall: Inputs<Recall>,
) =>
  db
    .selectFrom('foldgate_events')
    .where('key_seq', '=', keySeq)
    .where('cue', 'is not', null)
    .where(IS_IMPLICIT)
    .where('at_ms', '>=', recall.sinceMs)
    .orderBy('at_ms', 'desc')
    .limit(recall.events);

/** A row for each event would cost far more than the ranking, so each key's come as one text. */
export const selectRecalled = lookup(
  'foldgate_keys',
  ['target_id'],
  (keys, compiler, recall: Inputs<Recall & Profile>) => {
    const { db, engine } = compiler;
    const joined = (column: string, rows: Expression<unknown>) =>
      sql<string | null>`(select ${engine.batch.joined(sql.id(column))} from ${rows} as latest)`;
    const keySeq = sql.ref<number>('foldgate_keys.seq');
    const votes = db
      .selectFrom('foldgate_votes')
      .select('seq')
      .where('key_seq', '=', keySeq)
      .where('fingerprint', 'is not', null)
      .orderBy('seq', 'desc')
      .limit(recall.votes);
    return ofProfile(keys, recall).select([
      'seq',
      ...EVIDENCE_COLUMNS,
      joined('cue', latestAdmitted(compiler, keySeq, recall).select('cue')).as('cues'),
      joined('seq', votes).as('vote_seqs'),
    ]);
  },
);

export function recalledKeyOf(row: RowOf<typeof selectRecalled>): RecalledKey {
  return {
    keyId: row.seq,
    evidence: evidenceOf(row),
    admitted: admittedIn(row.cues ?? ''),
    voteIds: row.vote_seqs?.split(',').map(Number) ?? [],
  };
}
