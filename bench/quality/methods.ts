import {
  createFoldGate,
  decayedMass,
  DEFAULT_POLICY,
  gateDecision,
  MassAccumulator,
  type Posterior,
} from 'foldgate';
import type { SimulatedEvent } from './scenarios';

/** Takes events in order of arrival, and gives the mean of each target at `nowMs`. */
export type Method = (
  events: SimulatedEvent[],
  targetIds: string[],
  nowMs: number,
  usefulness?: readonly number[],
) => Promise<number[]>;

const { implicitWeight, explicitWeight, halfLifeMs } = DEFAULT_POLICY;

/** A Beta(1, 1) posterior with foldgate's explicit weight, and some other rule for implicit weight. */
function counting(weigher: (nowMs: number) => (event: SimulatedEvent) => number): Method {
  return async (events, targetIds, nowMs) => {
    const weigh = weigher(nowMs);
    const sums = new Map(targetIds.map((targetId) => [targetId, { alpha: 1, beta: 1 }]));
    for (const event of events) {
      const weight = event.signal.startsWith('explicit') ? explicitWeight : weigh(event);
      sums.get(event.targetId)![event.signal.endsWith('positive') ? 'alpha' : 'beta'] += weight;
    }
    return [...sums.values()].map(({ alpha, beta }) => alpha / (alpha + beta));
  };
}

/** `applyFoldGateAndAppendEvent` applies the cap and no shares, so whoever comes first takes it. */
async function throughGate(
  [events, targetIds, nowMs]: Parameters<Method>,
  { hasShares }: { hasShares: boolean },
): Promise<Posterior[]> {
  await using gate = await createFoldGate({
    database: ':memory:',
    writerQueue: true,
    clock: { now: () => nowMs },
  });
  for (let first = 0; first < events.length; first += 10_000) {
    const batch = events.slice(first, first + 10_000);
    await (hasShares
      ? gate.recordMany(batch)
      : Promise.all(
          batch.map(({ profileId, targetId, signal, at }) =>
            signal === 'implicit_positive' || signal === 'implicit_negative'
              ? gate.applyFoldGateAndAppendEvent({ profileId, targetId, signal, at })
              : gate.record({ profileId, targetId, signal, at }),
          ),
        ));
  }
  return await gate.posteriors({ profileId: 'p', targetIds });
}

export const METHODS = {
  'explicit only': counting(() => () => 0),
  uncapped: counting(() => () => implicitWeight),
  'uncapped, decaying': counting(
    (nowMs) =>
      ({ at }) =>
        decayedMass(implicitWeight, nowMs - at, halfLifeMs),
  ),

  'gate, permanent weight': counting(() => {
    const masses = new Map<string, MassAccumulator>();
    return ({ targetId, at }) => {
      const mass = masses.get(targetId) ?? MassAccumulator.EMPTY;
      const { effectiveWeight } = gateDecision(mass.massAt(at, DEFAULT_POLICY), implicitWeight);
      masses.set(targetId, mass.plus(effectiveWeight, at, DEFAULT_POLICY));
      return effectiveWeight;
    };
  }),

  'the cap alone': async (...input) =>
    (await throughGate(input, { hasShares: false })).map(({ mean }) => mean),
  foldgate: async (...input) =>
    (await throughGate(input, { hasShares: true })).map(({ mean }) => mean),

  // No method can know this: each key's votes, and a full cap split by its true usefulness.
  async 'ceiling under the cap'(events, targetIds, nowMs, usefulness) {
    const votes = events.filter(({ signal }) => signal.startsWith('explicit'));
    const voted = await throughGate([votes, targetIds, nowMs], { hasShares: true });
    return voted.map(
      ({ alpha, beta }, item) =>
        (alpha + explicitWeight * usefulness![item]!) / (alpha + beta + explicitWeight),
    );
  },
} satisfies Record<string, Method>;
