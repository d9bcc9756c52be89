import { openInside } from '../support/container';
import { emptyStore } from '../support/empty-stores';
import { newProxy } from '../support/proxy';
import {
  CLICK,
  DAY,
  describePostgres,
  failure,
  KEY,
  newStore,
  SLOW_TEST_ADAPTERS,
  START,
  times,
} from '../support/stores';

const claim = { scorerRunId: 'run', serveLedgerId: 'new' };
const fault = (engine) =>
  Object.assign(new Error('injected'), {
    code: engine === 'sqlite' ? 'SQLITE_IOERR' : '54000',
  });

/** One call for each kind of unit, on the database that `seed` leaves. */
const CALLS = {
  recordMany: (gate) =>
    gate.recordMany([
      { ...CLICK, id: 'new', targetId: 'new', query: 'new' },
      { ...KEY, signal: 'correction', actorId: 'a' },
    ]),
  applyFoldGate: (gate) => gate.applyFoldGate({ ...KEY, claim }),
  applyFoldGateAndAppendEvent: (gate) => gate.applyFoldGateAndAppendEvent({ ...CLICK, claim }),
  serve: (gate) => gate.serve({ targetIds: ['a', 'b'], query: 'q' }),
  async show(gate) {
    const { error } = await gate.show(['a', 'b'], {
      profileId: 'bot',
      id: String,
      query: 'q',
      requestId: 'new',
    });
    if (error) throw error;
  },
  grade: (gate, serveLedgerId) =>
    gate.grade({ scorerRunId: 'run', grades: [{ serveLedgerId, grade: 'used' }] }),
  used: (gate) => gate.used({ requestId: 'asked', targetIds: ['doc'] }),
  scored: (gate) => gate.used({ requestId: 'asked', targetIds: ['doc'], scorerRunId: 'run' }),
  vote: (gate) => gate.vote({ requestId: 'asked', signal: 'correction', metadata: 'wrong' }),
  eraseActor: (gate) => gate.erase({ namespace: 'default', actorId: 'asker' }),
  attribute: (gate, serveLedgerId) => gate.attribute({ serveLedgerId, profileId: 'bot' }),
  prune: (gate) => gate.prune({ before: START - DAY }),
  erase: (gate) => gate.erase({ namespace: 'default', targetId: 'doc' }),
  rebuild: (gate) => gate.rebuild(),
};

async function seed(gate) {
  const old = { at: START - 2 * DAY };
  await gate.record({ ...KEY, signal: 'explicit_positive', actorId: 'a' });
  await gate.applyFoldGateAndAppendEvent({
    ...CLICK,
    ...old,
    claim: { ...claim, serveLedgerId: 'logged' },
  });
  await gate.applyFoldGate({ ...KEY, ...old, claim: { ...claim, serveLedgerId: 'bare' } });
  const asked = { requestId: 'asked', profileId: 'bot', actorId: 'asker', query: 'why' };
  await gate.show(['above', 'doc'], { ...asked, id: String });
  await gate.vote({ requestId: 'asked', signal: 'explicit_positive', actorId: 'b' });
  return (await gate.serve({ targetIds: ['doc'], query: 'q', ...old }))[0].serveLedgerId;
}

const refuse = (engine) => () => {
  throw fault(engine);
};
const afterRunning = (sql) => (send, exec) => (exec(sql), send());

/** How the chosen statement fails on each engine. */
const FAULTS = {
  sqlite: {
    'is refused': { fail: refuse('sqlite') },
    'is refused, and so is the rollback': { fail: refuse('sqlite'), failsRollback: true },
    // As SQLite does on a full disk or an I/O error.
    'ends the transaction': {
      fail: (_, exec, isBegin) => refuse('sqlite')(isBegin || exec('rollback')),
    },
  },
  postgres: {
    'is refused by the server': { fail: afterRunning("select concat('injected')::int") },
    'is refused, and so is the rollback': {
      fail: afterRunning("select concat('injected')::int"),
      failsRollback: true,
    },
    // The server does not know that anything has failed.
    'fails in the client': { fail: refuse('postgres') },
    'loses its connection': {
      fail: afterRunning('select pg_terminate_backend(pg_backend_pid()), pg_sleep(9)'),
    },
  },
};
const INJECTED = expect.stringMatching(/injected|administrator command/);

