import { sql } from 'kysely';
import { distinct } from '../../domain/lists';
import type { Profile } from '../../domain/gate/key';
import type { ExampleRepository } from '../../domain/ports/example-repository';
import { SAMPLE_SIZE, slotIdentity, type NewExample, type Slot } from '../../domain/trust/example';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { atMost, bySeq, lookup, prepared, type Inputs } from '../sql/statements';
import { namesOf } from '../sql/tables';
import { insert, removal } from '../sql/writes';

/** A row has the `seq` of its request. */
const TABLE = 'foldgate_examples';

const ofProfile = ({ db }: Compiler, profile: Inputs<Profile>) =>
  db
    .selectFrom(`${TABLE} as example`)
    .where('example.namespace', '=', profile.namespace)
    .where('example.profile_id', '=', profile.profileId);

const latestNumber = (compiler: Compiler, profile: Inputs<Profile>) =>
  ofProfile(compiler, profile)
    .select('number')
    .orderBy('number', 'desc')
    .limit(atMost(1))
    .as('number');

const selectRevision = prepared((compiler, profile: Inputs<Profile>) =>
  compiler.db
    .selectFrom('foldgate_settings')
    .select(['example_removals', latestNumber(compiler, profile)]),
);

const selectSample = prepared((compiler, input: Inputs<Profile & { lastNumber: number }>) =>
  ofProfile(compiler, input)
    .select(['features', 'used', 'slot', 'voice'])
    .where('number', '<=', input.lastNumber)
    .orderBy('number', 'desc')
    .orderBy('seq', 'desc')
    .limit(atMost(SAMPLE_SIZE)),
);

const selectSlots = lookup(
  undefined,
  [],
  (row, compiler, slot: Inputs<Slot>) => {
    const inSlot = ofProfile(compiler, slot).where('example.slot', '=', slot.slot);
    return row.select([
      latestNumber(compiler, slot),
      inSlot.select('example.slot').limit(atMost(1)).as('slot'),
    ]);
  },
  { extra: { namespace: 'text', profileId: 'text', slot: 'integer' } },
);

const insertExamples = insert(TABLE, namesOf(TABLE));
const removeExamples = removal(TABLE, ['seq'], ['seq']);
const noteRemoval = prepared(({ db }) =>
  db.updateTable('foldgate_settings').set('example_removals', sql`example_removals + 1`),
);

export class Examples implements ExampleRepository {
  constructor(private readonly session: Session) {}

  async revisionOf({ namespace, profileId }: Profile) {
    const row = (await this.session.send(selectRevision({ namespace, profileId })))[0]!;
    return { latestNumber: row.number ?? 0, removals: row.example_removals };
  }

  sampleOf({ namespace, profileId }: Profile, lastNumber: number) {
    return this.session.send(selectSample({ namespace, profileId, lastNumber }));
  }

  async statesOf(slots: readonly Slot[]) {
    const asked = distinct(slots, slotIdentity);
    const rows = await this.session.send(selectSlots(asked));
    return new Map(
      rows.map(({ input, number, slot }) => [
        slotIdentity(asked[input]!),
        { latestNumber: number ?? 0, isTaken: slot !== null },
      ]),
    );
  }

  async add(examples: readonly NewExample[]): Promise<void> {
    const rows = examples.map((example) => ({
      ...example,
      seq: example.requestRowId,
      profile_id: example.profileId,
    }));
    await this.session.write(insertExamples(rows));
  }

  async removeOf(requestRowIds: readonly number[]): Promise<void> {
    const removed = await this.session.send(removeExamples(bySeq(requestRowIds)));
    if (removed.length > 0) await this.session.send(noteRemoval({}));
  }
}
