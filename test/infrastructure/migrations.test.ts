import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Migrator } from 'kysely';
import { TABLES } from '../../infrastructure/sql/tables';
import { MIGRATIONS } from '../../migrations';
import { foldGateMigrations, migrationSql } from '../../src';
import {
  CLICK,
  collect,
  DAY,
  ENGINES,
  failure,
  KEY,
  near,
  newDatabase,
  newStore,
  START,
  times,
} from '../support/stores';

const SNAPSHOTS = join(__dirname, 'snapshots');

async function runScript(store, script) {
  if (store.options.schema)
    await store.query(`create schema if not exists ${store.options.schema}`);
  for (const statement of script.split(';\n').filter(Boolean)) await store.query(statement);
}

describe.each(ENGINES)('the schema on %s', (engine) => {
  test('has the columns that the repositories know of', async () => {
    const store = newStore(engine);
    await store.open();
    const tables = (await store.host().introspection.getTables()).filter(
      ({ schema }) => schema === store.options.schema,
    );
    const found = tables.map(({ name, columns }) => [
      name,
      columns.map((column) => column.name).sort(),
    ]);
    expect(Object.fromEntries(found)).toEqual(
      Object.fromEntries(
        Object.entries(TABLES).map(([name, columns]) => [name, Object.keys(columns).sort()]),
      ),
    );
  });

  test('keeps the policy that it was created with', async () => {
    const store = newStore(engine);
    await store.open({ policy: { halfLifeMs: DAY, prior: { beta: 3 } } });
    expect((await store.open()).policy).toMatchObject({
      halfLifeMs: DAY,
      prior: { alpha: 1, beta: 3 },
    });
    expect((await store.open({ policy: { explicitWeight: 1.5 } })).policy.halfLifeMs).toBe(DAY);
    await expect(store.open({ policy: { prior: { beta: 1 } } })).rejects.toMatchObject(
      failure('POLICY_MISMATCH', /prior\.beta is 1.*3/),
    );
  });

  test('is refused if it is newer', async () => {
    const store = newStore(engine);
    await store.open();
    await store.query('update foldgate_settings set schema_version = 99');
    await expect(store.open()).rejects.toMatchObject({
      ...failure('SCHEMA_MISMATCH', /99.*Upgrade/),
      schemaVersion: 99,
    });
  });

  test('is created whole or not at all', async () => {
    const store = newStore(engine);
    await runScript(store, 'create table foldgate_serves (x integer)');
    await expect(store.open()).rejects.toMatchObject(failure('STORAGE', /already exists/));
    await expect(store.query('select * from foldgate_keys')).rejects.toMatchObject({
      message: expect.stringContaining('foldgate_keys'),
    });
  });

  test('is only checked with migrate: false, and can come from the printed SQL', async () => {
    const store = newStore(engine);
    await expect(store.open({ migrate: false })).rejects.toMatchObject({
      ...failure('SCHEMA_MISMATCH', /migrate/),
      schemaVersion: 0,
    });
    expect(existsSync(store.options.database)).toBe(false);
    await runScript(
      store,
      migrationSql({ engine, schema: store.options.schema, policy: { implicitWeight: 0.5 } }),
    );
    expect(await (await store.open({ migrate: false })).record(CLICK)).toMatchObject({
      effectiveWeight: 0.5,
    });
  });

  test("can come from the host's migrator, beside the host's own", async () => {
    const store = newStore(engine, engine === 'postgres' && (await newDatabase()));
    const { schema } = store.options;
    const db = store.host();
    const migrations = {
      ...foldGateMigrations({ engine, schema }),
      host_orders: {
        up: (trx) => trx.schema.createTable('shopOrders').addColumn('orderId', 'text').execute(),
      },
    };
    const migrator = new Migrator({
      db,
      migrationTableSchema: schema,
      provider: { getMigrations: async () => migrations },
    });
    expect(await migrator.migrateToLatest()).toMatchObject({
      results: times(MIGRATIONS.length + 1, { status: 'Success' }),
    });

    const gate = await store.open({ database: { kysely: db, engine }, migrate: false });
    expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded' });
    expect(await migrator.migrateToLatest()).toEqual({ results: [] });
    expect(await store.query('select order_id from shop_orders')).toEqual([]);
  });

  const snapshots = readdirSync(SNAPSHOTS).filter((name) => name.endsWith(`.${engine}.sql`));

  test('has a snapshot of every version', () => {
    expect(snapshots).toEqual(MIGRATIONS.map(({ name }) => `${name}.${engine}.sql`));
  });

  async function formatOne(...statements) {
    const store = newStore(engine);
    await runScript(
      store,
      readFileSync(join(SNAPSHOTS, snapshots[0]), 'utf8') + statements.join(';\n'),
    );
    return store;
  }

  test('makes requests of the serves of format 1, which can then be graded', async () => {
    const serve = (seq, targetId, position, actor = 'null') =>
      `insert into foldgate_serves values (${seq}, 'default', 's${seq}', 'bot', '${targetId}', ${position}, ${actor}, null, null, ${START}, null)`;
    const store = await formatOne(
      ...[serve(3, 'a', 1), serve(4, 'x', 1, "'p'"), serve(5, 'b', 2), serve(6, 'c', 1)],
      "insert into foldgate_queries values (2, 'left behind')",
    );
    const gate = await store.open();
    const requests = await gate.ungradedRequests();
    expect(requests).toMatchObject([
      { targetIds: ['doc', 'other'], query: 'how?', profileId: 'bot' },
      { requestId: 's3', targetIds: ['a', 'b'] },
      { requestId: 's4', targetIds: ['x'], actorId: 'p' },
      { requestId: 's6', targetIds: ['c'] },
    ]);
    expect(await store.rowCounts()).toMatchObject({ queries: 1 });

    for (const { requestId, targetIds } of requests)
      await gate.used({ requestId, targetIds: targetIds.slice(-1), scorerRunId: 'run' });
    expect(await gate.ungraded()).toEqual([]);
    const [first] = await gate.rank(['x', 'other'], { profileId: 'bot', id: String, query: 'How' });
    expect(first.item).toBe('other');
    await gate.serve({ targetIds: ['new'] });
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test('keeps the id, the profile and the grade of each serve that was stored before', async () => {
    const serve = (seq, profile, targetId, grade = 'null') =>
      `insert into foldgate_serves values (${seq}, 'old', 's${seq}', ${profile}, '${targetId}', ${seq - 2}, null, null, null, ${START}, ${grade})`;
    const store = await formatOne(
      serve(3, "'bot'", 'a"\\,]'),
      serve(4, 'null', 'b'),
      serve(5, "'other'", 'c', "'ignored'"),
      serve(7, "'bot'", 'd'),
    );
    const gate = await store.open();
    const namespace = 'old';
    expect(await collect(gate.exportRequests({ namespace }))).toMatchObject([
      {
        serves: [
          { serveLedgerId: 's3', profileId: 'bot', targetId: 'a"\\,]', position: 1, grade: null },
          { serveLedgerId: 's4', profileId: null },
          { serveLedgerId: 's5', profileId: 'other', grade: 'ignored' },
          { serveLedgerId: 's7', position: 5 },
        ],
      },
    ]);
    expect(await gate.ungraded({ namespace, after: 's4' })).toMatchObject([
      { serveLedgerId: 's7' },
    ]);
    expect(
      await gate.attribute({ namespace, serveLedgerId: 's4', profileId: 'bot' }),
    ).toMatchObject({
      attributed: true,
    });

    const run = { namespace, scorerRunId: 'run' };
    const grades = [{ serveLedgerId: 's3', grade: 'used' }];
    expect(await gate.grade({ ...run, grades })).toMatchObject([{ kind: 'folded' }]);
    await expect(gate.grade({ scorerRunId: 'run', grades })).rejects.toMatchObject(
      failure('NOT_FOUND'),
    );
    const outcomes = await gate.used({ ...run, requestId: 's3', targetIds: ['b', 'erased'] });
    expect(outcomes.map(({ kind }) => kind)).toEqual([
      'deduped',
      'folded',
      'forcedZero',
      'forcedZero',
    ]);

    expect(await gate.erase({ namespace, profileId: 'other' })).toMatchObject({ serves: 1 });
    expect(await gate.erase({ namespace })).toMatchObject({ serves: 3 });
    expect(await store.rowCounts()).toMatchObject({ old_serves: 2 });
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test('can be upgraded by the printed SQL, inside a transaction of the host', async () => {
    const store = await formatOne();
    const upgrade = migrationSql({ engine, schema: store.options.schema, from: 1 });
    await runScript(store, `begin;\n${upgrade}rollback;`);
    await expect(store.open({ migrate: false })).rejects.toMatchObject({ schemaVersion: 1 });
    await runScript(store, `begin;\n${upgrade}commit;`);
    expect(await (await store.open({ migrate: false })).verify()).toMatchObject({ ok: true });
  });

  test('takes actorShare when it is upgraded, and is not upgraded under another policy', async () => {
    const store = await formatOne();
    await expect(store.open({ policy: { halfLifeMs: 5 } })).rejects.toMatchObject(
      failure('POLICY_MISMATCH'),
    );
    await expect(store.open({ migrate: false })).rejects.toMatchObject({ schemaVersion: 1 });
    await store.open({ policy: { actorShare: 1 } });
    expect((await store.open()).policy).toMatchObject({ actorShare: 1, halfLifeMs: DAY });
    expect((await (await formatOne()).open()).policy.actorShare).toBe(0.2);
  });

  test.each(snapshots)('opens whole from %s', async (name) => {
    const store = newStore(engine);
    await runScript(store, readFileSync(join(SNAPSHOTS, name), 'utf8'));
    const gate = await store.open();

    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
    expect(await gate.posterior(KEY)).toMatchObject(
      near({ alpha: 1.225, beta: 3, implicitMass: 0.725 }),
    );
    expect(await gate.voteOf({ ...KEY, actorId: 'a' })).toBe('correction');
    expect(await gate.ungraded()).toMatchObject([
      { targetId: 'other', query: 'how?', position: 2 },
    ]);
    const events = await collect(gate.exportEvents({ allNamespaces: true }));
    expect(events.map(({ kind }) => kind)).toEqual(['folded', 'folded', 'superseded', 'folded']);
    expect(events[0]).toMatchObject({ id: 'e1', metadata: { page: 2 } });

    expect(await gate.record({ ...CLICK, id: 'e1' })).toEqual({ kind: 'deduped' });
    expect(await gate.applyFoldGate({ ...KEY, claim: events[3].claim })).toEqual({
      kind: 'deduped',
    });
    await expect(gate.record({ ...CLICK, at: START - 2 * DAY })).rejects.toMatchObject(
      failure('BEFORE_RETENTION'),
    );
    expect(Number((await gate.record(CLICK)).eventId)).toBeGreaterThan(Number(events[3].eventId));
  });
});

test('a file that is not a database is named as such, and left alone', async () => {
  const store = newStore();
  writeFileSync(store.options.database, 'item,click\n1,0\n'.repeat(50));
  await expect(store.open()).rejects.toMatchObject(
    failure('STORAGE', /not a database.*Check the path/),
  );
  expect(readFileSync(store.options.database, 'utf8')).toBe('item,click\n1,0\n'.repeat(50));
});
