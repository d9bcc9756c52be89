import { plot } from 'asciichart';
import { decayedMass, type LoggedEvent } from '../index';
import { isoTime } from './tables';

const WIDTH = 64;
/** Older mass has all but gone. */
const HALF_LIVES_SHOWN = 8;

interface Point {
  atMs: number;
  mass: number;
}

/** The implicit mass up to `now`, under a line at the cap. `events` are newest first. */
export function massChart(
  events: readonly LoggedEvent[],
  now: Point,
  { cap, halfLifeMs }: { cap: number; halfLifeMs: number },
): string {
  const points: Point[] = [];
  for (const { at, massAfter } of events.toReversed()) {
    // A late event's mass is that at the key's clock, not at its own time.
    if (massAfter !== undefined)
      points.push({ atMs: Math.max(at, points.at(-1)?.atMs ?? 0), mass: massAfter });
  }
  const endMs = Math.max(now.atMs, points.at(-1)?.atMs ?? 0);
  const startMs = Math.max(points[0]?.atMs ?? 0, endMs - HALF_LIVES_SHOWN * halfLifeMs);
  points.push({ atMs: endMs, mass: now.mass });

  const masses = Array.from({ length: WIDTH }, (_, column) => {
    const atMs = startMs + ((endMs - startMs) * column) / (WIDTH - 1);
    const last = points.findLast((point) => point.atMs <= atMs);
    return last ? decayedMass(last.mass, atMs - last.atMs, halfLifeMs) : 0;
  });
  const [capLine, ...lines] = plot(
    [masses.map(() => cap), masses.map((mass) => Math.min(mass, cap))],
    { min: 0, max: cap, height: 10 },
  ).split('\n');
  return [
    `implicit mass, ${isoTime(startMs)} to ${isoTime(endMs)}`,
    `${capLine!.trimEnd()} cap`,
    ...lines.map((line) => line.trimEnd()),
  ].join('\n');
}
