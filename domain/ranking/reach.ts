import { likenesses } from '../questions/likeness';
import { nearnesses } from '../questions/nearness';
import { isSameAt, packed, queryNumbers } from '../questions/packed-queries';
import { NO_QUESTION, type Asked, type Question } from '../questions/question';
import type { Recalled } from './recalled';

// The reach of an event or a vote is the part of it that counts for the asked question, from 0 to 1.

/** How one target's feedback compares with the asked question. A list that does not apply is empty. */
export interface Reach {
  readonly question: Question;
  /** These three have an entry for each of its events. */
  readonly isSame: readonly boolean[];
  readonly likeness: readonly number[];
  readonly nearness: readonly number[];
  /** The likeness of each of its votes. */
  readonly ofVotes: readonly number[];
}

/** By words: an eighth at a likeness of 0.5. */
export const reachAt = (likeness: number) => likeness * likeness * likeness;

export const NO_REACH: Reach = {
  question: NO_QUESTION,
  isSame: [],
  likeness: [],
  nearness: [],
  ofVotes: [],
};

/** Compares the asked query with all those that are stored with the targets. */
export function reachTo({ question, sketch }: Asked, targets: readonly Recalled[]): Reach[] {
  if (question === NO_QUESTION) return targets.map(() => NO_REACH);
  const asked = packed([queryNumbers({ question, sketch })]);
  const lists = targets.map(({ queries }) => queries);
  const voted = targets.map(({ votedQueries }) => votedQueries);
  const byWords = likenesses(asked.numbers, lists, voted);

  const isLatestOfQuestion = (target: number, index: number) =>
    targets[target]!.events[index]!.newerWeight === 0;
  const byMeaning = sketch === undefined ? [] : nearnesses(asked, lists, isLatestOfQuestion);
  return lists.map((list, target) => ({
    question,
    isSame: byWords[target]!.map(
      (likeness, index) => likeness === 1 && isSameAt(list, index, asked.numbers),
    ),
    likeness: byWords[target]!,
    nearness: byMeaning[target] ?? [],
    ofVotes: byWords[targets.length + target]!,
  }));
}
