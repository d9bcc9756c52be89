import type { EventInput } from 'foldgate';
import { seeded } from '../random';
import { times } from '../report';

export const ITEMS = 200;
export const SPAMMED = 20;
export const HOUR = 3_600_000;
export const START = Date.UTC(2025, 0, 1);
const HOURS = 180 * 24;
export const END = START + HOURS * HOUR;

const VOTES_PER_SERVE = 0.002;

export type SimulatedEvent = EventInput & { at: number };

export interface Scenario {
  /** Every 45 days on average, each item gets a new usefulness. */
  drifts?: boolean;
  /** For each item, 3 by default. The order of arrival matters most on busy ones. */
  servesPerDay?: number;
  /** The fake clicks that each of the least useful items gets in an hour. */
  spam?: (hoursLeft: number) => number;
  spammerId?: string;
  /** The hour at which an event arrives, if not at once. */
  arrives?: (hour: number, signal: EventInput['signal']) => number;
  /** Events are dated when they arrive, rather than when they happened. */
  isRestamped?: boolean;
}

const nextMidnight = (hour: number) => 24 * (Math.floor(hour / 24) + 1);

export const SCENARIOS: Record<string, Scenario> = {
  steady: {},
  drifting: { drifts: true },
  'click flood': { spam: (hoursLeft) => (hoursLeft === 24 ? 5000 : 0) },
  'unnamed drip': { spam: () => 1 },
  "one actor's drip": { spam: () => 1, spammerId: 'bot' },
  'nightly scorer': {
    servesPerDay: 12,
    arrives: (hour, signal) => (signal === 'implicit_negative' ? nextMidnight(hour) : hour),
  },
  'late side': {
    servesPerDay: 12,
    arrives: (hour, signal) => nextMidnight(hour) - (signal === 'implicit_negative' ? 2 : 1),
    isRestamped: true,
  },
};

/**
 * The events in order of arrival. An item's usefulness is the chance that a serve of it is used, and
 * that a vote on it is up.
 */
export function simulate(scenario: Scenario, seed: number) {
  const { drifts, spam, spammerId, arrives, isRestamped, servesPerDay = 3 } = scenario;
  const random = seeded(seed);
  const usefulness = times(ITEMS, random);
  const spammed = spam
    ? times(ITEMS, Number)
        .sort((a, b) => usefulness[a]! - usefulness[b]!)
        .slice(0, SPAMMED)
    : [];
  const arrivals: { hour: number; event: SimulatedEvent }[] = [];

  for (let hour = 0; hour < HOURS; hour++) {
    const add = (item: number, signal: EventInput['signal'], actorId?: string) => {
      const arrival = arrives?.(hour, signal) ?? hour;
      const at = START + (isRestamped ? arrival : hour) * HOUR;
      arrivals.push({
        hour: arrival,
        event: { profileId: 'p', targetId: String(item), signal, actorId, at },
      });
    };
    for (let item = 0; item < ITEMS; item++) {
      if (drifts && random() < 1 / (45 * 24)) usefulness[item] = random();
      if (random() >= servesPerDay / 24) continue;
      add(item, random() < usefulness[item]! ? 'implicit_positive' : 'implicit_negative');
      if (random() < VOTES_PER_SERVE)
        add(item, random() < usefulness[item]! ? 'explicit_positive' : 'explicit_negative');
    }
    for (const item of spammed)
      times(spam!(HOURS - hour), () => add(item, 'implicit_positive', spammerId));
  }
  const events = arrivals.sort((a, b) => a.hour - b.hour).map(({ event }) => event);
  return { events, usefulness, spammed };
}
