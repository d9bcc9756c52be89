import { massOf } from '../gate/evidence';
import { decayedMass } from '../gate/mass-accumulator';
import { capOf, type Policy } from '../gate/policy';
import type { Side } from '../gate/signal';
import { fairShare, STREAK } from '../memory/budget';
import { freshness, USES_PER_CAP, usesIn } from '../memory/trace';
import { NO_QUESTION, type Question } from '../questions/question';
import { reachAt, type Reach } from './reach';
import type { Recalled, RecalledEvent } from './recalled';
import { SideSums, VoiceSum, type Counts } from './voice-sum';

/**
 * A target's uses and negatives, as they bear on the asked question. `similar` includes `same`. It is by
 * meaning where two queries can be compared so, and `wording` then has their words. Otherwise it is by
 * words, so the trust in it still serves if the embeddings stop or change.
 */
export type EventCounts = Readonly<Record<'same' | 'similar' | 'wording' | 'general', Counts>>;

export interface Circumstances {
  readonly question: Question;
  readonly nowMs: number;
  readonly policy: Policy;
  /** How many actors the profile lately has. */
  readonly actors: number;
  /** Whether the profile is one person's own. */
  readonly isPersonal: boolean;
}

/** However often a question is asked, it counts as this many uses towards other questions. */
const USES_PER_QUESTION = 3;

const NONE: Counts = { positive: 0, negative: 0 };
export const NO_EVENTS: EventCounts = { same: NONE, similar: NONE, wording: NONE, general: NONE };

/** How many uses an event is worth, before its reach and its actor's share. */
export function worthOf(event: RecalledEvent, isSame: boolean, { nowMs, policy }: Circumstances) {
  const uses = usesIn(event.weight, policy);
  const room = isSame ? uses : USES_PER_QUESTION - usesIn(event.newerWeight, policy);
  return Math.max(0, Math.min(uses, room)) * freshness(event.atMs, nowMs, policy);
}

/** Counts the events from `sinceMs` on. `votes` is the balance of those on this and similar questions. */
export function countEvents(
  target: Recalled,
  reach: Reach,
  votes: number,
  circumstances: Circumstances,
  sinceMs = 0,
): EventCounts {
  if (target.state.firstAtMs === 0) return NO_EVENTS;
  const { events } = target;
  const { actors, policy, isPersonal } = circumstances;
  const shares = { fair: fairShare(actors, policy), least: fairShare(Infinity, policy) };
  const [same, similar, wording] = [
    new SideSums(shares),
    new SideSums(shares),
    new SideSums(shares),
  ];
  const turn = changeOfMind(events, reach, circumstances);
  for (let index = 0; index < reach.likeness.length; index++) {
    const event = events[index]!;
    const { weight, voice, atMs } = event;
    if (atMs < sinceMs) break;
    if (weight === 0 || (weight > 0 && index > turn)) continue;
    const byWords = reachAt(reach.likeness[index]!);
    const byMeaning = reach.nearness[index] ?? NaN;
    if (!(byWords > 0 || byMeaning > 0)) continue;
    const uses = worthOf(event, reach.isSame[index]!, circumstances);
    if (reach.isSame[index]) same.of(weight).add(voice, atMs, uses);
    similar.of(weight).add(voice, atMs, uses * (byMeaning >= 0 ? byMeaning : byWords));
    if (byMeaning >= 0) wording.of(weight).add(voice, atMs, uses * byWords);
  }
  return {
    same: same.counts(votes, isPersonal),
    similar: similar.counts(votes, isPersonal),
    wording: wording.counts(votes, isPersonal),
    general: {
      positive: generalUses(
        target,
        'positive',
        Math.max(sinceMs, events[turn]?.atMs ?? 0),
        circumstances,
      ),
      negative: generalUses(target, 'negative', sinceMs, circumstances),
    },
  };
}

/**
 * Rule 8. Gives the index of the event at which five people in a row have passed the target over for
 * this question. The uses before that no longer count. With fewer than five actors, each counts for more.
 */
export function changeOfMind(
  events: readonly RecalledEvent[],
  { isSame }: Reach,
  { actors, policy }: Circumstances,
): number {
  const most = policy.actorShare < 1 ? Math.max(1, actors && STREAK / actors) : STREAK;
  let people: VoiceSum | undefined;
  for (let index = isSame.indexOf(true); index >= 0; index = isSame.indexOf(true, index + 1)) {
    const { weight, voice, atMs } = events[index]!;
    if (weight > 0) people = undefined;
    if (weight < 0) (people ??= new VoiceSum({ fair: most, least: 1 })).add(voice, atMs, 1);
    if (people && people.totalAgainst(0) >= STREAK) return index;
  }
  return Infinity;
}

/** The events with no query, or all if nothing is asked. Only their sum is stored, so they are taken to have come evenly. */
function generalUses(
  { state }: Recalled,
  side: Side,
  sinceMs: number,
  { question, nowMs, policy }: Circumstances,
): number {
  const { mass, clockMs } = (question === NO_QUESTION ? state.implicit : state.general)[side];
  if (!(mass > 0) || clockMs < sinceMs) return 0;
  const whole = massOf(state, nowMs, policy);
  const left = Math.min(
    whole[side],
    whole.scale * decayedMass(mass, whole.atMs - clockMs, policy.halfLifeMs),
  );
  const gainedSince = (atMs: number) => 1 - decayedMass(1, clockMs - atMs, policy.halfLifeMs);
  const part = sinceMs <= state.firstAtMs ? 1 : gainedSince(sinceMs) / gainedSince(state.firstAtMs);
  return (USES_PER_CAP * left * part) / capOf(policy);
}
