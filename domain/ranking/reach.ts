import { likenesses } from '../questions/likeness';
import { nearnesses } from '../questions/nearness';
import { isSameAt, packed, queryNumbers } from '../questions/packed-queries';
import { NO_QUESTION, type Asked, type Question } from '../questions/question';
import type { Recalled } from './recalled';

// An event's reach is the part of it that counts for the asked question, from 0 to 1.

/** Each list has an entry for each of a target's events, or is empty if it does not apply. */
export interface EventReach {
  readonly isSame: readonly boolean[];
  readonly likeness: readonly number[];
  readonly nearness: readonly number[];
}

export interface Reach {
  readonly question: Question;
  readonly ofEvents: readonly EventReach[];
  /** The likeness by words of each question that has a vote. */
  readonly ofVoted: ReadonlyMap<Question, number>;
}

/** By words: an eighth at a likeness of 0.5. */
export const reachAt = (likeness: number) => likeness * likeness * likeness;

const NO_REACH: EventReach = { isSame: [], likeness: [], nearness: [] };

/** Compares the asked query with all those that are stored with the targets. */
export function reachTo({ question, sketch }: Asked, targets: readonly Recalled[]): Reach {
  const ofVoted = new Map<Question, number>();
  if (question === NO_QUESTION) return { question, ofVoted, ofEvents: targets.map(() => NO_REACH) };

  for (const { voters } of targets)
    for (const votes of voters) for (const vote of votes) ofVoted.set(vote.question, 0);
  const voted = [...ofVoted.keys()];
  const asked = packed([queryNumbers({ question, sketch })]);
  const lists = targets.map(({ queries }) => queries);
  const byWords = likenesses(
    asked.numbers,
    lists,
    packed(voted.map((question) => queryNumbers({ question }))),
  );
  byWords.pop()!.forEach((likeness, index) => ofVoted.set(voted[index]!, likeness));

  const isLatestOfQuestion = (target: number, index: number) =>
    targets[target]!.events[index]!.newerWeight === 0;
  const byMeaning = sketch === undefined ? [] : nearnesses(asked, lists, isLatestOfQuestion);
  const ofEvents = lists.map((list, target) => ({
    isSame: byWords[target]!.map(
      (likeness, index) => likeness === 1 && isSameAt(list, index, asked.numbers),
    ),
    likeness: byWords[target]!,
    nearness: byMeaning[target] ?? [],
  }));
  return { question, ofVoted, ofEvents };
}
