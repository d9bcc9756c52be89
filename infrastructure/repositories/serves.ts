import { sql, type Expression, type SqlBool } from 'kysely';
import { NO_PROFILE } from '../../domain/gate/key';
import type { RowFilter } from '../../domain/ports/row-filter';
import type { Click, Grade, Serve } from '../../domain/requests/request';
import type { Compiler } from '../sql/compiler';
import type { Tables } from '../sql/tables';

// A request's serves are one JSON text in its row. A row for each would take half of all the space.

/** The profile is null if it is the request's. Nulls at the end may be left out. */
type Item = [
  position: number,
  targetId: string,
  click?: Click | null,
  grade?: Grade | null,
  profileId?: string | null,
  oldId?: string | null,
];

export function servesText(serves: readonly Serve[], requestProfileId: string | undefined): string {
  const items = serves.map(({ position, targetId, click, grade, profileId, oldId }) => {
    const ownProfileId = profileId === requestProfileId ? undefined : (profileId ?? NO_PROFILE);
    const item: Item = [position, targetId, click, grade, ownProfileId, oldId];
    while (item.at(-1) === undefined) item.pop();
    return item;
  });
  return JSON.stringify(items);
}

/** `base_positions` has a number for each target as it was shown, or 0 where none is known. */
export function servesIn(
  row: Pick<Tables['foldgate_requests'], 'serves' | 'profile_id' | 'base_positions' | 'skipped'>,
): Serve[] {
  const bases = row.base_positions?.split(',');
  const serves = (JSON.parse(row.serves) as Item[]).map(
    ([position, targetId, click, grade, ownProfileId, oldId]): Serve => ({
      position,
      basePosition: Number(bases?.[position - row.skipped - 1]) || undefined,
      targetId,
      click: click ?? undefined,
      grade: grade ?? undefined,
      profileId: (ownProfileId ?? row.profile_id) || undefined,
      oldId: oldId ?? undefined,
    }),
  );
  // A migration writes them in any order.
  return serves.sort((a, b) => a.position - b.position);
}

const [POSITION, TARGET_ID, CLICK, GRADE, PROFILE_ID] = [0, 1, 2, 3, 4].map(
  (index) => sql`(serve.value ->> ${sql.lit(index)})`,
);

// Conditions on a serve, for `countServes`.
export const IS_FIRST = sql<SqlBool>`cast(${POSITION} as integer) = 1`;
export const IS_USED = sql<SqlBool>`(${CLICK} = 'used' or ${GRADE} = 'used')`;
export const IS_UNGRADED = sql<SqlBool>`${GRADE} is null`;
export function isServeOf({ profileId, targetId }: RowFilter): Expression<SqlBool> {
  const ofProfile = sql`coalesce(${PROFILE_ID}, profile_id) = ${profileId}`;
  const ofTarget = sql`${TARGET_ID} = ${targetId}`;
  return sql`${profileId === undefined ? sql`true` : ofProfile} and ${targetId === undefined ? sql`true` : ofTarget}`;
}

/** How many serves of the outer request meet the condition. */
export const countServes = ({ engine }: Compiler, condition: Expression<SqlBool> = sql`true`) =>
  sql<number>`(select count(*) from ${engine.batch.itemsOf(sql`serves`)} as serve where ${condition})`;
