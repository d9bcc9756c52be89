import type { AddressInfo } from 'node:net';
import { foldGateBindings, TOKENS, type FoldGate } from 'foldgate';
import { Container, ContainerModule } from 'inversify';
import { createApp } from './app';
import { SearchIndex } from './search-index';

async function main() {
  const container = new Container();
  await container.load(
    new ContainerModule(
      foldGateBindings({ database: process.env.FOLDGATE_DATABASE ?? 'example.db' }),
    ),
  );
  container
    .bind(SearchIndex)
    .toDynamicValue(() => new SearchIndex())
    .inSingletonScope();

  const app = createApp(
    await container.getAsync<FoldGate>(TOKENS.FoldGate),
    container.get(SearchIndex),
  );
  const server = app.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', (error) => {
    if (error) throw error;
    console.log(
      `Try http://127.0.0.1:${(server.address() as AddressInfo).port}/search?q=reset+password`,
    );
  });
  // Unbinding closes the gate, which first finishes its pending writes.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => server.close(() => void container.unbindAll()));
}

void main();
