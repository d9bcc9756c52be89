import { openInside } from '../support/container';
import { ADAPTERS, CLICK, DAY, failure, KEY, newStore, START, times } from '../support/stores';

const claim = { scorerRunId: 'run', serveLedgerId: 'new' };
const fault = (engine, code = 'ECONNRESET') =>
  Object.assign(new Error('injected'), {
    code: engine === 'sqlite' ? 'SQLITE_IOERR' : code,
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
  await gate.serve({ ...asked, targetIds: ['above', 'doc'] });
  await gate.vote({ requestId: 'asked', signal: 'explicit_positive', actorId: 'b' });
  return (await gate.serve({ targetIds: ['doc'], query: 'q', ...old }))[0].serveLedgerId;
}

/** How the chosen statement fails. */
const FAULTS = {
  'is refused': { fail: (error) => error },
  // The connection lives on, and the server does not know that anything has failed.
  'fails in the client': { fail: () => fault('postgres', '54000'), engine: 'postgres' },
  'is refused, and so is the rollback': { fail: (error) => error, failsRollback: true },
  // As SQLite does on a full disk or an I/O error.
  'ends the transaction': {
    fail: (error, exec) => (exec('rollback'), error),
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
        cut: await store.query('select retained_from_ms from foldgate_settings'),
      });

      // Each round lets one more statement of a unit through. A job's earlier units stay done, so
      // whenever one commits, the count starts again for the next.
      let [failAt, injected, isDone] = [0, 0, false];
      let before = await state();
      while (!isDone) {
        for (const [, { fail, failsRollback }] of faults) {
          let [position, commits, hasFailed] = [undefined, 0, false];
          inside.intercept = (sql, send, exec) => {
            if (sql === 'rollback' && failsRollback) throw new Error('the rollback failed');
            if (/^begin (immediate|isolation.*synchronous_commit)/.test(sql)) position = 0;
            if (position === undefined || hasFailed) return send();
            if (position++ === failAt) {
              hasFailed = true;
              throw position === 1 ? fault(engine) : fail(fault(engine), exec);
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
    const store = newStore(engine);
    const inside = await openInside(store, { writerQueue });
    const lose = () => {
      throw fault(engine);
    };
    inside.intercept = (sql, send) => {
      const answer = send();
      if (sql !== 'commit') return answer;
      return engine === 'sqlite' ? lose() : answer.then(lose);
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
