import { TOLERANCE } from '../gate/gate-decision';
import type { Level } from './scale';

export type Hold = 'heldByVotes' | 'heldByNewTarget' | 'keptInSight' | 'pinned';

/** What a target's feedback adds up to. */
export interface Sum {
  readonly points: number;
  /** The part of those that is from confirmed votes. */
  readonly confirmed: number;
  /** How many more votes are for it than against, on this question and on none. */
  readonly balance: number;
}

/** A candidate on its way to its place. */
export interface Contender {
  readonly level: Level;
  readonly isPinned: boolean;
  readonly sum: Sum;
  /** When it first had feedback, or `Infinity`. */
  readonly firstAtMs: number;
  /** Constraints change these two: where it stands, and how far each has moved it. */
  height: number;
  readonly holds: Partial<Record<Hold, number>>;
  /** Where it would stand with these points. */
  heightWith(points: number): number;
  /** Its sum against a rival that came at this time. */
  sumSince(atMs: number): Sum;
}

/** It is given the contenders in the retriever's order, and how many of them will be shown. */
type Constraint = (contenders: readonly Contender[], limit: number) => void;

/** The numbers are those of the rules in the manual. The order matters: a later one never undoes an earlier. */
export const CONSTRAINTS: readonly Constraint[] = [
  clicksNeverReverseVotes,
  firstStaysInSight,
  oldFeedbackNeverBuriesNewTargets,
  noRivalGainsByFewerClicks,
  pinsComeFirst,
];

const sideOf = ({ balance }: Sum) => (Math.abs(balance) > TOLERANCE ? Math.sign(balance) : 0);

function hold(contender: Contender, height: number, reason: Hold): void {
  if (height === contender.height) return;
  contender.holds[reason] = (contender.holds[reason] ?? 0) + height - contender.height;
  contender.height = height;
}

/** Just under `ceiling`. Those who are stopped by the same one keep their order. */
const under = (ceiling: number, { height }: Contender) =>
  Math.min(height, ceiling - 1e-7 / (1 + Math.max(0, height - ceiling)));

/** Clicks can cancel one vote's worth: a quarter of a confirmed lead of four. They never reverse a lead. */
function heldPoints(sum: Sum, points = sum.points): number {
  const side = sideOf(sum);
  const least = Math.max(0, side * sum.confirmed) * Math.max(0, 1 - 1 / Math.abs(sum.balance));
  return side !== 0 && side * points < least ? side * least : points;
}

const byConfirmed = (each: Contender) => each.heightWith(heldPoints(each.sum, each.sum.confirmed));

/** Rule 3. */
function clicksNeverReverseVotes(contenders: readonly Contender[]): void {
  for (const each of contenders)
    if (sideOf(each.sum) !== 0) hold(each, each.heightWith(heldPoints(each.sum)), 'heldByVotes');
}

const LOWEST_PLACE_OF_FIRST = 3;

/**
 * Rule 4. A first result that nobody sees gets no clicks and no votes, and could never come back. It is
 * raised, and where votes forbid that, others are lowered.
 */
function firstStaysInSight([first, ...rest]: readonly Contender[], limit: number): void {
  const others = rest.filter(({ isPinned }) => !isPinned);
  const pinned = rest.length - others.length;
  const room = Math.max(0, (limit === 2 ? limit : LOWEST_PLACE_OF_FIRST) - 1 - pinned);
  if (
    !first ||
    first.isPinned ||
    others.filter(({ height }) => height > first.height).length <= room
  )
    return;
  const rightful = byConfirmed(first);
  const outvoting = new Set(others.filter((other) => byConfirmed(other) > rightful));
  if (outvoting.size > room) return;

  others.sort((a, b) => b.height - a.height);
  // The first result wins a tie, so it need only equal the best of those that must stay behind it.
  const needed = Math.min(others[room]!.height, sideOf(first.sum) < 0 ? rightful : Infinity);
  hold(first, Math.max(first.height, needed), 'keptInSight');

  const ahead = others.filter(({ height }) => height > first.height);
  ahead.sort((a, b) => +outvoting.has(b) - +outvoting.has(a));
  for (const other of ahead.slice(room))
    hold(other, Math.max(byConfirmed(other), under(first.height, other)), 'keptInSight');
}

/** In a longer list only the newest rivals are checked, so that the cost for each candidate has a bound. */
const MAX_RIVALS = 32;

/** Rule 7. A target passes a rival that the retriever prefers only by its feedback since that rival's first. */
function oldFeedbackNeverBuriesNewTargets(contenders: readonly Contender[]): void {
  const rivals: Contender[] = [];
  let next = 0;
  for (const each of contenders) {
    for (; contenders[next]!.level.score > each.level.score; next++) {
      const rival = contenders[next]!;
      if (rival.isPinned) continue;
      const place = rivals.findLastIndex(({ firstAtMs }) => firstAtMs > rival.firstAtMs) + 1;
      rivals.splice(place, 0, rival);
      rivals.splice(MAX_RIVALS);
    }
    for (const rival of rivals) {
      if (rival.firstAtMs <= each.firstAtMs) break;
      if (each.height <= rival.height) continue;
      const least = sideOf(each.sum) > 0 ? 0 : -Infinity;
      const earned = each.heightWith(Math.max(least, heldPoints(each.sumSince(rival.firstAtMs))));
      if (earned > rival.height) continue;
      hold(each, Math.max(earned, under(rival.height, each)), 'heldByNewTarget');
    }
  }
}

/**
 * A first result that is voted down cannot rise with its clicks. So another may not pass it with fewer
 * clicks than it has, except by confirmed votes. Otherwise one person's thumbs-downs could make
 * results worse than no feedback.
 */
function noRivalGainsByFewerClicks([first, ...others]: readonly Contender[]): void {
  if (!first || sideOf(first.sum) >= 0) return;
  const unheld = first.heightWith(first.sum.points);
  for (const other of others) {
    if (other.height > unheld || other.height <= first.height) continue;
    const byVotes = Math.min(other.height, byConfirmed(other));
    hold(other, Math.max(byVotes, under(first.height, other)), 'heldByVotes');
  }
}

/** An editor has the last word. Several pins keep the retriever's order. */
function pinsComeFirst(contenders: readonly Contender[]): void {
  let best = contenders.reduce(
    (most, each) => (each.isPinned ? most : Math.max(most, each.height)),
    -Infinity,
  );
  for (const each of contenders.filter(({ isPinned }) => isPinned).reverse()) {
    each.holds.pinned = 0;
    hold(each, (best = Math.max(best, each.height)), 'pinned');
  }
}
