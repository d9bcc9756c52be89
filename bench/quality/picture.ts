import { times } from '../report';
import { METHODS } from './methods';
import { HOUR, START, type SimulatedEvent } from './scenarios';

const LINES = [
  { name: 'uncapped', colour: '#c0392b', labelShift: -4 },
  { name: 'gate, permanent weight', colour: '#b9770e', labelShift: 10 },
  { name: 'foldgate', colour: '#1f6fb2', labelShift: 4 },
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

const x = (day: number) => (50 + (day / 365) * 490).toFixed(1);
const y = (mean: number) => 270 - mean * 225;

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

  const shapes = [];
  for (const mean of [0, 0.5, 1]) {
    shapes.push(
      `<path d="M50 ${y(mean)}H540" stroke="#ccc"/><text x="42" y="${y(mean) + 4}" text-anchor="end">${mean}</text>`,
    );
  }
  for (const day of [0, 90, 180, 270, 365])
    shapes.push(`<text x="${x(day)}" y="288" text-anchor="middle">day ${day}</text>`);
  for (const { name, colour, labelShift } of LINES) {
    const means = [];
    for (const day of DAYS) {
      const past = events.slice(0, 1 + Math.round(day * 24));
      means.push((await METHODS[name](past, [key.targetId], past.at(-1)!.at))[0]!);
    }
    const points = means.map((mean, index) => `${x(DAYS[index]!)},${y(mean).toFixed(1)}`).join(' ');
    const last = means.at(-1)!;
    shapes.push(`<polyline points="${points}" fill="none" stroke="${colour}" stroke-width="2"/>`);
    shapes.push(
      `<text x="548" y="${(y(last) + labelShift).toFixed(1)}" fill="${colour}">${name}: ${last.toFixed(3)}</text>`,
    );
  }

  return `<svg xmlns="http://www.w3.org/2000/svg" width="760" height="300" font-family="sans-serif" font-size="12" fill="#333">
<rect width="760" height="300" fill="#fff"/>
<text x="50" y="24" font-size="14">The score of an item with one thumbs-down and a click every hour (unrated is 0.5)</text>
${shapes.join('\n')}
</svg>
`;
}
