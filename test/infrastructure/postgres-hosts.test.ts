import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { Kysely, PostgresDialect } from 'kysely';
import { Pool } from 'pg';
import { runNode } from '../support/processes';
import { newProxy } from '../support/proxy';
import {
  afterTest,
  CLICK,
  describePostgres,
  failure,
  newStore,
  POSTGRES_URL,
  TABLES,
  times,
} from '../support/stores';

describePostgres('a host on PostgreSQL', () => {
  test.each(['pool', 'Kysely instance'])(
    'keeps most of its %s when the connections go silent',
    async (kind) => {
      const [store, proxy] = [newStore('postgres'), await newProxy()];
      const pool = new Pool({ connectionString: proxy.url }).on('error', () => {});
      pool.on('connect', (client) => client.on('error', () => {}));
      const database =
        kind === 'pool' ? { pool } : new Kysely({ dialect: new PostgresDialect({ pool }) });
      const gate = await store.open({
        database: kind === 'pool' ? database : { kysely: database, engine: 'postgres' },
      });
      await Promise.all(times(10, () => pool.query('select pg_sleep(0.02)')));

      proxy.stall();
      for (let number = 0; number < 14; number++) {
        const { error } = await gate.show(['doc'], {
          profileId: `p${number}`,
          id: String,
          timeoutMs: 10,
        });
        expect(error).toMatchObject(failure('BUSY'));
      }
      expect(pool.idleCount).toBeGreaterThanOrEqual(5);
      proxy.end();
    },
  );

  test("survives OpenTelemetry's comments on queries", async () => {
    const program = `const { BasicTracerProvider } = require('@opentelemetry/sdk-trace-base');
      const { PgInstrumentation } = require('@opentelemetry/instrumentation-pg');
      new PgInstrumentation({ addSqlCommenterCommentToQueries: true }).setTracerProvider(new BasicTracerProvider());
      require('foldgate').createFoldGate(${JSON.stringify(newStore('postgres').options)}).then(async (gate) => {
        console.log((await gate.record(${JSON.stringify(CLICK)})).kind);
        await gate.close();
      })`;
    expect(await runNode(['-e', program])).toMatchObject({ stdout: 'folded\n', stderr: '' });
  });

  test('is told that the password is missing', async () => {
    const message = (kind, text) => {
      const bytes = Buffer.from(`R\0\0\0\0\0\0\0${String.fromCharCode(kind)}${text}`);
      bytes.writeInt32BE(bytes.length - 1, 1);
      return bytes;
    };
    const server = createServer((socket) => {
      const answers = [message(10, 'SCRAM-SHA-256\0\0'), message(11, 'r=a,s=YQ==,i=1')];
      socket.on('data', () => (answers.length > 0 ? socket.write(answers.shift()) : socket.end()));
      afterTest(() => socket.destroy());
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    afterTest(() => server.close());
    await expect(
      newStore().open({ database: `postgres://app@127.0.0.1:${server.address().port}/db` }),
    ).rejects.toMatchObject({
      ...failure('STORAGE', /Check the user, the password/),
      retryable: false,
    });
  });

  async function asRole(...grants) {
    const store = newStore('postgres');
    const [owner, role] = [await store.open(), store.options.schema];
    await store.query(`create role ${role}; grant usage on schema ${role} to ${role}`);
    afterTest(() => store.query(`drop owned by ${role}; drop role ${role}`));
    for (const grant of ['select, insert, update, delete on all tables', ...grants])
      await store.query(`grant ${grant} in schema ${role} to ${role}`);
    const pool = new Pool({ connectionString: POSTGRES_URL, options: `-c role=${role}` });
    afterTest(() => pool.end());
    return { store, owner, pool, gate: await store.open({ database: { pool } }) };
  }

  test.each([
    ['all tables', [...TABLES, 'settings'], undefined],
    ['the settings', ['settings'], undefined],
    ['the log', ['events'], undefined],
    ['the keys, which can be added but not seen', ['keys'], 'for insert with check (true)'],
  ])('is told of row-level security on %s', async (_, tables, policy) => {
    const { store, owner, gate } = await asRole('usage on all sequences');
    await owner.record({ ...CLICK, actorId: 'x' });
    for (const table of tables) {
      await store.query(`alter table foldgate_${table} enable row level security`);
      if (policy) await store.query(`create policy rule on foldgate_${table} ${policy}`);
    }
    const refusal = failure('STORAGE', /row-level security.*BYPASSRLS/is);
    await expect(gate.record(CLICK)).rejects.toMatchObject(refusal);
    await expect(gate.erase({ namespace: 'default', actorId: 'x' })).rejects.toMatchObject(refusal);
    expect(await gate.show(['doc'], { profileId: 'bot', id: String })).toMatchObject({
      ranked: [{ item: 'doc' }],
    });
    expect(await owner.erase({ namespace: 'default', actorId: 'x' })).toMatchObject({ events: 1 });
  });

  test('is told which grant a copy lacks', async () => {
    const { store, pool } = await asRole('usage on all sequences');
    const source = await newStore().open();
    await source.record(CLICK);
    await expect(source.copyTo({ ...store.options, database: { pool } })).rejects.toMatchObject(
      failure('STORAGE', /A copy also needs update on the sequences/),
    );
  });

  test('waits for a migration that takes longer than its lock timeout', async () => {
    const store = newStore('postgres');
    const migrating = await store.pool().connect();
    afterTest(() => migrating.release(true));
    await migrating.query('begin; select pg_advisory_xact_lock(7381237360553129061)');
    const opening = store.open({ lockTimeoutMs: 20 });
    expect(await Promise.race([opening, setTimeout(200, 'waiting')])).toBe('waiting');
    await migrating.query('commit');
    expect(await (await opening).record(CLICK)).toMatchObject({ kind: 'folded' });
  });
});
