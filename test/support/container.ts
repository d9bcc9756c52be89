import Sqlite from 'better-sqlite3';
import { Container, ContainerModule } from 'inversify';
import { Connection } from 'pg';
import { foldGateBindings, TOKENS } from '../../src';
import { afterTest } from './stores';

/** The text of each statement that `pg` has prepared, by its name. */
const texts = new Map();
const { parse } = Connection.prototype;
Connection.prototype.parse = function (query) {
  texts.set(query.name, query.text);
  return parse.call(this, query);
};

export async function containerFor(store, options = {}) {
  const container = new Container();
  await container.load(
    new ContainerModule(foldGateBindings({ ...store.options, clock: store.clock, ...options })),
  );
  afterTest(() => container.unbindAll());
  return container;
}

/**
 * A gate with its access port, and a hook that sees each statement on its way into the database's
 * client library, whoever sends it. The hook's third argument runs SQL on the same connection.
 */
export async function openInside(store, options) {
  const container = await containerFor(store, options);
  const inside = {
    gate: await container.getAsync(TOKENS.FoldGate),
    access: await container.getAsync(TOKENS.SqlAccess),
    intercept: (sql, send) => send(),
  };

  const patch = (prototype, method, intercepted) => {
    const original = prototype[method];
    prototype[method] = function (...args) {
      return intercepted(this, args, () => original.apply(this, args));
    };
    afterTest(() => (prototype[method] = original));
  };
  const scratch = new Sqlite(':memory:');
  for (const method of ['run', 'get', 'all']) {
    patch(Object.getPrototypeOf(scratch.prepare('select 1')), method, (statement, _, send) =>
      inside.intercept(statement.source, send, (sql) => statement.database.exec(sql)),
    );
  }
  scratch.close();
  const { bind } = Connection.prototype;
  patch(Connection.prototype, 'bind', (connection, [{ statement }], send) =>
    inside.intercept(texts.get(statement), send, (text) => {
      connection.parse({ text });
      bind.call(connection, {});
      connection.execute({});
    }),
  );
  return inside;
}
