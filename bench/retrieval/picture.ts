import { lineChart, type Line } from '../chart';
import { DAYS } from './world';

/** By learner, the percentage of right first results in each period. */
export type Curves = ReadonlyMap<string, number[]>;

export const PICTURED = ['BM25, scorer', 'BM25, scorer, bot with no id'] as const;

export function pictureOf(collection: string, clean: Curves, flooded: Curves): string {
  const line = (name: string, colour: string, curves: Curves): Line => {
    const [curve, isDashed] = [curves.get(name)!, curves === flooded];
    return {
      label: `${name}${isDashed ? ', with a bot' : ''}: ${curve.at(-1)!.toFixed(0)}%`,
      colour,
      isDashed,
      points: curve.map((value, period) => [((period + 0.5) * DAYS) / curve.length, value]),
    };
  };
  return lineChart({
    title: `Right first results on ${collection}, with BM25 and simulated reactions`,
    days: [0, 15, 30, 45, DAYS],
    levels: [0, 25, 50, 75, 100],
    unit: '%',
    lines: [
      line('no feedback', '#666', clean),
      ...[clean, flooded].map((curves) => line('foldgate', '#1f6fb2', curves)),
      ...[clean, flooded].map((curves) => line('unbounded learner', '#c0392b', curves)),
    ],
  });
}
