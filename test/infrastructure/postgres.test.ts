import { setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import { Client } from 'pg';
import { MAX_SIGHTINGS } from '../../domain/memory/sightings';
import { RECALLED_VOTERS } from '../../domain/ranking/select-votes';
import { createFoldGate } from '../../src';
import { rankingOn } from '../support/ranking';
import { PASSWORD, postgresBin, startCluster } from '../support/postgres-cluster';
import {
  afterTest,
  CLICK,
  describePostgres,
  failure,
  KEY,
  kindsOf,
  newStore,
  POSTGRES_URL,
  times,
} from '../support/stores';

const everythingIn = (error) => inspect(error, { depth: 10, showHidden: true });

/** Gives a function that counts the entries which some work reads from the indexes of this name. */
function rowsReadBy(store, name) {
  const clients = jest.spyOn(Client.prototype, 'query');
  afterTest(() => clients.mockRestore());
  async function soFar() {
    // Before PostgreSQL 15, the counts are passed on twice a second.
    const flush = (client) =>
      client
        .query('select pg_stat_force_next_flush()')
        .catch(() => client.query('select pg_sleep(0.6)').then(() => setTimeout(100)));
    await Promise.all(Array.from(new Set(clients.mock.contexts), flush));
    const indexes = `schemaname = '${store.options.schema}' and indexrelname like '${name}'`;
    return (
      await store.query(`select sum(idx_tup_read) from pg_stat_user_indexes where ${indexes}`)
    )[0].sum;
  }
  return async (work) => -(await soFar()) + Number(await work().then(soFar));
}

describePostgres('PostgreSQL', () => {
  test('locks by key, so that a held key fails only its own callers', async () => {
    const store = newStore('postgres');
    const gate = await store.open({ lockTimeoutMs: 300 });
    await store
      .host()
      .transaction()
      .execute(async (trx) => {
        await gate.within(trx).record(CLICK);
        expect(await gate.record({ ...CLICK, targetId: 'other' })).toMatchObject({
          kind: 'folded',
        });
        const results = await Promise.allSettled(
          ['a', 'doc', 'b'].map((targetId) => gate.record({ ...CLICK, targetId })),
        );
        expect(results.map((result) => result.reason?.code ?? result.value.kind)).toEqual([
          'folded',
          'BUSY',
          'folded',
        ]);
      });
  });

  test('sees an id or a claim that was taken at the same time under another key', async () => {
    const store = newStore('postgres');
    const [first, second] = [await store.open(), await store.open()];
    const claim = { scorerRunId: 'run', serveLedgerId: 'serve' };
    const trx = await store.host().startTransaction().execute();
    await first.within(trx).record({ ...CLICK, id: 'e1' });
    await first.within(trx).applyFoldGate({ ...KEY, claim });

    const rivals = Promise.allSettled([
      first.record({ ...CLICK, targetId: 'x', id: 'e1' }),
      second.applyFoldGate({ ...KEY, targetId: 'y', claim }),
    ]);
    await setTimeout(200);
    await trx.commit().execute();
    expect(await rivals).toMatchObject([
      { reason: failure('ID_CONFLICT') },
      { value: { kind: 'deduped' } },
    ]);
    expect(await store.rowCounts()).toMatchObject({ keys: 1, events: 1, claims: 1 });
  });

  test('lists a request that commits after a later one, when the next run begins', async () => {
    const store = newStore('postgres');
    const gate = await store.open();
    const trx = await store.host().startTransaction().execute();
    await gate.within(trx).serve({ requestId: 'slow', targetIds: ['a'] });
    await gate.serve({ requestId: 'fast', targetIds: ['a'] });
    expect(await gate.ungradedRequests()).toMatchObject([{ requestId: 'fast' }]);
    await gate.used({ requestId: 'fast', targetIds: [], scorerRunId: 'run' });
    await trx.commit().execute();
    expect(await gate.ungradedRequests()).toMatchObject([{ requestId: 'slow' }]);
  });

  test('gives out a key number only for a new key', async () => {
    const store = newStore('postgres');
    const gate = await store.open();
    for (const targetId of ['a', 'a', 'a', 'b']) await gate.record({ ...CLICK, targetId });
    expect((await store.dump()).keys.map(({ seq }) => Number(seq))).toEqual([1, 2]);
  });

  test('a search reads no more rows as they grow, whenever the server made its plans', async () => {
    const store = newStore('postgres');
    const rowsRead = rowsReadBy(store, 'foldgate_%');
    let searches = 0;
    async function search({ gate, show }) {
      const number = ++searches;
      const hits = times(5, (index) => ({ id: `${number}-${index}`, score: -index }));
      const { requestId } = await show('how', { actorId: `a${number}` }, hits);
      await gate.used({ requestId, targetIds: [hits[1].id] });
      await gate.vote({ requestId, signal: 'correction' });
    }
    const gates = [rankingOn(await store.open())];
    await search(gates[0]);
    const atFirst = await rowsRead(() => search(gates[0]));
    for (const count of [30, 100, 500]) {
      await Promise.all(times(count, () => search(gates[0])));
      await search(gates[gates.push(rankingOn(await store.open())) - 1]);
    }
    for (const each of gates) {
      // The first one fits trust.
      await search(each);
      expect(await rowsRead(() => search(each))).toBeLessThan(2 * atFirst + 3 * MAX_SIGHTINGS);
    }
  });

  test("reads no more of a target's votes to rank it as they grow", async () => {
    const store = newStore('postgres');
    const gate = await store.open();
    const rowsRead = rowsReadBy(store, 'foldgate_votes_recalled');
    async function votesReadAfterAdding(count) {
      await gate.recordMany(times(count, { ...KEY, signal: 'explicit_positive', query: 'how' }));
      return rowsRead(() => gate.rank(['doc'], { profileId: 'bot', query: 'how', id: String }));
    }

    // The server makes its plan now, while there are few, and keeps it.
    expect(await votesReadAfterAdding(2)).toBe(2);
    expect(await votesReadAfterAdding(3000)).toBe(RECALLED_VOTERS);
  });

  test.each([
    ['SELF_SIGNED_CERT_IN_CHAIN', 'self-signed certificate in certificate chain', /sslrootcert/],
    [
      'ERR_TLS_CERT_ALTNAME_INVALID',
      "Hostname/IP does not match certificate's altnames",
      /sslmode/,
    ],
    [undefined, 'The server does not support SSL connections', /sslmode/],
    ['42P05', 'prepared statement "foldgate_1" already exists', /max_prepared_statements/],
    ['22P05', 'character has no equivalent in encoding "LATIN1"', /UTF8/],
  ])('names the cause of %s: %s', async (code, message, remedy) => {
    const gate = await newStore('postgres').open();
    const query = jest.spyOn(Client.prototype, 'query');
    afterTest(() => query.mockRestore());
    query.mockImplementation(({ callback }) =>
      callback(Object.assign(new Error(message), { code })),
    );
    await expect(gate.record(CLICK)).rejects.toMatchObject({
      ...failure('STORAGE', remedy),
      retryable: false,
    });
  });

  test("does not drop a host's withSchema", async () => {
    const store = newStore('postgres');
    const database = { kysely: store.host().withSchema('tenant'), engine: 'postgres' };
    await expect(store.open({ database, schema: undefined })).rejects.toMatchObject(
      failure('INVALID_CONFIG', /withSchema\("tenant"\).*schema/),
    );
    expect(await (await store.open({ database })).record(CLICK)).toMatchObject({ kind: 'folded' });
  });

  test('commits synchronously on a server that would not', async () => {
    const store = newStore('postgres');
    const database = Object.assign(new URL(POSTGRES_URL), {
      search: '?options=-c%20synchronous_commit%3Doff',
    }).href;
    const [full, normal] = [
      await store.open({ database }),
      await store.open({ durability: 'normal' }),
    ];
    await store.refuse(
      'insert',
      'foldgate_events',
      "current_setting('synchronous_commit') = 'off'",
    );
    expect(await full.record(CLICK)).toMatchObject({ kind: 'folded' });
    await expect(normal.record(CLICK)).rejects.toMatchObject(failure('STORAGE', /refused/));
  });

  test.each([
    ['an unknown user', ({ host }) => `postgres://nobody:hunter2@${host}/postgres`, 'STORAGE'],
    [
      'a slash in the password',
      ({ host }) => `postgres://user:12/hunter2@${host}/postgres`,
      'INVALID_CONFIG',
    ],
    [
      'a bad port',
      ({ hostname }) => `postgres://user:hunter2@${hostname}:port/postgres`,
      'INVALID_CONFIG',
    ],
    [
      'a mistyped scheme',
      ({ host }) => `postgre://user:hunter2@${host}/postgres`,
      'INVALID_CONFIG',
    ],
    ['a keyword string', ({ hostname }) => `host=${hostname} password=hunter2`, 'INVALID_CONFIG'],
  ])('keeps the password out of the error for %s', async (_, urlFor, code) => {
    const error = await createFoldGate({ database: urlFor(new URL(POSTGRES_URL)) }).catch(
      (caught) => caught,
    );
    expect(error).toMatchObject({ ...failure(code), retryable: false });
    expect(everythingIn(error)).not.toContain('hunter2');
  });
});

(postgresBin() ? test : test.skip).each(['fast', 'immediate'])(
  'a %s restart of PostgreSQL under load loses and doubles nothing',
  async (mode) => {
    const cluster = await startCluster();
    afterTest(() => cluster.destroy());
    const gate = await createFoldGate({ database: cluster.url });
    afterTest(() => gate.close());

    const errors = [];
    const sent = [];
    let isRunning = true;
    const caller = async () => {
      while (isRunning) {
        const event = { ...KEY, signal: 'explicit_positive', id: `e${sent.length}` };
        sent.push(event);
        while (!(await gate.record(event).catch((error) => void errors.push(error))))
          await setTimeout(20);
      }
    };
    const callers = Promise.all(times(16, caller));
    await setTimeout(200);
    await cluster.stop(mode);
    await cluster.start();
    isRunning = false;
    await callers;

    expect(errors.length).toBeGreaterThan(0);
    expect(
      errors.filter(
        ({ code, retryable }) => !retryable || !['STORAGE', 'COMMIT_UNKNOWN'].includes(code),
      ),
    ).toEqual([]);
    expect(errors.map(everythingIn).join()).not.toContain(PASSWORD);
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1 + 1.5 * sent.length });
    expect(Object.keys(kindsOf(await gate.recordMany(sent.slice(-5000))))).toEqual(['deduped']);
    expect(await gate.verify()).toMatchObject({ ok: true });
  },
);
