import { sql, type Expression, type SqlBool } from 'kysely';
import { NO_VOTES, type VoteCounts } from '../../domain/gate/signal';
import type { Recall } from '../../domain/ports/feedback-repositories';
import { fingerprintOf, NO_QUESTION } from '../../domain/questions/question';
import type { Recalled } from '../../domain/ranking/feedback';
import { RECALLED_EVENTS, type Admitted } from '../../domain/ranking/uses';
import { RECALLED_VOTERS } from '../../domain/ranking/votes';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { atMost, lookup, type Inputs, type RowOf } from '../sql/statements';
import { admittedOf } from './cues';
import { byTarget, EVIDENCE_COLUMNS, evidenceOf, ofProfile, votesOf } from './key-rows';
import type { KnownCues } from './known-cues';
import { IS_IMPLICIT } from './log-rows';
import { recalledIn } from './vote-rows';

type Input = Omit<Recall, 'question'> & { readonly fingerprint: string };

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

const onlyIf = (condition: Expression<SqlBool>, text: Expression<unknown>) =>
  sql<string | null>`case when ${condition} then ${text} end`;

/** A row for each event would cost far more than the ranking, so each key's come as one text. */
function recalling(hasCues: Expression<SqlBool>, hasRevision: Expression<SqlBool>) {
  return lookup('foldgate_keys', ['target_id'], (keys, compiler, input: Inputs<Input>) => {
    const { db, engine } = compiler;
    const joined = (column: string, rows: Expression<unknown>) =>
      sql`(select ${engine.batch.joined(sql.id(column))} from ${rows} as latest)`;
    const keySeq = sql.ref<number>('foldgate_keys.seq');
    const admitted = latestAdmitted(compiler, keySeq, input.sinceMs);
    const voters = db
      .selectFrom('foldgate_votes')
      .select('recalled')
      .where('key_seq', '=', keySeq)
      .where('recalled', 'is not', null)
      .orderBy('seq', 'desc')
      .limit(atMost(RECALLED_VOTERS));
    const votesFor = (fingerprint: Expression<string>) =>
      db
        .selectFrom('foldgate_question_votes')
        .select(sql`upvotes || ' ' || downvotes || ' ' || corrections`.as('counts'))
        .where('key_seq', '=', keySeq)
        .where('fingerprint', '=', fingerprint);
    const hasVotes = sql<SqlBool>`upvotes + downvotes + corrections > 0`;
    // A new event raises `folded`, and a lost one `removals`. A key that was erased and made again
    // may have the same counts, but no event's number is ever used twice.
    const revision = sql`${admitted.select('seq').limit(atMost(1))} || ' ' || folded || ' ' || removals`;
    return ofProfile(keys, input).select([
      ...EVIDENCE_COLUMNS,
      onlyIf(hasCues, joined('cue', admitted.select('cue'))).as('cues'),
      onlyIf(hasRevision, revision).as('revision'),
      onlyIf(hasVotes, joined('recalled', voters)).as('voters'),
      onlyIf(hasVotes, votesFor(input.fingerprint)).as('same_votes'),
      onlyIf(hasVotes, votesFor(sql.lit(NO_QUESTION))).as('general_votes'),
    ]);
  });
}

const IS_BUSY = sql<SqlBool>`folded > ${sql.lit(FEW_ROWS)}`;
const selectWithCues = recalling(sql`true`, IS_BUSY);
const selectWithFewCues = recalling(sql`not ${IS_BUSY}`, IS_BUSY);
const selectWithoutCues = recalling(sql`false`, sql`false`);

/** In the order of the targets, with a gap for each unknown one. */
export async function recalledKeys(
  session: Session,
  recall: Recall,
  targetIds: readonly string[],
  known: KnownCues | undefined,
): Promise<(Recalled | undefined)[]> {
  const { question, sinceMs } = recall;
  const input = { ...recall, fingerprint: fingerprintOf(question) };
  const keys = new Array<Recalled | undefined>(targetIds.length).fill(undefined);
  const unknown: number[] = [];
  const withCues = known ? selectWithFewCues : selectWithCues;
  const select = question === NO_QUESTION ? selectWithoutCues : withCues;
  for (const row of await session.send(select(byTarget(targetIds), input))) {
    const admitted = known && row.revision ? known.get(row.revision, sinceMs) : admittedIn(row);
    if (admitted) keys[row.input] = recalledOf(row, admitted, recall);
    else unknown.push(row.input);
  }

  // The whole key is read again, so that its counts, events and revision are of one moment.
  const unknownIds = unknown.map((position) => targetIds[position]!);
  for (const row of await session.send(selectWithCues(byTarget(unknownIds), input))) {
    const admitted = admittedIn(row);
    if (row.revision) known?.set(row.revision, sinceMs, admitted);
    keys[unknown[row.input]!] = recalledOf(row, admitted, recall);
  }
  return keys;
}

type Row = RowOf<typeof selectWithCues>;

const admittedIn = ({ cues }: Row) => cues?.split(',').map(admittedOf) ?? [];

function recalledOf(row: Row, admitted: Admitted[], { question }: Recall): Recalled {
  return {
    evidence: evidenceOf(row),
    admitted,
    sameVotes: question === NO_QUESTION ? NO_VOTES : countsIn(row.same_votes),
    generalVotes: countsIn(row.general_votes),
    voters: row.voters?.split(',').map(recalledIn) ?? [],
  };
}

function countsIn(text: string | null): VoteCounts {
  if (text === null) return NO_VOTES;
  const [upvotes = 0, downvotes = 0, corrections = 0] = text.split(' ').map(Number);
  return votesOf({ upvotes, downvotes, corrections });
}