describe.each(SLOW_TEST_ADAPTERS)('$adapter on $engine', ({ engine, writerQueue }) => {
  const faults = Object.values(FAULTS[engine]);

  test.each(Object.keys(CALLS))(
    '%s leaves every unit whole, whichever statement fails',
    async (name) => {
      const store = emptyStore(engine);
      const inside = await openInside(store, { writerQueue });
      const { gate } = inside;
      const serveLedgerId = await seed(gate);
      if (name === 'rebuild') await store.query('update foldgate_keys set upvotes = 7');
      const state = async () => ({
        ...(await store.dump()),
        cut: await store.query('select retained_from_ms from foldgate_settings'),
      });

      // Each round lets one more statement of a unit through. A job's earlier units stay done, so
      // whenever one commits, the count starts again for the next.
      let [failAt, injected, isDone] = [0, 0, false];
      let before = await state();
      while (!isDone) {
        for (const { fail, failsRollback } of faults) {
          let [position, commits, hasFailed] = [undefined, 0, false];
          inside.intercept = (sql, send, exec) => {
            if (sql === 'rollback' && failsRollback) throw new Error('the rollback failed');
            if (/^begin (immediate|isolation level read committed)/.test(sql)) position = 0;
            if (position === undefined || hasFailed) return send();
            if (position++ === failAt) {
              hasFailed = true;
              return fail(send, exec, position === 1);
            }
            if (sql === 'commit') [position, commits] = [undefined, commits + 1];
            return send();
          };
          const error = await CALLS[name](gate, serveLedgerId).then(
            () => undefined,
            (caught) => caught,
          );
          inside.intercept = (_, send) => send();

          isDone = !hasFailed;
          expect(error?.message).toEqual(isDone ? undefined : INJECTED);
          if (isDone) break;
          injected += 1;
          const after = await state();
          if (JSON.stringify(after) === JSON.stringify(before)) continue;
          if (commits === 0) expect(after).toEqual(before);
          expect((await gate.verify()).ok).toBe(name !== 'rebuild');
          [before, failAt] = [after, -1];
          break;
        }
        failAt += 1;
      }

      expect(injected).toBeGreaterThanOrEqual(4 * faults.length);
      expect(await gate.verify()).toEqual({ ok: true, problems: [] });
      expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded' });
    },
  );

  test('a commit whose answer is lost is whole, reported as unknown, and not repeated', async () => {
    const store = emptyStore(engine);
    const proxy = engine === 'postgres' && (await newProxy());
    const inside = await openInside(store, { writerQueue, ...(proxy && { database: proxy.url }) });
    inside.intercept = (sql, send) => {
      if (sql === 'commit' && proxy) proxy.onCommit = (client) => client.destroy();
      const answer = send();
      return sql === 'commit' && !proxy ? refuse(engine)() : answer;
    };
    const results = await Promise.allSettled(times(4, () => inside.gate.record(CLICK)));
    inside.intercept = (_, send) => send();
    expect(results).toMatchObject(
      times(4, { reason: { ...failure('COMMIT_UNKNOWN'), retryable: false } }),
    );
    expect(await store.rowCounts()).toMatchObject({ events: 4 });
    expect(await inside.gate.verify()).toMatchObject({ ok: true });
  });
});

describePostgres("in a host's transaction, which the host then commits", () => {
  test.each(['recordMany', 'show', 'scored', 'vote'])(
    '%s is whole or absent, whichever statement fails',
    async (name) => {
      const store = emptyStore('postgres');
      const pool = store.pool();
      const inside = await openInside(store, { database: { pool } });
      await seed(inside.gate);
      const before = await store.dump();
      let failAt = 0;
      for (let isDone = false; !isDone; failAt++) {
        for (const { fail, failsRollback } of Object.values(FAULTS.postgres)) {
          const client = await pool.connect();
          await client.query('begin');
          let position = 0;
          inside.intercept = (sql, send, exec) => {
            if (failsRollback && sql.startsWith('rollback')) throw new Error('the rollback failed');
            // Once the unit's cursor is closed, it is whole.
            if (sql === 'close foldgate') position = Infinity;
            return position++ === failAt ? fail(send, exec) : send();
          };
          const error = await CALLS[name](inside.gate.within(client)).then(
            () => undefined,
            (caught) => caught,
          );
          inside.intercept = (_, send) => send();
          await client.query('commit').then(() => client.release(), client.release);
          if ((isDone = !error)) break;
          expect(error.message).toEqual(INJECTED);
          expect(await store.dump()).toEqual(before);
        }
      }
      expect(failAt).toBeGreaterThan(8);
      expect(await store.dump()).not.toEqual(before);
      expect(await inside.gate.verify()).toEqual({ ok: true, problems: [] });
    },
  );
});

test.each([true, false])(
  'a full database keeps all that it acknowledged, with writerQueue %s',
  async (writerQueue) => {
    const store = newStore();
    const inside = await openInside(store, { writerQueue });
    inside.intercept = (sql, send, exec) => {
      if (sql === 'begin immediate') exec('pragma max_page_count = 200');
      return send();
    };
    const vote = { ...KEY, signal: 'explicit_positive', metadata: 'x'.repeat(3000) };
    const results = await Promise.allSettled(times(100, () => inside.gate.record(vote)));
    const refused = results.filter(({ reason }) => reason);
    expect(refused).toMatchObject(
      times(Math.max(1, refused.length), {
        reason: { ...failure('STORAGE', /full/), retryable: true },
      }),
    );

    inside.intercept = (sql, send, exec) => (exec('pragma max_page_count = 100000'), send());
    await inside.gate.record(vote);
    expect(await inside.gate.posterior(KEY)).toMatchObject({
      alpha: 1 + 1.5 * (101 - refused.length),
    });
    expect(await inside.gate.verify()).toMatchObject({ ok: true });
  },
);
