import type { Policy } from '../gate/policy';
import { usesIn } from '../memory/trace';
import { featuresOf, type Features } from '../ranking/features';
import { costOf } from '../ranking/scale';
import { NO_EVENTS, type EventCounts } from '../ranking/select-events';
import { NO_TALLY, type VoteTally } from '../ranking/select-votes';
import { weigh } from '../ranking/weigh';
import { START_TRUST } from './trust';

type Sample =
  'use' | 'negative' | 'vote' | 'unconfirmedVote' | 'answerVote' | 'generalUse' | 'generalVote';

export interface TrustReport {
  /** How many requests it was learnt from. */
  readonly requests: number;
  /** How many actors the profile lately has, up to 64. Each may hold their part of what ranking remembers. */
  readonly actors: number;
  /** Whether it is one person's own profile, in which every vote is confirmed. */
  readonly isPersonal: boolean;
  /** The points for each unit of each feature. */
  readonly weights: Features;
  /** How much the retriever's order counts. It starts at 1. */
  readonly retriever: number;
  /** What one event of each kind is worth. Above 1, it swaps the first two of evenly spaced scores. */
  readonly worth: Record<Sample, number>;
}

/** Puts the weights into terms that a person can judge, by weighing one sample of each kind of feedback. */
export function trustReport({
  policy,
  ...learnt
}: Omit<TrustReport, 'retriever' | 'worth'> & { policy: Policy }): TrustReport {
  const { weights } = learnt;
  const lead = costOf(2, weights);
  const worthOf = (events: Partial<EventCounts>, votes: Partial<VoteTally> = {}) => {
    const features = featuresOf({
      standing: { place: 0, score: 0 },
      events: { ...NO_EVENTS, ...events },
      votes: { ...NO_TALLY, ...votes },
    });
    const { clicked, voted } = weigh(features, weights);
    return Math.abs(clicked + voted) / lead;
  };
  const up = (positive: number) => ({ positive, negative: 0 });
  const use = up(usesIn(policy.implicitWeight, policy));
  const negative = { positive: 0, negative: use.positive };
  const vote = { same: up(1), similar: up(1), general: up(1) };
  return {
    ...learnt,
    retriever: lead / costOf(2, START_TRUST.weights),
    worth: {
      use: worthOf({ same: use, similar: use }),
      negative: worthOf({ same: negative, similar: negative }),
      vote: worthOf({}, { ...vote, isSameConfirmed: true }),
      unconfirmedVote: worthOf({}, vote),
      answerVote: worthOf({}, { onAnswers: up(1 / 5) }),
      generalUse: worthOf({ general: use }),
      generalVote: worthOf({}, { general: up(1) }),
    },
  };
}
