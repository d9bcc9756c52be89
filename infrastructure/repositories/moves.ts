import { sql } from 'kysely';
import { distinct } from '../../domain/lists';
import type { FeedbackEvent } from '../../domain/gate/feedback-event';
import { keyIdentity } from '../../domain/gate/key';
import type { MoveRecord, MoveRepository, Scope } from '../../domain/ports/move-repository';
import type { RowFilter } from '../../domain/ports/row-filter';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { lookup, query } from '../sql/statements';
import { namesWithoutSeq } from '../sql/tables';
import { insert, removal, upsert } from '../sql/writes';
import { KEY_COLUMNS, keyRow } from './key-rows';
import { REQUESTS } from './request-rows';

const MOVES = 'foldgate_moves';
const CHANGES = 'foldgate_changes';
const EVERY_PROFILE = '';

const lockMoves = lookup(
  MOVES,
  ['namespace', 'id'],
  (moves) => moves.select(namesWithoutSeq(MOVES)),
  { lock: 'always' },
);
const insertMoves = insert(MOVES, namesWithoutSeq(MOVES));
const removeMoves = removal(MOVES, ['namespace', 'id'], []);
const saveChanges = upsert(CHANGES, KEY_COLUMNS, ['last_request_seq']);
const selectChanges = lookup(CHANGES, KEY_COLUMNS, (changes) => changes.select('last_request_seq'));

const lastRequest = ({ db }: Compiler) =>
  db.selectFrom(REQUESTS).select(sql<number>`coalesce(max(seq), 0)`.as('last'));

/** A copy of a database may give the numbers of removed requests to new ones, which are not late. */
export const forgetRemovedRequests = query((compiler) =>
  compiler.db
    .updateTable(CHANGES)
    .set('last_request_seq', lastRequest(compiler))
    .where('last_request_seq', '>', lastRequest(compiler)),
);

export class Moves implements MoveRepository {
  constructor(private readonly session: Session) {}

  async lock({ namespace, id }: Pick<MoveRecord, 'namespace' | 'id'>) {
    const [row] = await this.session.send(lockMoves([{ namespace, id }]));
    if (!row) return undefined;
    const { digest, prefix, profile_id: profileId } = row;
    const stage = row.stage as MoveRecord['stage'];
    return { namespace, id, profileId: profileId ?? undefined, digest, prefix, stage };
  }

  async add(move: MoveRecord): Promise<void> {
    await this.session.write(insertMoves([{ ...move, profile_id: move.profileId ?? null }]));
  }

  async setStage({ namespace, id }: MoveRecord, stage: MoveRecord['stage']): Promise<void> {
    await this.session.write(
      query(({ db }) =>
        db
          .updateTable(MOVES)
          .set({ stage })
          .where((where) => where.and({ namespace, id })),
      ),
    );
  }

  async remove({ namespace, id }: MoveRecord): Promise<void> {
    await this.session.write(removeMoves([{ namespace, id }]));
  }

  async noteChanged({ namespace, profileId = EVERY_PROFILE }: Scope, targetIds: readonly string[]) {
    const { last } = (await this.session.send(query(lastRequest)))[0]!;
    // Sorted, so that two calls lock their rows in the same order.
    const rows = targetIds.toSorted().map((targetId) => ({
      ...keyRow({ namespace, profileId, targetId }),
      last_request_seq: last,
    }));
    await this.session.write(saveChanges(rows));
  }

  async lateAmong(reactions: readonly FeedbackEvent[]) {
    const scopesOf = ({ namespace, profileId, targetId }: FeedbackEvent) => [
      { namespace, profileId, targetId },
      { namespace, profileId: EVERY_PROFILE, targetId },
    ];
    const keys = distinct(reactions.flatMap(scopesOf), keyIdentity);
    const rows = await this.session.send(selectChanges(keys.map(keyRow)));
    const lastRequests = new Map(
      rows.map((row) => [keyIdentity(keys[row.input]!), row.last_request_seq]),
    );
    const isLate = (event: FeedbackEvent) =>
      scopesOf(event).some(
        (key) => event.requestRowId! <= (lastRequests.get(keyIdentity(key)) ?? 0),
      );
    return new Set(rows.length > 0 ? reactions.filter(isLate) : []);
  }

  async erase({ namespace, profileId, targetId }: RowFilter): Promise<void> {
    const columns = { namespace, profile_id: profileId, target_id: targetId };
    for (const table of targetId === undefined ? ([CHANGES, MOVES] as const) : ([CHANGES] as const))
      await this.session.send(
        query(({ db }) => db.deleteFrom(table).where((where) => where.and(columns))),
      );
  }
}
