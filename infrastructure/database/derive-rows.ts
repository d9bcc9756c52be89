import { cast, voterIdentity, voterOf, type BallotChange } from '../../domain/gate/ballot';
import type { LogEntry } from '../../domain/gate/feedback-event';
import { withRow, type KeyState } from '../../domain/gate/key-state';
import type { Policy } from '../../domain/gate/policy';
import { isImplicit } from '../../domain/gate/signal';
import { traceOf } from '../../domain/memory/trace';
import { questionOf } from '../../domain/questions/question';
import { STORED_COLUMNS, storedKeyOf } from '../repositories/key-rows';
import { Keys } from '../repositories/keys';
import { LOG } from '../repositories/log-queries';
import { ENTRY_COLUMNS, entryOf, IS_FOLDED } from '../repositories/log-rows';
import { WHOLE_ROWS_PER_PAGE, wholePages, within, type Span } from '../repositories/pages';
import { questionOfRow } from '../repositories/queries';
import { saveSettings, Settings } from '../repositories/settings';
import { traceText } from '../repositories/traces';
import { Votes } from '../repositories/votes';
import type { Session } from '../sql/session';
import { bySeq, lookup, query } from '../sql/statements';
import { update } from '../sql/writes';

const QUERIES = 'foldgate_queries';
const limit = WHOLE_ROWS_PER_PAGE;

const updateQueries = update(QUERIES, ['seq', 'question']);
const updateEvents = update(LOG, ['seq', 'trace', 'question']);
const selectKeys = lookup('foldgate_keys', ['seq'], (keys) => keys.select(STORED_COLUMNS));

const readQueries = (span: Span) =>
  query(({ db }) =>
    db.selectFrom(QUERIES).select(['seq', 'query']).where(within(span)).orderBy('seq').limit(limit),
  );

const readEvents = (span: Span) =>
  query((compiler) =>
    compiler.db
      .selectFrom(LOG)
      .select([...ENTRY_COLUMNS, questionOfRow(compiler).as('asked')])
      .where(within(span))
      .where(IS_FOLDED)
      .orderBy('seq')
      .limit(limit),
  );

/** The part of a migration that SQL cannot do: all that ranking derives from the queries and the log. */
export async function deriveRows(session: Session): Promise<void> {
  for await (const { rows } of wholePages(session, QUERIES, readQueries)) {
    const derived = rows.map(({ seq, query }) => ({ seq, question: questionOf(query) }));
    await session.send(updateQueries(derived));
  }

  const { policy } = await new Settings(session).get();
  for await (const { rows } of wholePages(session, LOG, readEvents)) {
    const derived = rows.map((row) => {
      const { asked, seq: eventId, weight } = row;
      const entry = entryOf(row);
      if (!asked || weight === 0) return row;
      if (!isImplicit(entry.signal)) return { ...row, question: asked };
      return { ...row, trace: traceText(traceOf(entry, { eventId, weight, question: asked })) };
    });
    await session.send(updateEvents(derived.filter(({ asked }) => asked)));
    const entries = derived.map(entryOf);
    await castAll(
      new Votes(session),
      entries.filter(({ signal }) => !isImplicit(signal)),
    );
    await addGeneral(
      session,
      entries.filter(({ signal, hasQuery }) => isImplicit(signal) && !hasQuery),
      policy,
    );
  }
  await session.send(saveSettings({ lacks_questions: 0 }));
}

/** Adds the events to their keys' mass with no query. */
async function addGeneral(session: Session, entries: readonly LogEntry[], policy: Policy) {
  const rows = await session.send(
    selectKeys(bySeq([...new Set(entries.map(({ keyId }) => keyId))])),
  );
  const states = new Map<number, KeyState>(rows.map((row) => [row.seq, storedKeyOf(row).state]));
  for (const entry of entries) {
    const state = states.get(entry.keyId);
    if (state)
      states.set(entry.keyId, { ...state, general: withRow(state, entry, policy).general });
  }
  await new Keys(session).save(states);
}

/** Adds the votes to the stored ballots, so that only one page's voters are ever in memory. */
async function castAll(votes: Votes, entries: readonly LogEntry[]): Promise<void> {
  const voters = entries.map(voterOf);
  const stored = await votes.ballotsOf(voters);
  const changes = new Map<string, BallotChange>();
  voters.forEach((voter, index) => {
    const identity = voterIdentity(voter);
    const before = stored.get(identity) ?? [];
    const after = cast(entries[index]!, changes.get(identity)?.after ?? before);
    changes.set(identity, { ...voter, before, after });
  });
  await votes.save([...changes.values()]);
}
