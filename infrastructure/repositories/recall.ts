import { sql, type Expression, type NotNull, type SqlBool } from 'kysely';
import { compositeId, type Profile } from '../../domain/gate/key';
import { NO_VOTES, type VoteCounts } from '../../domain/gate/signal';
import { fingerprintOf, NO_QUESTION, type Question } from '../../domain/questions/question';
import { UNRATED, type Recalled } from '../../domain/ranking/feedback';
import { NONE_ADMITTED, RECALLED_EVENTS } from '../../domain/ranking/uses';
import { RECALLED_VOTERS } from '../../domain/ranking/votes';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { atMost, lookup, type Inputs, type RowOf } from '../sql/statements';
import { admittedOf } from './cues';
import { EVIDENCE_COLUMNS, evidenceOf, keySeqOf, VOTE_COLUMNS, votesOf } from './key-rows';
import { IS_IMPLICIT } from './log-rows';
import type { CachedKey, RecallCache } from './recall-cache';
import { recalledIn } from './vote-rows';

/** The candidates of one ranking. */
export interface Candidates {
  readonly targetIds: readonly string[];
  readonly question: Question;
}

/** The revision of a key that is not there. */
const MISSING = -1;

/** A key's latest admitted events that have a question. One index holds all that ranking reads. */
export const latestAdmitted = ({ db }: Compiler, keySeq: Expression<number>) =>
  db
    .selectFrom('foldgate_events')
    .where('key_seq', '=', keySeq)
    .where('cue', 'is not', null)
    .where(IS_IMPLICIT)
    .orderBy('at_ms', 'desc')
    .limit(atMost(RECALLED_EVENTS));

/**
 * Gives a row for each target whose key has another revision than the one given, or is gone.
 * A key's lists come as one text each, which is much faster than a row for each item.
 */
const selectChanged = lookup(
  undefined,
  [],
  (row, compiler, input: Inputs<Profile & { target: string; revision: number }>) => {
    const { db, engine } = compiler;
    const joined = (column: string, rows: Expression<unknown>) =>
      sql<string | null>`(select ${engine.batch.joined(sql.id(column))} from ${rows} as latest)`;
    const ifVoted = (text: Expression<unknown>) =>
      sql<string | null>`case when upvotes + downvotes + corrections > 0 then ${text} end`;
    const keySeq = sql.ref<number>('foldgate_keys.seq');
    const voters = db
      .selectFrom('foldgate_votes')
      .select('recalled')
      .where('key_seq', '=', keySeq)
      .where('recalled', 'is not', null)
      .orderBy('seq', 'desc')
      .limit(atMost(RECALLED_VOTERS));
    const generalVotes = db
      .selectFrom('foldgate_question_votes')
      .select(sql`upvotes || ' ' || downvotes || ' ' || corrections`.as('counts'))
      .where('key_seq', '=', keySeq)
      .where('fingerprint', '=', sql.lit(NO_QUESTION));
    const isKey = sql<SqlBool>`namespace = ${input.namespace} and profile_id = ${input.profileId} and target_id = ${input.target} and retired_by = 0`;
    return row
      .leftJoin('foldgate_keys', (join) => join.on(isKey))
      .where(sql`coalesce(revision, ${sql.lit(MISSING)})`, '<>', input.revision)
      .select([
        ...EVIDENCE_COLUMNS,
        'revision',
        joined('cue', latestAdmitted(compiler, keySeq).select('cue')).as('cues'),
        ifVoted(joined('recalled', voters)).as('voters'),
        ifVoted(generalVotes).as('general_votes'),
      ])
      .$narrowType<Record<(typeof EVIDENCE_COLUMNS)[number], NotNull>>();
  },
  { extra: { target: 'text', revision: 'integer' } },
);

const selectSameVotes = lookup(
  'foldgate_question_votes',
  ['fingerprint'],
  (counts, compiler, { namespace, profileId, target }: Inputs<Profile & { target: string }>) =>
    counts
      .select(VOTE_COLUMNS)
      .where(
        'key_seq',
        '=',
        keySeqOf(compiler, { namespace, profile_id: profileId, target_id: target }),
      ),
  { extra: { target: 'text' } },
);

const mayHaveVotes = (key: CachedKey | undefined) => !key || key.recalled.voters.length > 0;

/** What each of several rankings in one profile needs of its candidates, in their order. */
export async function recallAll(
  session: Session,
  profile: Profile,
  rankings: readonly Candidates[],
  cache: RecallCache,
  known = new Map<string, CachedKey | undefined>(),
): Promise<Recalled[][]> {
  const nameOf = (targetId: string) => compositeId(profile.namespace, profile.profileId, targetId);
  const asked: { target: string; fingerprint: string; ranking: number; place: number }[] = [];
  rankings.forEach(({ targetIds, question }, ranking) => {
    const fingerprint = fingerprintOf(question);
    targetIds.forEach((target, place) => {
      if (!known.has(target)) known.set(target, cache.get(nameOf(target)));
      if (question !== NO_QUESTION && mayHaveVotes(known.get(target)))
        asked.push({ target, fingerprint, ranking, place });
    });
  });
  const targets = Array.from(known, ([target, key]) => ({
    target,
    revision: key?.revision ?? MISSING,
  }));
  const [changed, sameVotes] = await Promise.all([
    session.send(selectChanged(targets, profile)),
    session.send(selectSameVotes(asked, profile)),
  ]);

  let hasFirstVote = false;
  for (const row of changed) {
    const { target } = targets[row.input]!;
    const key = cachedKeyOf(row);
    hasFirstVote ||= !mayHaveVotes(known.get(target)) && key !== undefined && mayHaveVotes(key);
    known.set(target, key);
    cache.set(nameOf(target), key);
  }
  // The votes for this very question were not asked for, because the key had none in the cache.
  if (hasFirstVote) return recallAll(session, profile, rankings, cache, known);

  const all = rankings.map(({ targetIds }) =>
    targetIds.map((target) => known.get(target)?.recalled ?? UNRATED),
  );
  for (const row of sameVotes) {
    const { ranking, place } = asked[row.input]!;
    all[ranking]![place] = { ...all[ranking]![place]!, sameVotes: votesOf(row) };
  }
  return all;
}

function cachedKeyOf(row: RowOf<typeof selectChanged>): CachedKey | undefined {
  if (row.revision === null) return undefined;
  const recalled = {
    evidence: evidenceOf(row),
    admitted: row.cues === null ? NONE_ADMITTED : admittedOf(row.cues.split(',')),
    sameVotes: NO_VOTES,
    generalVotes: countsIn(row.general_votes),
    voters: row.voters?.split(',').map(recalledIn) ?? [],
  };
  return { revision: row.revision, recalled };
}

function countsIn(text: string | null): VoteCounts {
  if (text === null) return NO_VOTES;
  const [upvotes = 0, downvotes = 0, corrections = 0] = text.split(' ').map(Number);
  return votesOf({ upvotes, downvotes, corrections });
}
