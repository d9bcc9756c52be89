import { sql, type Expression, type SqlBool } from 'kysely';
import { keyIdentity, type Profile } from '../../domain/gate/key';
import { NO_VOTES, type VoteCounts } from '../../domain/gate/signal';
import type { Recall } from '../../domain/ports/feedback-repositories';
import { fingerprintOf, NO_QUESTION } from '../../domain/questions/question';
import type { Recalled } from '../../domain/ranking/feedback';
import { NONE_ADMITTED, RECALLED_EVENTS, type Admitted } from '../../domain/ranking/uses';
import { RECALLED_VOTERS } from '../../domain/ranking/votes';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { atMost, lookup, type Inputs, type RowOf } from '../sql/statements';
import { admittedOf } from './cues';
import { EVIDENCE_COLUMNS, evidenceOf, ofProfile, votesOf } from './key-rows';
import type { KnownCues } from './known-cues';
import { IS_IMPLICIT } from './log-rows';
import { recalledIn } from './vote-rows';

type Input = Profile & { readonly fingerprint: string; readonly known: number };

/** In place of a revision: the key's events are not known, or are not wanted. */
const [UNKNOWN, UNWANTED] = [-1, -2];

/** A key's latest admitted events that have a question. One index holds all that ranking reads. */
export const latestAdmitted = ({ db }: Compiler, keySeq: Expression<number>) =>
  db
    .selectFrom('foldgate_events')
    .where('key_seq', '=', keySeq)
    .where('cue', 'is not', null)
    .where(IS_IMPLICIT)
    .orderBy('at_ms', 'desc')
    .limit(atMost(RECALLED_EVENTS));

const onlyIf = (condition: Expression<SqlBool>, text: Expression<unknown>) =>
  sql<string | null>`case when ${condition} then ${text} end`;

/** A row for each event would cost far more than the ranking, so each key's come as one text. */
const selectRecalled = lookup(
  'foldgate_keys',
  ['target_id'],
  (keys, compiler, input: Inputs<Input>) => {
    const { db, engine } = compiler;
    const joined = (column: string, rows: Expression<unknown>) =>
      sql`(select ${engine.batch.joined(sql.id(column))} from ${rows} as latest)`;
    const keySeq = sql.ref<number>('foldgate_keys.seq');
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
    const needsCues = sql<SqlBool>`${input.known} not in (revision, ${sql.lit(UNWANTED)})`;
    return ofProfile(keys, input).select([
      ...EVIDENCE_COLUMNS,
      'revision',
      onlyIf(needsCues, joined('cue', latestAdmitted(compiler, keySeq).select('cue'))).as('cues'),
      onlyIf(hasVotes, joined('recalled', voters)).as('voters'),
      onlyIf(hasVotes, votesFor(input.fingerprint)).as('same_votes'),
      onlyIf(hasVotes, votesFor(sql.lit(NO_QUESTION))).as('general_votes'),
    ]);
  },
  { extra: { known: 'integer' } },
);

/** In the order of the targets, with a gap for each unknown one. */
export async function recalledKeys(
  session: Session,
  recall: Recall,
  targetIds: readonly string[],
  known: KnownCues | undefined,
): Promise<(Recalled | undefined)[]> {
  const { namespace, profileId, question } = recall;
  const isAsked = question !== NO_QUESTION;
  const names = targetIds.map((targetId) => keyIdentity({ namespace, profileId, targetId }));
  const entries = isAsked ? names.map((name) => known?.get(name)) : [];
  const inputs = targetIds.map((target_id, index) => ({
    target_id,
    known: isAsked ? (entries[index]?.revision ?? UNKNOWN) : UNWANTED,
  }));

  const keys = new Array<Recalled | undefined>(targetIds.length).fill(undefined);
  const shared = { namespace, profileId, fingerprint: fingerprintOf(question) };
  for (const row of await session.send(selectRecalled(inputs, shared))) {
    const { input, revision, cues } = row;
    const entry = entries[input];
    let admitted = entry?.revision === revision ? entry.admitted : NONE_ADMITTED;
    if (cues !== null) {
      admitted = admittedOf(cues.split(','));
      known?.set(names[input]!, { revision, admitted });
    }
    keys[input] = recalledOf(row, admitted, recall);
  }
  return keys;
}

type Row = RowOf<typeof selectRecalled>;

function recalledOf(row: Row, admitted: Admitted, { question }: Recall): Recalled {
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
