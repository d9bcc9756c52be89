import type { EventInput } from 'foldgate';
import { seeded } from '../random';
import { times } from '../report';

export const ITEMS = 200;
export const SPAMMED = 20;
export const HOUR = 3_600_000;
export const START = Date.UTC(2025, 0, 1);
const HOURS = 180 * 24;
export const END = START + HOURS * HOUR;

const SERVES_PER_ITEM_AND_DAY = 3;
const VOTES_PER_SERVE = 0.002;

export type SimulatedEvent = EventInput & { at: number };

export interface Scenario {
  /** Every 45 days on average, each item gets a new usefulness. */
  drifts?: boolean;
  /** The fake clicks that each of the least useful items gets in an hour. */
  spam?: (hoursLeft: number) => number;
}

export const SCENARIOS: Record<string, Scenario> = {
  steady: {},
  drifting: { drifts: true },
  'click flood': { spam: (hoursLeft) => (hoursLeft === 24 ? 5000 : 0) },
  'slow drip': { spam: () => 1 },
};

/** An item's usefulness is the chance that a serve of it is used, and that a vote on it is up. */
export function simulate({ drifts, spam }: Scenario, seed: number) {
  const random = seeded(seed);
  const usefulness = times(ITEMS, random);
  const spammed = spam
    ? times(ITEMS, Number)
        .sort((a, b) => usefulness[a]! - usefulness[b]!)
        .slice(0, SPAMMED)
    : [];
  const events: SimulatedEvent[] = [];

  for (let hour = 0; hour < HOURS; hour++) {
    const add = (item: number, signal: EventInput['signal']) =>
      events.push({ profileId: 'p', targetId: String(item), signal, at: START + hour * HOUR });
    for (let item = 0; item < ITEMS; item++) {
      if (drifts && random() < 1 / (45 * 24)) usefulness[item] = random();
      if (random() >= SERVES_PER_ITEM_AND_DAY / 24) continue;
      add(item, random() < usefulness[item]! ? 'implicit_positive' : 'implicit_negative');
      if (random() < VOTES_PER_SERVE)
        add(item, random() < usefulness[item]! ? 'explicit_positive' : 'explicit_negative');
    }
    for (const item of spammed) times(spam!(HOURS - hour), () => add(item, 'implicit_positive'));
  }
  return { events, usefulness, spammed };
}
