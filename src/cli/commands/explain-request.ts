import type { ExplainedRequest, Explanation, Reasons } from '../../index';
import { isoTime, shortened } from '../tables';
import { plain, print, quoted } from '../terminal';

const USED = 'People used it for this question or similar ones.';
const PASSED_OVER = 'People passed it over for this question or similar ones.';
const VOTED: [string, string] = [
  'People voted for it, on this question or similar ones.',
  'People voted against it, on this question or similar ones.',
];

/** What each reason says of a target: when it lifts it, and when it lowers it. */
const SAYINGS: Record<keyof Reasons, [up: string, down: string]> = {
  pinned: ['An editor has pinned it for this question.', ''],
  uses: [USED, ''],
  negatives: ['', PASSED_OVER],
  similarUses: [USED, ''],
  similarNegatives: ['', PASSED_OVER],
  generalUses: [
    'People use it often, whatever they ask.',
    'People often pass it over, whatever they ask.',
  ],
  votes: VOTED,
  similarVotes: VOTED,
  generalVotes: [
    'Votes on it as a whole are in its favour.',
    'Votes on it as a whole are against it.',
  ],
  answerVotes: ['People liked answers that had it.', 'People disliked answers that had it.'],
  heldByVotes: [
    'Its votes keep clicks from lowering it.',
    'Votes keep its clicks from lifting it.',
  ],
  heldByNewTarget: [
    '',
    'Its older feedback does not count against a newer result that your search prefers.',
  ],
  keptInSight: [
    "It is your search's first result, which is kept near the top.",
    "It is held back so that your search's first result stays near the top.",
  ],
  explore: ['', ''],
};

const REASONS_SAID = 2;
const EVENTS_SAID = 3;

const ACTS: Record<string, string> = {
  implicit_positive: 'used it',
  implicit_negative: 'passed it over',
  explicit_positive: 'voted for it',
  explicit_negative: 'voted against it',
  correction: 'corrected it',
};

function sentencesOf({ position, reasons, events, areVotesConfirmed }: Explanation): string[] {
  if (position === null) return ['An editor has since hidden it.'];
  if (reasons.pinned !== undefined) return [SAYINGS.pinned[0]];
  const said = Object.entries(reasons)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .map(([name, part]) => SAYINGS[name as keyof Reasons][Number(part < 0)]!);
  if (said.length === 0) return ['No feedback moves it for this question.'];
  const examples = events.flatMap(({ at, signal, moved, actorId, query }) => {
    const act = ACTS[moved?.signal ?? signal];
    const asked = query === undefined ? '' : ` for ${quoted(shortened(query))}`;
    return act
      ? `  ${isoTime(at)}: ${actorId === undefined ? 'someone' : quoted(actorId)} ${act}${asked}`
      : [];
  });
  const doubt =
    reasons.votes && !areVotesConfirmed
      ? ['Too few people have confirmed those votes for them to count in full.']
      : [];
  return [
    ...[...new Set(said)].slice(0, REASONS_SAID),
    ...doubt,
    ...examples.slice(0, EVENTS_SAID),
  ];
}

export function printRequest({ query, at, heldOut, targets }: ExplainedRequest): void {
  const lines = [
    `${query?.trim() ? quoted(query) : 'A request with no query'}, asked at ${isoTime(at)}.`,
  ];
  if (heldOut)
    lines.push("It was held out: it got your search's own order, whatever the feedback.");
  if (targets.length === 0) lines.push('Nothing was shown.');
  for (const { targetId, position, basePosition, now } of targets) {
    const before =
      basePosition === null
        ? "Your search's own place for it was not stored."
        : `Your search had it in place ${basePosition}.`;
    lines.push('', `${position}. ${quoted(targetId)} was shown in place ${position}. ${before}`);
    lines.push(...(now ? sentencesOf(now) : []).map((sentence) => `   ${sentence}`));
  }
  if (targets.length > 0)
    lines.push('', 'The feedback is as of now, so it includes what came after this request.');
  print(lines.map(plain).join('\n'));
}
