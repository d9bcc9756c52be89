import {
  createFoldGate,
  decayedMass,
  DEFAULT_POLICY,
  gateDecision,
  MassAccumulator,
} from 'foldgate';
import type { SimulatedEvent } from './scenarios';

/** Takes events in time order, and gives the mean of each target at `nowMs`. */
export type Method = (
  events: SimulatedEvent[],
  targetIds: string[],
  nowMs: number,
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

  async foldgate(events, targetIds, nowMs) {
    await using gate = await createFoldGate({ database: ':memory:', clock: { now: () => nowMs } });
    for (let first = 0; first < events.length; first += 10_000)
      await gate.recordMany(events.slice(first, first + 10_000));
    return (await gate.posteriors({ profileId: 'p', targetIds })).map(({ mean }) => mean);
  },
} satisfies Record<string, Method>;
