export interface Line {
  readonly label: string;
  readonly colour: string;
  readonly isDashed?: boolean;
  readonly points: readonly (readonly [day: number, value: number])[];
}

interface Chart {
  readonly title: string;
  readonly days: readonly number[];
  /** The values at which a grid line is drawn, lowest first. */
  readonly levels: readonly number[];
  readonly unit?: string;
  readonly lines: readonly Line[];
}

const LABEL_HEIGHT = 14;
const escaped = (text: string) =>
  text.replace(/[<&]/g, (character) => `&#${character.charCodeAt(0)};`);

/** Lines over time as an SVG, each labelled at its end. */
export function lineChart({ title, days, levels, unit = '', lines }: Chart): string {
  const x = (day: number) => (50 + (day / days.at(-1)!) * 470).toFixed(1);
  const y = (value: number) => 270 - (225 * (value - levels[0]!)) / (levels.at(-1)! - levels[0]!);
  const shapes = [
    ...levels.map(
      (level) =>
        `<path d="M50 ${y(level)}H520" stroke="#ccc"/><text x="42" y="${y(level) + 4}" text-anchor="end">${level}${unit}</text>`,
    ),
    ...days.map((day) => `<text x="${x(day)}" y="288" text-anchor="middle">day ${day}</text>`),
  ];

  const endOf = ({ points }: Line) => y(points.at(-1)![1]) + 4;
  let labelY = 0;
  for (const line of lines.toSorted((a, b) => endOf(a) - endOf(b))) {
    labelY = Math.max(endOf(line), labelY + LABEL_HEIGHT);
    const points = line.points.map(([day, value]) => `${x(day)},${y(value).toFixed(1)}`).join(' ');
    const dashes = line.isDashed ? ' stroke-dasharray="5 4"' : '';
    shapes.push(
      `<polyline points="${points}" fill="none" stroke="${line.colour}" stroke-width="2"${dashes}/>`,
      `<text x="528" y="${labelY.toFixed(1)}" fill="${line.colour}">${escaped(line.label)}</text>`,
    );
  }

  return `<svg xmlns="http://www.w3.org/2000/svg" width="780" height="300" font-family="sans-serif" font-size="12" fill="#333">
<rect width="780" height="300" fill="#fff"/>
<text x="50" y="24" font-size="14">${escaped(title)}</text>
${shapes.join('\n')}
</svg>
`;
}
