import { randomUUID } from 'node:crypto';
import type { EventInput } from 'foldgate';
import { v7 } from 'uuid';
import { seeded, zipf } from '../random';
import { times } from '../report';

export const TARGETS = 100_000;
export const PROFILE = 'shop';

export type Workload = (seed: number) => () => EventInput;

/** Scattered, so that popular targets are not neighbours in any index. */
const names = times(TARGETS, (rank) => `doc-${(rank * 7919) % TARGETS}`);
export const targetOf = (rank: number) => names[rank]!;

function workload(
  exponent: number,
  extra: (random: () => number) => Partial<EventInput> = () => ({}),
): Workload {
  return (seed) => {
    const random = seeded(seed);
    const draw = zipf(TARGETS, exponent, random);
    return () => ({
      profileId: PROFILE,
      targetId: targetOf(draw()),
      signal: 'implicit_positive',
      ...extra(random),
    });
  };
}

const actor = (random: () => number) => `user-${Math.floor(random() * 50_000)}`;

export const ZIPF = workload(1);

export const WORKLOADS: Record<string, Workload> = {
  Zipf: ZIPF,
  uniform: workload(0),
  'Zipf, time-ordered ids': workload(1, () => ({ id: v7() })),
  'Zipf, random UUIDs': workload(1, () => ({ id: randomUUID() })),
  'Zipf, random UUIDs and actors': workload(1, (random) => ({
    id: randomUUID(),
    actorId: actor(random),
  })),
  'Zipf, actors and metadata': workload(1, (random) => ({
    actorId: actor(random),
    metadata: { page: 'search', position: Math.ceil(random() * 20) },
  })),
  'Zipf, 20% votes by actors': workload(1, (random) =>
    random() < 0.2 ? { signal: 'explicit_positive', actorId: actor(random) } : {},
  ),
};

/** Shapes that were never profiled, as a check on the tuning. */
export const HELD_OUT: Record<string, Workload> = {
  'held out: steep Zipf, late events': workload(1.3, (random) => ({
    at: Date.now() - random() * 3e8,
  })),
  'held out: flat Zipf, 50 tenants': workload(0.7, (random) => ({
    namespace: `tenant-${Math.floor(random() * 50)}`,
  })),
};
