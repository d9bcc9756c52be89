import 'reflect-metadata';
// Loaded with the library, before a host's test can fake them.
import '../infrastructure/sql/timers';
import { foldGateBindings } from './bindings';
import type { FoldGate } from './fold-gate';
import type { FoldGateOptions } from './options';
import { TOKENS } from './tokens';

export async function createFoldGate(options: FoldGateOptions): Promise<FoldGate> {
  // A host that uses the bindings brings its own Inversify, and need not load ours.
  const { Container, ContainerModule } = await import('inversify');
  const container = new Container();
  await container.load(new ContainerModule(foldGateBindings(options)));
  return container.getAsync<FoldGate>(TOKENS.FoldGate);
}
