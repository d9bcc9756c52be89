import { ManualClock } from 'foldgate/testing';
import { seeded, zipf } from '../random';
import { times } from '../report';
import type { Question } from './collection';
import type { MakeLearner } from './learners';

export const REQUESTS = 6000;
export const DAYS = 60;
const ACTORS = 2000;
const SHOWN = 5;
const BOT_CLICKS = 30;

export interface World {
  readonly questions: readonly Question[];
  /** A scorer judges all that is shown. A person looks at lower places less often. */
  readonly reactor: 'scorer' | 'clicks';
  readonly bot?: { readonly id: string | undefined };
}

/** For each request, whether its first target was relevant. Every learner meets the same chances. */
export async function closedLoop(
  world: World,
  makeLearner: MakeLearner,
  seed: number,
): Promise<boolean[]> {
  const { questions, reactor, bot } = world;
  const random = seeded(seed);
  const clock = new ManualClock(Date.UTC(2025, 0, 1));
  await using learner = await makeLearner(clock);
  const popular = zipf(questions.length, 1, random);

  const wasRight: boolean[] = [];
  for (let number = 0; number < REQUESTS; number++) {
    clock.advance((DAYS * 86_400_000) / REQUESTS);
    const { text, relevant, hits } = questions[questions.length < REQUESTS ? popular() : number]!;
    const actorId = `person-${Math.floor(random() * ACTORS)}`;
    const request = { requestId: String(number), actorId, query: text, hits };
    const [looks, likes] = [times(SHOWN, random), times(SHOWN, random)];
    const [votes, isVoteRight, isFlooded] = [random() < 0.03, random() < 0.9, random() < 0.1];

    const order = await learner.rank(request);
    const shown = order.slice(0, SHOWN);
    const isRight = relevant.has(shown[0]!);
    wasRight.push(isRight);
    if (shown.length === 0) continue;

    const used = shown.filter((id, place) =>
      reactor === 'scorer'
        ? likes[place]! < (relevant.has(id) ? 0.85 : 0.05)
        : looks[place]! < 1 / (place + 1) && likes[place]! < (relevant.has(id) ? 0.8 : 0.08),
    );
    await learner.react(request, shown, used, reactor === 'scorer');
    if (votes) await learner.vote(request, shown[0]!, isRight === isVoteRight);
    const promoted = order.slice(0, 10).findLast((id) => !relevant.has(id));
    if (bot && isFlooded && promoted) await learner.flood(request, promoted, BOT_CLICKS, bot.id);
  }
  return wasRight;
}
