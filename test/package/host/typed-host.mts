import assert from 'node:assert/strict';
import Sqlite from 'better-sqlite3';
import {
  foldGateBindings,
  FoldGateError,
  foldGateMigrations,
  TOKENS,
  type FoldGate,
} from 'foldgate';
import { otelObserver } from 'foldgate/otel';
import { ManualClock } from 'foldgate/testing';
import { Container, ContainerModule } from 'inversify';
import { CamelCasePlugin, Kysely, SqliteDialect } from 'kysely';

const kysely = new Kysely<{ orders: { id: string } }>({
  dialect: new SqliteDialect({ database: new Sqlite(':memory:') }),
  plugins: [new CamelCasePlugin()],
});
for (const migration of Object.values(foldGateMigrations({ engine: 'sqlite' })))
  await migration.up(kysely);

const container = new Container();
await container.load(
  new ContainerModule(
    foldGateBindings({
      database: { kysely, engine: 'sqlite' },
      migrate: false,
      clock: new ManualClock(),
      observer: otelObserver(),
    }),
  ),
);
await using gate = await container.getAsync<FoldGate>(TOKENS.FoldGate);

const key = { profileId: 'bot', targetId: 'doc' };
await kysely
  .transaction()
  .execute((trx) => gate.within(trx).record({ ...key, signal: 'explicit_negative' }));
await Promise.all(
  Array.from({ length: 100 }, () => gate.record({ ...key, signal: 'implicit_positive' })),
);
assert.equal((await gate.posterior(key)).mean.toFixed(6), '0.500000');

// A field that is optional may be undefined.
const unset = process.env.NOT_SET;
await gate.record({ ...key, signal: 'correction', actorId: unset, query: unset, namespace: unset });
await gate.serve({ targetIds: ['doc'], requestId: unset, profileId: unset, variant: unset });
await gate.rank(['doc'], { profileId: 'bot', id: String, query: unset, influence: undefined });
await gate.history(key, { before: (await gate.history(key)).next });
await gate.ungradedRequests({ after: (await gate.ungradedRequests()).at(-1) });
await gate.setPolicy({ halfLifeMs: undefined, prior: { alpha: undefined } });

// @ts-expect-error The types refuse an unknown signal, and so does the gate.
await assert.rejects(gate.record({ ...key, signal: 'click' }), FoldGateError);
