import { chmodSync } from 'node:fs';
import { dirname } from 'node:path';
import { openInside } from '../support/container';
import { runNode } from '../support/processes';
import { ADAPTERS, CLICK, DAY, failure, KEY, newStore, START, times } from '../support/stores';

const claim = { scorerRunId: 'run', serveLedgerId: 'new' };
const fault = (engine) =>
  Object.assign(new Error('injected'), {
    code: engine === 'sqlite' ? 'SQLITE_IOERR' : 'ECONNRESET',
  });

/** One call for each kind of unit, on the database that `seed` leaves. */
const CALLS = {
  recordMany: (gate) =>
    gate.recordMany([
      { ...CLICK, id: 'new', targetId: 'new' },
      { ...KEY, signal: 'correction', actorId: 'a' },
    ]),
  applyFoldGate: (gate) => gate.applyFoldGate({ ...KEY, claim }),
  applyFoldGateAndAppendEvent: (gate) => gate.applyFoldGateAndAppendEvent({ ...CLICK, claim }),
  serve: (gate) => gate.serve({ targetIds: ['a', 'b'], query: 'q' }),
  grade: (gate, serveLedgerId) =>
    gate.grade({ scorerRunId: 'run', grades: [{ serveLedgerId, grade: 'used' }] }),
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
  return (await gate.serve({ targetIds: ['doc'], query: 'q', ...old }))[0].serveLedgerId;
}

/** How the chosen statement fails. */
const FAULTS = {
  'is refused': { fail: (error) => error },
  'is refused, and so is the rollback': { fail: (error) => error, failsRollback: true },
  // As SQLite does on a full disk or an I/O error.
  'ends the transaction': {
    fail: (error, connection) => (connection.query('rollback'), error),
    engine: 'sqlite',
  },
};

describe.each(ADAPTERS)('$adapter on $engine', ({ engine, writerQueue }) => {
  const faults = Object.entries(FAULTS).filter(([, how]) => (how.engine ?? engine) === engine);

  test.each(Object.keys(CALLS))(
    '%s leaves every unit whole, whichever statement fails',
    async (name) => {
      const store = newStore(engine);
      const inside = await openInside(store, { writerQueue });
      const { gate } = inside;
      const serveLedgerId = await seed(gate);
      if (name === 'rebuild') await store.query('update foldgate_keys set upvotes = 7');
      const state = async () => ({
        ...(await store.dump()),
        cut: (await gate.stats()).retainedFrom,
      });

      // Each round lets one more statement of a unit through. A job's earlier units stay done, so
      // whenever one commits, the count starts again for the next.
      let [failAt, injected, isDone] = [0, 0, false];
      while (!isDone) {
        for (const [, { fail, failsRollback }] of faults) {
          const before = await state();
          let [position, commits, hasFailed] = [undefined, 0, false];
          inside.intercept = (sql, send, connection) => {
            if (sql === 'rollback' && failsRollback) throw new Error('the rollback failed');
            if (/^begin (immediate|isolation level read committed)/.test(sql)) position = 0;
            if (position === undefined || hasFailed) return send();
            if (position++ === failAt) {
              hasFailed = true;
              throw position === 1 ? fault(engine) : fail(fault(engine), connection);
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
          expect(error?.message).toEqual(isDone ? undefined : expect.stringContaining('injected'));
          if (isDone) break;
          injected += 1;
          const after = await state();
          if (commits === 0) expect(after).toEqual(before);
          else if (JSON.stringify(after) !== JSON.stringify(before)) failAt = -1;
          expect((await gate.verify()).ok).toBe(name !== 'rebuild');
          if (failAt === -1) break;
        }
        failAt += 1;
      }

      expect(injected).toBeGreaterThanOrEqual(4 * faults.length);
      expect(await gate.verify()).toEqual({ ok: true, problems: [] });
      expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded' });
    },
  );

  test('a commit whose answer is lost is whole, reported as unknown, and not repeated', async () => {
    const store = newStore(engine);
    const inside = await openInside(store, { writerQueue });
    inside.intercept = async (sql, send) => {
      const rows = await send();
      if (sql === 'commit') throw fault(engine);
      return rows;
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

test.each([true, false])(
  'a full database keeps all that it acknowledged, with writerQueue %s',
  async (writerQueue) => {
    const store = newStore();
    const inside = await openInside(store, { writerQueue });
    inside.intercept = (sql, send, connection) => {
      if (sql === 'begin immediate') connection.query('pragma max_page_count = 200');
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

    inside.intercept = (sql, send, connection) => (
      connection.query('pragma max_page_count = 100000'),
      send()
    );
    await inside.gate.record(vote);
    expect(await inside.gate.posterior(KEY)).toMatchObject({
      alpha: 1 + 1.5 * (101 - refused.length),
    });
    expect(await inside.gate.verify()).toMatchObject({ ok: true });
  },
);

test('a read-only file can be read, and refuses writes with the remedy', async () => {
  const store = newStore();
  const gate = await store.open();
  await gate.record({ ...KEY, signal: 'correction' });
  await gate.close();
  chmodSync(store.options.database, 0o444);
  chmodSync(dirname(store.options.database), 0o777);

  // Root may write to any file, so the child gives that up once its modules are loaded.
  const program = `const { createFoldGate } = require('foldgate');
    createFoldGate({ database: ':memory:' }).then(async () => {
      if (process.getuid() === 0) process.setuid('nobody');
      const gate = await createFoldGate(${JSON.stringify(store.options)});
      const { code, retryable, message } = await gate.record(${JSON.stringify(CLICK)}).catch((error) => error);
      console.log(JSON.stringify({ code, retryable, message, ...(await gate.posterior(${JSON.stringify(KEY)})) }));
    })`;
  const { stdout } = await runNode(['-e', program]);
  expect(JSON.parse(stdout)).toMatchObject({
    code: 'STORAGE',
    retryable: false,
    message: expect.stringContaining('write access'),
    beta: 3,
  });
});
