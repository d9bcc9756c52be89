import { sql, type Expression, type SqlBool } from 'kysely';
import type { Profile } from '../../domain/gate/key';
import type { RecalledKey } from '../../domain/ports/feedback-repositories';
import type { Admitted } from '../../domain/ranking/lessons';
import { RECALLED_EVENTS, RECALLED_VOTES } from '../../domain/ranking/question-evidence';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { lookup, type Inputs, type RowOf } from '../sql/statements';
import { admittedIn } from './cues';
import { byTarget, EVIDENCE_COLUMNS, evidenceOf, ofProfile } from './key-rows';
import type { KnownCues } from './known-cues';
import { IS_IMPLICIT } from './log-rows';

type Recall = Profile & { readonly sinceMs: number };

/**
 * A limit whose value no planner knows. For a parameter, SQLite compiles the statement again at each
 * call. For a number, PostgreSQL may plan to sort all of a key's rows, if there are few so far.
 */
const atMost = (count: number) => sql<number>`(select ${sql.lit(count)})`;

/** A key's latest admitted events that have a question. One index holds all that ranking reads. */
export const latestAdmitted = (
  { db }: Compiler,
  keySeq: Expression<number>,
  sinceMs: Expression<number>,
) =>
  db
    .selectFrom('foldgate_events')
    .where('key_seq', '=', keySeq)
    .where('cue', 'is not', null)
    .where(IS_IMPLICIT)
    .where('at_ms', '>=', sinceMs)
    .orderBy('at_ms', 'desc')
    .limit(atMost(RECALLED_EVENTS));

/** A key with more folded rows than this is busy, and its events are read only if they are not known. */
const FEW_ROWS = 8;

/** A row for each event would cost far more than the ranking, so each key's come as one text. */
function recalling(hasCues: Expression<SqlBool>) {
  return lookup('foldgate_keys', ['target_id'], (keys, compiler, recall: Inputs<Recall>) => {
    const { db, engine } = compiler;
    const joined = (column: string, rows: Expression<unknown>) =>
      sql<string | null>`(select ${engine.batch.joined(sql.id(column))} from ${rows} as latest)`;
    const keySeq = sql.ref<number>('foldgate_keys.seq');
    const admitted = latestAdmitted(compiler, keySeq, recall.sinceMs);
    const votes = db
      .selectFrom('foldgate_votes')
      .select('seq')
      .where('key_seq', '=', keySeq)
      .where('fingerprint', 'is not', null)
      .orderBy('seq', 'desc')
      .limit(atMost(RECALLED_VOTES));
    // A new event raises `folded`, and a lost one `removals`. A key that was erased and made again
    // may have the same counts, but no event's number is ever used twice.
    const revision = sql`${admitted.select('seq').limit(atMost(1))} || ' ' || folded || ' ' || removals`;
    return ofProfile(keys, recall).select([
      'seq',
      ...EVIDENCE_COLUMNS,
      onlyIf(hasCues, joined('cue', admitted.select('cue'))).as('cues'),
      onlyIf(sql`folded > ${sql.lit(FEW_ROWS)}`, revision).as('revision'),
      onlyIf(sql`upvotes + downvotes + corrections > 0`, joined('seq', votes)).as('vote_seqs'),
    ]);
  });
}

const onlyIf = (condition: Expression<SqlBool>, text: Expression<unknown>) =>
  sql<string | null>`case when ${condition} then ${text} end`;

const selectWithCues = recalling(sql`true`);
const selectWithFewCues = recalling(sql`folded <= ${sql.lit(FEW_ROWS)}`);

/** In the order of the targets, with a gap for each unknown one. */
export async function recalledKeys(
  session: Session,
  targetIds: readonly string[],
  recall: Recall,
  known: KnownCues | undefined,
): Promise<(RecalledKey | undefined)[]> {
  const keys = new Array<RecalledKey | undefined>(targetIds.length).fill(undefined);
  const unknown: number[] = [];
  const select = known ? selectWithFewCues : selectWithCues;
  for (const row of await session.send(select(byTarget(targetIds), recall))) {
    const admitted =
      known && row.revision ? known.get(row.revision, recall.sinceMs) : admittedIn(row.cues);
    if (admitted) keys[row.input] = recalledKeyOf(row, admitted);
    else unknown.push(row.input);
  }

  // The whole key is read again, so that its counts, events and revision are of one moment.
  const unknownIds = unknown.map((position) => targetIds[position]!);
  for (const row of await session.send(selectWithCues(byTarget(unknownIds), recall))) {
    const admitted = admittedIn(row.cues);
    if (row.revision) known?.set(row.revision, recall.sinceMs, admitted);
    keys[unknown[row.input]!] = recalledKeyOf(row, admitted);
  }
  return keys;
}

function recalledKeyOf(row: RowOf<typeof selectWithCues>, admitted: Admitted[]): RecalledKey {
  const voteIds = row.vote_seqs?.split(',').map(Number) ?? [];
  return { keyId: row.seq, evidence: evidenceOf(row), admitted, voteIds };
}
