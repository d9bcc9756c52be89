import { TOLERANCE } from '../gate/gate-decision';
import type { Policy } from '../gate/policy';
import { posteriorOf, type Posterior } from '../gate/posterior';
import type { Question } from '../questions/question';
import { featuresText, type Features } from './features';
import { feedbackOn, weighed, type Points, type Recalled } from './feedback';
import { Scale } from './scale';

export const DEFAULT_INFLUENCE = 0.3;

/** Only votes can take the retriever's first result below this place. */
const LOWEST_PLACE_OF_FIRST = 3;

/** The parts of a move, which add up to it. Those that are zero are left out. */
export type Reasons = Points & { explore?: number; keptInSight?: number };

export interface Candidate<Item> {
  readonly item: Item;
  readonly targetId: string;
  readonly baseScore: number;
}

export interface Ranked<Item> extends Candidate<Item> {
  /** `baseScore` plus the move. */
  readonly score: number;
  readonly reasons: Reasons;
  readonly posterior: Posterior;
  /** What was known of it when it was ranked, in a form that only `serve` reads. */
  readonly features: string;
}

export interface Ranking {
  readonly question: Question;
  readonly weights: Features;
  readonly influence: number;
  readonly nowMs: number;
  readonly policy: Policy;
  /** To explore: a draw from the posterior of the candidate at an index. */
  readonly draw?: (posterior: Posterior, index: number) => number;
}

interface Scored<Item> {
  readonly entry: Ranked<Item>;
  /** Its score if only votes counted. */
  readonly byVotes: number;
  /** Its score if votes did not hold its clicks back. */
  readonly unheld: number;
  readonly isVotedDown: boolean;
}

const logOdds = (chance: number) => Math.log((chance + TOLERANCE) / (1 - chance + TOLERANCE));
const finite = (score: number) => Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, score));

/** Best first. Equal scores keep the host's order. `recalled` has an entry for each candidate. */
export function rank<Item>(
  candidates: readonly Candidate<Item>[],
  recalled: readonly Recalled[],
  { question, weights, influence, nowMs, policy, draw }: Ranking,
): Ranked<Item>[] {
  const scale = new Scale(
    candidates.map(({ baseScore }) => baseScore),
    weights,
  );
  const force = influence / DEFAULT_INFLUENCE;

  const moved = feedbackOn(recalled, question, nowMs, policy).map(
    (feedback, index): Scored<Item> => {
      const { item, targetId, baseScore } = candidates[index]!;
      const posterior = posteriorOf(recalled[index]!.evidence, nowMs, policy);
      const { total, ofVotes, parts } = weighed(feedback, weights);
      const explore = draw ? logOdds(draw(posterior, index)) - logOdds(posterior.mean) : 0;

      const moveOf = (points: number) => force && finite(force * scale.moveOf(baseScore, points));
      const [points, held] = [total + explore, parts.heldByVotes ?? 0];
      const move = moveOf(points);
      const perPoint = finite(points === 0 ? force && force * scale.perPoint : move / points);
      const entry = {
        item,
        targetId,
        score: move === 0 ? baseScore : finite(baseScore + move),
        baseScore,
        reasons: scaled(draw ? { ...parts, explore } : parts, perPoint),
        posterior,
        features: featuresText(scale.featuresOf(baseScore), feedback.implicit, feedback.votes),
      };
      const isVotedDown = feedback.balance < -TOLERANCE;
      const scoreOf = (points: number) => finite(baseScore + moveOf(points));
      return {
        entry,
        byVotes: scoreOf(ofVotes),
        unheld: isVotedDown ? scoreOf(points - held) : entry.score,
        isVotedDown,
      };
    },
  );

  const [first, ...others] = moved.sort((a, b) => b.entry.baseScore - a.entry.baseScore);
  if (!first) return [];
  // Both corrections start from the same scores. If one built on the other, a use could lower a score.
  return [
    rescored(first.entry, scoreInSight(first, others), 'keptInSight'),
    ...others.map((other) => rescored(other.entry, scoreBehind(first, other), 'heldByVotes')),
  ].sort((a, b) => b.score - a.score);
}

function scaled(parts: Reasons, factor: number): Reasons {
  if (factor === 0) return {};
  const reasons = { ...parts };
  for (const name in reasons) reasons[name as keyof Reasons]! *= factor;
  return reasons;
}

function rescored<Item>(entry: Ranked<Item>, score: number, reason: keyof Reasons): Ranked<Item> {
  if (score === entry.score) return entry;
  const part = (entry.reasons[reason] ?? 0) + score - entry.score;
  return { ...entry, score, reasons: { ...entry.reasons, [reason]: part } };
}

/**
 * A first result that is voted down cannot rise with its clicks. So another result may not pass it with
 * fewer clicks than it has. Otherwise one person's thumbs-downs could make results worse than no feedback.
 */
function scoreBehind<Item>(first: Scored<Item>, { entry, byVotes }: Scored<Item>): number {
  if (entry.score > first.unheld) return entry.score;
  return Math.min(entry.score, Math.max(byVotes, first.entry.score));
}

/** Keeps the first result in the top three. One that nobody sees gets no clicks, and could never come back. */
function scoreInSight<Item>(first: Scored<Item>, others: readonly Scored<Item>[]): number {
  const { entry, byVotes, isVotedDown } = first;
  const placeByVotes = 1 + others.filter((other) => other.byVotes > byVotes).length;
  const place = Math.max(LOWEST_PLACE_OF_FIRST, placeByVotes);
  // The first result wins a tie, so it need only equal the score that holds this place among the others.
  const needed = others.map((other) => other.entry.score).sort((a, b) => b - a)[place - 1];
  return Math.max(
    entry.score,
    Math.min(needed ?? -Infinity, isVotedDown ? entry.baseScore : Infinity),
  );
}
