import { cast, voterIdentity, voterOf, type BallotChange } from '../../domain/gate/ballot';
import type { LogEntry } from '../../domain/gate/feedback-event';
import { isImplicit } from '../../domain/gate/signal';
import { questionOf } from '../../domain/questions/question';
import { LOG } from '../repositories/log-queries';
import { ENTRY_COLUMNS, entryOf, IS_FOLDED, questionColumns } from '../repositories/log-rows';
import { WHOLE_ROWS_PER_PAGE, wholePages, within, type Span } from '../repositories/pages';
import { questionOfRow } from '../repositories/queries';
import { saveSettings } from '../repositories/settings';
import { Votes } from '../repositories/votes';
import type { Session } from '../sql/session';
import { query } from '../sql/statements';
import { update } from '../sql/writes';

const QUERIES = 'foldgate_queries';
const limit = WHOLE_ROWS_PER_PAGE;

const updateQueries = update(QUERIES, ['seq', 'question']);
const updateEvents = update(LOG, ['seq', 'cue', 'question']);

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
      .where((where) => where('query_seq', 'is not', null).or('signal', '>=', 2))
      .orderBy('seq')
      .limit(limit),
  );

/** The part of a migration that SQL cannot do: questions, cues and ballots from the text and the log. */
export async function deriveQuestions(session: Session): Promise<void> {
  for await (const { rows } of wholePages(session, QUERIES, readQueries)) {
    const derived = rows.map(({ seq, query }) => ({ seq, question: questionOf(query) }));
    await session.send(updateQueries(derived));
  }

  for await (const { rows } of wholePages(session, LOG, readEvents)) {
    const derived = rows.map((row) =>
      row.asked === null
        ? { ...row, cue: null }
        : { ...row, ...questionColumns(entryOf(row), row.weight, row.asked) },
    );
    await session.send(updateEvents(derived.filter(({ asked }) => asked !== null)));
    const votes = derived.map(entryOf).filter(({ signal }) => !isImplicit(signal));
    await castAll(new Votes(session), votes);
  }
  await session.send(saveSettings({ lacks_questions: 0 }));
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
