import { BLANK_STATE, withRow } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { NO_VOTES } from '../gate/signal';
import { packed } from '../questions/packed-questions';
import { NO_QUESTION, questionOf } from '../questions/question';
import { feedbackOn, UNRATED, weighed, type Recalled } from '../ranking/feedback';
import { costOf } from '../ranking/scale';
import { IN_REQUEST } from '../ranking/voice';
import { START_TRUST, type Trust } from './trust';

type Sample = 'use' | 'negative' | 'vote' | 'answerVote' | 'generalUse' | 'generalVote';

export interface TrustReport extends Trust {
  /** How much the retriever's order counts. It starts at 1. */
  readonly retriever: number;
  /** What one event of each kind is worth. Above 1, it swaps the first two of evenly spaced scores. */
  readonly worth: Record<Sample, number>;
}

/** Puts the weights into terms that a person can judge, by ranking one sample of each kind of feedback. */
export function trustReport(trust: Trust, policy: Policy): TrustReport {
  const [question, weight] = [questionOf('sample'), policy.implicitWeight];
  const lead = costOf(2, trust.weights);
  const worthOf = (feedback: Partial<Recalled>) => {
    const [found] = feedbackOn([{ ...UNRATED, ...feedback }], question, 0, policy);
    return Math.abs(weighed(found!, trust.weights).total) / lead;
  };
  const event = { timesMs: [0], voices: [IN_REQUEST], questions: packed([question]) };
  const row = { signal: 'implicit_positive', kind: 'folded', weight, atMs: 0 } as const;
  const upvote = { ...NO_VOTES, explicit_positive: 1 };
  const vote = { eventId: 0, signal: 'explicit_positive', question } as const;
  return {
    ...trust,
    retriever: lead / costOf(2, START_TRUST.weights),
    worth: {
      use: worthOf({ admitted: { ...event, weights: [weight] } }),
      negative: worthOf({ admitted: { ...event, weights: [-weight] } }),
      vote: worthOf({ sameVotes: upvote, voters: [[vote]] }),
      answerVote: worthOf({ voters: [[{ ...vote, sharedBy: 5 }]] }),
      generalUse: worthOf({ evidence: withRow(BLANK_STATE, row, policy) }),
      generalVote: worthOf({
        generalVotes: upvote,
        voters: [[{ ...vote, question: NO_QUESTION }]],
      }),
    },
  };
}
