import { TOLERANCE } from '../gate/gate-decision';
import { posteriorOf, type Posterior } from '../gate/posterior';
import type { Asked } from '../questions/question';
import { CONSTRAINTS, type Contender } from './constraints';
import { featuresOf, type Features } from './features';
import { reachTo } from './reach';
import { reasonsFor, type Reasons } from './reasons';
import { UNRATED, type Recalled } from './recalled';
import { Scale } from './scale';
import { countEvents, type Circumstances } from './select-events';
import { balanceOf, tallyVotes, withVotesSince, type VoteTally } from './select-votes';
import { featuresText, PINNED_FEATURES } from './stored-features';
import { weigh, type Points } from './weigh';

export const DEFAULT_INFLUENCE = 0.3;
/** At this many times the default influence, the retriever's scores only break ties. More would overflow. */
const MAX_FORCE = 1e6;

export interface Candidate<Item> {
  readonly item: Item;
  readonly targetId: string;
  readonly baseScore: number;
  /** Its place in the host's order, from 1. */
  readonly basePosition: number;
}

export interface Ranked<Item> extends Candidate<Item> {
  /** `baseScore` plus the move. */
  readonly score: number;
  readonly reasons: Reasons;
  readonly posterior: Posterior;
  /** What was known of it when it was ranked, in a form that only `serve` reads. */
  readonly features: string;
}

/** A candidate with what is stored of it. */
export interface Entrant<Item> {
  readonly candidate: Candidate<Item>;
  readonly recalled: Recalled;
  readonly isPinned?: boolean;
}

export interface Ranking extends Asked, Circumstances {
  readonly weights: Features;
  readonly influence: number;
  /** How many will be shown. */
  readonly limit?: number;
  /** To explore: a draw from the posterior of the candidate at an index. */
  readonly draw?: (posterior: Posterior, index: number) => number;
}

const logOdds = (chance: number) => Math.log((chance + TOLERANCE) / (1 - chance + TOLERANCE));

/** Takes the entrants in the host's order, and gives the best first. Equal scores keep their order. */
export function rank<Item>(entrants: readonly Entrant<Item>[], ranking: Ranking): Ranked<Item>[] {
  const { question, weights, nowMs, policy, draw } = ranking;
  const force = Math.min(MAX_FORCE, ranking.influence / DEFAULT_INFLUENCE);
  const scale = new Scale(
    entrants.map(({ candidate }) => candidate.baseScore),
    weights,
  );
  const reaches = reachTo(
    ranking,
    entrants.map(({ recalled }) => recalled),
  );

  const contenders = entrants.map(({ candidate, recalled, isPinned = false }, index) => {
    const { baseScore, basePosition } = candidate;
    const [level, whole] = [scale.levelOf(baseScore), isPinned ? UNRATED : recalled];
    const posterior = posteriorOf(recalled.state, nowMs, policy);
    const explore =
      draw && !isPinned ? logOdds(draw(posterior, index)) - logOdds(posterior.mean) : 0;

    const reach = reaches[index]!;

    function assess(sinceMs: number) {
      // 1. Select the feedback that bears on the question.
      const target = withVotesSince(whole, sinceMs, { question, basePosition });
      const votes = tallyVotes(target, reach, policy, ranking.isPersonal);
      const events = countEvents(target, reach, balanceOf(votes.similar), ranking, sinceMs);
      // 2. Compute the features.
      const features = featuresOf({ standing: level.standing, events, votes });
      // 3. Weigh them.
      const { clicked, voted, parts } = weigh(features, weights);
      const [points, confirmed] = [clicked + voted + explore, confirmedPoints(parts, votes)];
      return { features, parts, points, confirmed, balance: votes.balance };
    }

    const sum = assess(0);
    const heightWith = (points: number) => level.height + force * scale.rise(level, points);
    const contender: Contender = {
      level,
      isPinned,
      sum,
      firstAtMs: whole.state.firstAtMs || Infinity,
      height: heightWith(sum.points),
      holds: {},
      heightWith,
      sumSince: assess,
    };
    const parts = explore ? { ...sum.parts, explore } : sum.parts;
    return { candidate, contender, features: sum.features, posterior, parts };
  });

  // 4. Apply the constraints.
  const inHostsOrder = contenders.map(({ contender }) => contender);
  for (const constrain of CONSTRAINTS) constrain(inHostsOrder, ranking.limit ?? Infinity);
  contenders.sort(
    ({ contender: a }, { contender: b }) => +b.isPinned - +a.isPinned || b.height - a.height,
  );

  // 5. Give the reasons.
  return contenders.map(({ candidate, contender, features, posterior, parts }) => {
    const { item, targetId, baseScore, basePosition } = candidate;
    const reasons = reasonsFor(contender, parts, scale, force);
    const { height, level } = contender;
    const score = height === level.height ? baseScore : scale.scoreAt(height);
    const text = contender.isPinned ? PINNED_FEATURES : featuresText(features);
    return { item, targetId, score, baseScore, basePosition, reasons, posterior, features: text };
  });
}

function confirmedPoints(
  parts: Points,
  { isSameConfirmed, isGeneralConfirmed }: VoteTally,
): number {
  const { votes = 0, similarVotes = 0, generalVotes = 0 } = parts;
  return (isSameConfirmed ? votes + similarVotes : 0) + (isGeneralConfirmed ? generalVotes : 0);
}
