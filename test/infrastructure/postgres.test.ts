import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import { createFoldGate } from '../../src';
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

/** Forwards to the test server. Once armed, it lets the next COMMIT through and hides the answer. */
async function commitCutter() {
  const target = new URL(POSTGRES_URL);
  const proxy = { isArmed: false };
  const server = createServer((client) => {
    const upstream = connect(Number(target.port || 5432), target.hostname);
    let isCutting = false;
    client.on('data', (data) => {
      if (proxy.isArmed && data.includes('commit\0')) [isCutting, proxy.isArmed] = [true, false];
      upstream.write(data);
    });
    upstream.on('data', (data) => (isCutting ? client.destroy() : client.write(data)));
    client.on('close', () => upstream.end()).on('error', () => {});
    upstream.on('close', () => client.destroy()).on('error', () => {});
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterTest(() => server.close());
  return Object.assign(proxy, {
    url: Object.assign(new URL(POSTGRES_URL), { host: `127.0.0.1:${server.address().port}` }).href,
  });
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

  test('reports a connection lost in COMMIT, and never repeats the unit', async () => {
    const store = newStore('postgres');
    const proxy = await commitCutter();
    const gate = await store.open({ database: proxy.url });
    proxy.isArmed = true;
    const results = await Promise.allSettled([
      gate.record({ ...CLICK, id: 'e1' }),
      gate.record(CLICK),
    ]);

    expect(results).toMatchObject(
      [true, false].map((retryable) => ({ reason: { ...failure('COMMIT_UNKNOWN'), retryable } })),
    );
    expect(await gate.record({ ...CLICK, id: 'e1' })).toEqual({ kind: 'deduped' });
    expect(await store.rowCounts()).toMatchObject({ events: 2 });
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
