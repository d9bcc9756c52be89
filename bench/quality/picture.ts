import { lineChart, type Line } from '../chart';
import { times } from '../report';
import { METHODS } from './methods';
import { HOUR, START, type SimulatedEvent } from './scenarios';

const LINES = [
  { name: 'uncapped', colour: '#c0392b' },
  { name: 'gate, permanent weight', colour: '#b9770e' },
  { name: 'foldgate', colour: '#1f6fb2' },
] as const;
const DAYS = [
  0,
  1 / 24,
  0.25,
  0.6,
  1,
  2,
  3,
  5,
  7,
  10,
  14,
  21,
  ...times(23, (step) => 30 + 15 * step),
  365,
];

/** One thumbs-down, then a click every hour for a year: the mean under each method, as an SVG. */
export async function yearOfClicks(): Promise<string> {
  const key = { profileId: 'p', targetId: 'item' };
  const events: SimulatedEvent[] = [
    { ...key, signal: 'explicit_negative', at: START },
    ...times(8760, (hour) => ({
      ...key,
      signal: 'implicit_positive' as const,
      at: START + hour * HOUR,
    })),
  ];

  const lines: Line[] = [];
  for (const { name, colour } of LINES) {
    const points: [number, number][] = [];
    for (const day of DAYS) {
      const past = events.slice(0, 1 + Math.round(day * 24));
      points.push([day, (await METHODS[name](past, [key.targetId], past.at(-1)!.at))[0]!]);
    }
    lines.push({ label: `${name}: ${points.at(-1)![1].toFixed(3)}`, colour, points });
  }
  return lineChart({
    title: 'The score of an item with one thumbs-down and a click every hour (unrated is 0.5)',
    days: [0, 90, 180, 270, 365],
    levels: [0, 0.5, 1],
    lines,
  });
}
