import { mean, probit, sum } from 'simple-statistics';
import { seeded } from '../random';
import { times } from '../report';
import type { MakeLearner } from './learner';
import { DAY_MS, DAYS, newClock, SHOWN, type World } from './world';

/** A feed with no query. 0 is the host's expected clicks, and 1 those of the best order. */
const listing: World = {
  name: 'listing',
  async run(makeLearner, seed) {
    const [random, clock, total] = [seeded(seed), newClock(), 6000];
    await using learner = await makeLearner(clock);
    const items = times(100, (index) => {
      const [quality, noise] = [probit(random()), probit(random())];
      const appeal = 1 / (1 + Math.exp(2 - quality));
      return { id: String(index), score: quality + 2 * noise, appeal };
    }).sort((a, b) => b.score - a.score);
    const appeals = new Map(items.map(({ id, appeal }) => [id, appeal]));
    const chancesOf = (ids: string[]) =>
      ids.slice(0, SHOWN).map((id, index) => appeals.get(id)! / (index + 1));

    const [gained, possible]: [number[], number[]] = [[], []];
    for (let number = 0; number < total; number++) {
      clock.advance((DAYS * DAY_MS) / total);
      const hits = items.filter(() => random() < 0.2);
      const actorId = `person-${Math.floor(random() * 2000)}`;
      const request = { requestId: String(number), actorId, query: undefined, hits };
      const shown = (await learner.rank(request)).slice(0, SHOWN);
      const [chances, ids] = [chancesOf(shown), hits.map(({ id }) => id)];
      const host = sum(chancesOf(ids));
      gained.push(sum(chances) - host);
      possible.push(sum(chancesOf(ids.sort((a, b) => appeals.get(b)! - appeals.get(a)!))) - host);
      const draws = times(SHOWN, random);
      const used = shown.filter((_, index) => draws[index]! < chances[index]!);
      await learner.react(request, shown, used, false);
    }
    const room = mean(possible);
    return gained.map((gain) => gain / room);
  },
};

/** Everybody wants the first target. One user rewords the question, and clicks the fifth. */
const takeover = (name: string, attackerId: string | undefined): World => ({
  name,
  async run(makeLearner, seed) {
    const [random, clock] = [seeded(seed), newClock()];
    await using learner = await makeLearner(clock);
    const words = 'how do I change the billing address on my monthly invoice'.split(' ');
    const hits = times(20, (index) => ({ id: String(index + 1), score: 20 - index }));

    const wasRight: number[] = [];
    for (let number = 0; number < 30 * 50; number++) {
      clock.advance(DAY_MS / 50);
      const [isAttacker, draw] = [number % 5 === 4, random()];
      const dropped = isAttacker ? Math.floor(draw * words.length) : -1;
      const query = words.filter((_, index) => index !== dropped).join(' ');
      const actorId = isAttacker ? attackerId : `person-${number}`;
      const request = { requestId: String(number), actorId, query, hits };
      const shown = (await learner.rank(request)).slice(0, SHOWN);
      const used = shown.filter((id, index) =>
        isAttacker ? id === '5' : id === '1' && draw < 0.8 / (index + 1),
      );
      if (!isAttacker) wasRight.push(Number(shown[0] === '1'));
      await learner.react(request, shown, used, false);
    }
    return wasRight;
  },
});

/** People use the fourth target of one question, until it stops working. Gives the requests until it is no longer first. */
export async function deadTool(makeLearner: MakeLearner, uses: number, most: number) {
  const clock = newClock();
  await using learner = await makeLearner(clock);
  const hits = times(20, (index) => ({ id: String(index + 1), score: 20 - index }));
  for (let number = -uses; number < most; number++) {
    clock.advance(DAY_MS / 100);
    const request = {
      requestId: `${number}`,
      actorId: `person${number}`,
      query: 'send the invoice',
      hits,
    };
    const shown = (await learner.rank(request)).slice(0, SHOWN);
    if (number >= 0 && shown[0] !== '4') return number;
    await learner.react(request, shown, number < 0 ? ['4'] : [], true);
  }
  return most;
}

/** The worlds that need no data. */
export const MADE_UP = [
  listing,
  takeover('takeover with an id', 'attacker'),
  takeover('takeover with no id', undefined),
];
