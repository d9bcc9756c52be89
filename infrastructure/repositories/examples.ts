import { sql } from 'kysely';
import { distinct } from '../../domain/lists';
import type { Profile } from '../../domain/gate/key';
import type { ExampleRepository } from '../../domain/ports/example-repository';
import {
  EXAMPLES_PER_HOUR,
  hourIdentity,
  SAMPLE_SIZE,
  type Hour,
  type NewExample,
} from '../../domain/trust/example';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { atMost, bySeq, lookup, prepared, type Inputs } from '../sql/statements';
import { namesOf } from '../sql/tables';
import { insert, removal } from '../sql/writes';
import { joined } from './memories';

/** A row has the `seq` of its request. */
const TABLE = 'foldgate_examples';

const ofProfile = ({ db }: Compiler, profile: Inputs<Profile>) =>
  db
    .selectFrom(`${TABLE} as example`)
    .where('example.namespace', '=', profile.namespace)
    .where('example.profile_id', '=', profile.profileId);

const latest = (compiler: Compiler, profile: Inputs<Profile>) =>
  ofProfile(compiler, profile).orderBy('number', 'desc').limit(atMost(1));

/** As one text, which begins with its number. */
export const latestExample = (compiler: Compiler, profile: Inputs<Profile>) =>
  latest(compiler, profile)
    .select(sql<string>`number || ' ' || used || ' ' || voice || ' ' || features`.as('text'))
    .as('latest');

const selectSample = prepared((compiler, input: Inputs<Profile & { lastNumber: number }>) =>
  ofProfile(compiler, input)
    .select(['features', 'used', 'skipped', 'hour', 'voice'])
    .where('number', '<=', input.lastNumber)
    .orderBy('number', 'desc')
    .orderBy('seq', 'desc')
    .limit(atMost(SAMPLE_SIZE)),
);

const selectVoices = prepared((compiler, input: Inputs<Profile & { firstNumber: number }>) =>
  ofProfile(compiler, input).select('voice').distinct().where('number', '>=', input.firstNumber),
);

const selectHours = lookup(
  undefined,
  [],
  (row, compiler, hour: Inputs<Hour>) => {
    const voices = ofProfile(compiler, hour)
      .select('voice')
      .where('example.hour', '=', hour.hour)
      .limit(atMost(EXAMPLES_PER_HOUR));
    return row.select([
      latest(compiler, hour).select('number').as('number'),
      joined(compiler, sql.id('voice'), voices).as('voices'),
    ]);
  },
  { extra: { namespace: 'text', profileId: 'text', hour: 'integer' } },
);

const insertExamples = insert(TABLE, namesOf(TABLE));
const removeExamples = removal(TABLE, ['seq'], ['seq']);
const noteRemoval = prepared(({ db }) =>
  db.updateTable('foldgate_settings').set('example_removals', sql`example_removals + 1`),
);

export class Examples implements ExampleRepository {
  constructor(private readonly session: Session) {}

  async voicesFrom({ namespace, profileId }: Profile, firstNumber: number) {
    const rows = await this.session.send(selectVoices({ namespace, profileId, firstNumber }));
    return rows.map(({ voice }) => voice);
  }

  sampleOf({ namespace, profileId }: Profile, lastNumber: number) {
    return this.session.send(selectSample({ namespace, profileId, lastNumber }));
  }

  async statesOf(hours: readonly Hour[]) {
    const asked = distinct(hours, hourIdentity);
    const rows = await this.session.send(selectHours(asked));
    return new Map(
      rows.map(({ input, number, voices }) => [
        hourIdentity(asked[input]!),
        { latestNumber: number ?? 0, voices: voices?.split(',').map(Number) ?? [] },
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
