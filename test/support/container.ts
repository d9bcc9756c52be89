import { Container, ContainerModule } from 'inversify';
import { foldGateBindings, TOKENS } from '../../src';
import { afterTest } from './stores';

export async function containerFor(store, options = {}) {
  const container = new Container();
  await container.load(
    new ContainerModule(foldGateBindings({ ...store.options, clock: store.clock, ...options })),
  );
  afterTest(() => container.unbindAll());
  return container;
}

/** A gate with its insides: the access port, and a hook that sees every statement before it is sent. */
export async function openInside(store, options) {
  const container = await containerFor(store, options);
  const gate = await container.getAsync(TOKENS.FoldGate);
  const { source } = (await container.getAsync(Symbol.for('foldgate.Database'))).transactions;
  const inside = {
    gate,
    access: await container.getAsync(TOKENS.SqlAccess),
    source,
    intercept: (sql, send) => send(),
  };

  const lend = source.lend.bind(source);
  source.lend = (borrower, waitMs) =>
    lend(
      (connection) =>
        borrower({
          durability: connection.durability,
          isPipelined: connection.isPipelined,
          discard: () => connection.discard(),
          query: (sql, parameters) =>
            inside.intercept(sql, () => connection.query(sql, parameters), connection),
          queryEach: (sql, inputs) =>
            inside.intercept(sql, () => connection.queryEach(sql, inputs), connection),
        }),
      waitMs,
    );
  return inside;
}
