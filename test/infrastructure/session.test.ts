import { setImmediate } from 'node:timers/promises';
import { compilerFor } from '../../infrastructure/engines/location';
import { plainSql } from '../../infrastructure/sql/driver';
import { busy } from '../../infrastructure/sql/errors';
import { Transactions } from '../../infrastructure/sql/transactions';
import { failure } from '../support/stores';

const statement = (text) => () => plainSql(text);
const refused = (text) => Object.assign(new Error(text), { code: 'SQLITE_IOERR' });

/** Transactions on a connection that answers each statement as `answer` says. */
function scripted(
  answer,
  { ownsTransactions = true, commit = () => {}, lockTimeoutMs = 60_000 } = {},
) {
  const [sent, waits] = [[], []];
  const driver = {
    ownsTransactions,
    async transact(_, waitMs, work) {
      waits.push(waitMs);
      const result = await work({ run: ({ text }) => (sent.push(text), answer(text)) });
      commit();
      return result;
    },
  };
  const transactions = new Transactions(driver, compilerFor('sqlite'), lockTimeoutMs);
  return { sent, waits, run: (work, mode = 'write') => transactions.run(mode, work) };
}

test('after a failed statement no other is sent, though the work goes on', async () => {
  const { sent, run } = scripted((text) => {
    throw refused(text);
  });
  const work = async (session) => {
    for (const text of ['first', 'second']) await session.send(statement(text)).catch(() => {});
  };
  await expect(run(work)).rejects.toMatchObject(failure('STORAGE', /first/));
  expect(sent).toEqual(['first']);
});

test.each([
  ['rows', () => [], 'second'],
  ['rows that are awaited', async () => [], 'second'],
  ['a failure', () => Promise.reject(refused('second')), 'failed'],
  [
    'a failure that is thrown',
    () => {
      throw refused('second');
    },
    'failed',
  ],
])(
  '%s that come early are given only after those of the statement before',
  async (_, second, last) => {
    const { run } = scripted((text) => (text === 'first' ? setImmediate([]) : second()));
    const answered = [];
    const send = (session, text) =>
      session.send(statement(text)).then(
        () => answered.push(text),
        () => answered.push('failed'),
      );
    await run((session) => Promise.all([send(session, 'first'), send(session, 'second')])).catch(
      () => {},
    );
    expect(answered).toEqual(['first', last]);
  },
);

test('of two failures, that of the earlier statement is reported', async () => {
  const { run } = scripted(async (text) => {
    if (text === 'first') await setImmediate();
    throw refused(text);
  });
  const both = (session) =>
    Promise.allSettled(['first', 'second'].map((text) => session.send(statement(text))));
  await expect(run(both)).rejects.toMatchObject(failure('STORAGE', /first/));
});

test('a statement that was not awaited can still fail its unit, and none runs after the unit', async () => {
  const { run } = scripted((text) => setImmediate().then(() => Promise.reject(refused(text))));
  const forgetful = async (session) => void session.send(statement('late')).catch(() => {});
  await expect(run(forgetful)).rejects.toMatchObject(failure('STORAGE', /late/));
  const ended = await run(async (session) => session);
  await expect(ended.send(statement('after'))).rejects.toMatchObject(
    failure('UNIT_SUSPENDED', /had ended/),
  );
});

test.each([
  ['write', true, 'COMMIT_UNKNOWN'],
  ['snapshot', true, 'STORAGE'],
  ['write', false, 'STORAGE'],
])(
  'a %s that fails at its end, with ownsTransactions %s, is %s',
  async (mode, ownsTransactions, code) => {
    const commit = () => {
      throw refused('commit');
    };
    const { run } = scripted(() => [], { ownsTransactions, commit });
    await expect(run(async () => {}, mode)).rejects.toMatchObject({ code });
  },
);

test.each([
  ['busy', busy('locked'), {}, 3],
  ["busy in a host's transaction", busy('locked'), { ownsTransactions: false }, 1],
  ['busy past its deadline', busy('locked'), { lockTimeoutMs: 0 }, 1],
  ['broken', new Error('no'), {}, 1],
])('work that is twice %s is tried as often as may help', async (_, error, options, attempts) => {
  const { waits, run } = scripted(() => [], options);
  await run(async () => (waits.length < 3 ? Promise.reject(error) : undefined)).catch(() => {});
  expect(waits).toHaveLength(attempts);
  expect(waits[0]).toBeGreaterThan((options.lockTimeoutMs ?? 60_000) / 2);
});
