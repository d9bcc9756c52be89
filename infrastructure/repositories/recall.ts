import { sql, type Expression, type NotNull, type SqlBool } from 'kysely';
import { toDigits } from '../../domain/digits';
import { VOTE_GROUPS, type VoteGroups } from '../../domain/gate/ballot';
import { compositeId, type Profile } from '../../domain/gate/key';
import { fingerprintOf, NO_QUESTION, type Question } from '../../domain/questions/question';
import { queryNumbers, unpacked, type QueryNumbers } from '../../domain/questions/packed-queries';
import {
  recalledEvents,
  recalledVoters,
  UNRATED,
  UNVOTED,
  type Recalled,
} from '../../domain/ranking/recalled';
import { RECALLED_VOTERS } from '../../domain/ranking/select-votes';
import type { Session } from '../sql/session';
import { atMost, lookup, type Inputs, type RowOf } from '../sql/statements';
import { keySeqOf, RANKED_COLUMNS, rankedStateOf, votesOf } from './key-rows';
import { joined, latestTraces } from './memories';
import { queryOfRow } from './queries';
import type { CachedKey, RecallCache } from './recall-cache';
import { EVENT_ID_LENGTH, EVENT_ID_START, TRACE_LENGTH, tracesIn } from './traces';
import { recalledIn } from './vote-rows';

/** The candidates of one ranking. */
export interface Candidates {
  readonly targetIds: readonly string[];
  readonly question: Question;
}

/** The revision of a key that is not there. */
const MISSING = -1;

/** The rows that count a key's votes on one question, one for each group. */
const isGroupOf = (keySeq: Expression<unknown>, fingerprint: Expression<string>) =>
  sql<SqlBool>`key_seq = ${keySeq} and fingerprint between ${fingerprint} and ${fingerprint} || '.'`;

/** A group's mark, and its three counts. */
const groupText = (fingerprint: Expression<string>) =>
  sql<string>`(substr(fingerprint, length(${fingerprint}) + 1) || ' ' || upvotes || ' ' || downvotes || ' ' || corrections)`;

function withGroups(known: VoteGroups, text: string | null): VoteGroups {
  if (text === null) return known;
  const groups = { ...known };
  for (const [mark, ...counts] of text.split(',').map((group) => group.split(' '))) {
    const [upvotes = 0, downvotes = 0, corrections = 0] = counts.map(Number);
    for (const [name, own] of Object.entries(VOTE_GROUPS))
      if (own === mark)
        groups[name as keyof VoteGroups] = votesOf({ upvotes, downvotes, corrections });
  }
  return groups;
}

/**
 * Gives a row for each target whose key has another revision than the one given, or is gone. Only
 * the traces of events after `last` come with their question and sketch.
 */
const selectChanged = lookup(
  undefined,
  [],
  (row, compiler, input: Inputs<Profile & { target: string; revision: number; last: string }>) => {
    const ifVoted = (text: Expression<unknown>) =>
      sql<string | null>`case when upvotes + downvotes + corrections > 0 then ${text} end`;
    const keySeq = sql.ref<number>('foldgate_keys.seq');
    const voters = compiler.db
      .selectFrom('foldgate_votes')
      .select('recalled')
      .where('key_seq', '=', keySeq)
      .where('recalled', 'is not', null)
      .orderBy('seq', 'desc')
      .limit(atMost(RECALLED_VOTERS));
    const none = sql.lit(NO_QUESTION);
    const general = compiler.db
      .selectFrom('foldgate_question_votes')
      .selectAll()
      .where(isGroupOf(keySeq, none));
    const eventId = sql`substr(trace, ${sql.lit(EVENT_ID_START + 1)}, ${sql.lit(EVENT_ID_LENGTH)})`;
    const asked = queryOfRow(compiler).select(
      sql`question || coalesce(' ' || sketch, '')`.as('text'),
    );
    const event = sql`(trace || case when ${eventId} > ${input.last} then coalesce(${asked}, '') else '' end)`;
    const isKey = sql<SqlBool>`namespace = ${input.namespace} and profile_id = ${input.profileId} and target_id = ${input.target} and retired_by = 0`;
    return row
      .leftJoin('foldgate_keys', (join) => join.on(isKey))
      .where(sql`coalesce(revision, ${sql.lit(MISSING)})`, '<>', input.revision)
      .select([
        ...RANKED_COLUMNS,
        'revision',
        joined(compiler, event, latestTraces(compiler)).as('events'),
        ifVoted(joined(compiler, sql.id('recalled'), voters)).as('voters'),
        ifVoted(joined(compiler, groupText(none), general)).as('general_votes'),
      ])
      .$narrowType<Record<(typeof RANKED_COLUMNS)[number], NotNull>>();
  },
  { extra: { target: 'text', revision: 'integer', last: 'text' } },
);

const selectSameVotes = lookup(
  'foldgate_question_votes',
  [],
  (groups, compiler, input: Inputs<Profile & Record<'target' | 'asked', string>>) => {
    const { namespace, profileId, target, asked } = input;
    const keySeq = keySeqOf(compiler, { namespace, profile_id: profileId, target_id: target });
    return groups.select(groupText(asked).as('votes')).where(isGroupOf(keySeq, asked));
  },
  { extra: { target: 'text', asked: 'text' } },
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
  const voted: { target: string; asked: string; ranking: number; place: number }[] = [];
  rankings.forEach(({ targetIds, question }, ranking) => {
    const asked = fingerprintOf(question);
    targetIds.forEach((target, place) => {
      if (!known.has(target)) known.set(target, cache.get(nameOf(target)));
      if (question !== NO_QUESTION && mayHaveVotes(known.get(target)))
        voted.push({ target, asked, ranking, place });
    });
  });
  const targets = Array.from(known, ([target, key]) => ({
    target,
    revision: key?.revision ?? MISSING,
    last: key ? toDigits(key.lastEventId, EVENT_ID_LENGTH) : '',
  }));
  const [changed, sameVotes] = await Promise.all([
    session.send(selectChanged(targets, profile)),
    session.send(selectSameVotes(voted, profile)),
  ]);

  let isWhole = true;
  for (const row of changed) {
    const { target } = targets[row.input]!;
    const old = known.get(target);
    const key = cachedKeyOf(row, old);
    // Its memory may have an event that the cache had not, or it may have votes that were not asked for.
    if (old && row.revision !== null && (!key || (mayHaveVotes(key) && !mayHaveVotes(old))))
      isWhole = false;
    known.set(target, key);
    cache.set(nameOf(target), key);
  }
  if (!isWhole) return recallAll(session, profile, rankings, cache, known);

  const all = rankings.map(({ targetIds }) =>
    targetIds.map((target) => known.get(target)?.recalled ?? UNRATED),
  );
  for (const { input, votes } of sameVotes) {
    const { ranking, place } = voted[input]!;
    const target = all[ranking]![place]!;
    all[ranking]![place] = { ...target, sameVotes: withGroups(target.sameVotes, votes) };
  }
  return all;
}

/** Gives nothing if the key is gone, or if neither the row nor `old` has the query of one of its events. */
function cachedKeyOf(row: RowOf<typeof selectChanged>, old?: CachedKey): CachedKey | undefined {
  if (row.revision === null) return undefined;
  const [texts, queries]: [string[], QueryNumbers[]] = [[], []];
  let known = 0;
  for (const text of row.events?.split(',') ?? []) {
    if (text.length > TRACE_LENGTH) {
      const [question, sketch] = text.slice(TRACE_LENGTH).split(' ');
      queries.push(queryNumbers({ question: question!, sketch }));
    } else if (old) {
      // Both lists are in the same order.
      known = old.traces.indexOf(text, known);
      if (known < 0) return undefined;
      queries.push(unpacked(old.recalled.queries, known / (TRACE_LENGTH + 1)));
    } else continue;
    texts.push(text.slice(0, TRACE_LENGTH));
  }
  const traces = texts.join();
  const memory = tracesIn(traces);
  const recalled = {
    state: rankedStateOf(row),
    ...recalledEvents(memory, queries),
    sameVotes: UNVOTED,
    generalVotes: withGroups(UNVOTED, row.general_votes),
    ...recalledVoters(row.voters?.split(',').map(recalledIn) ?? []),
  };
  const lastEventId = Math.max(0, ...memory.map(({ eventId }) => eventId));
  return { revision: row.revision, recalled, traces, lastEventId };
}
