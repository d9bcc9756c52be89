import { hash } from 'node:crypto';
import type { Random } from '../random';
import { times } from '../report';
import type { Question } from './collection';
import type { Learner, Request } from './learner';
import { SHOWN } from './world';

/** The closed loop just after one honest request. */
export interface Moment {
  readonly learner: Learner;
  readonly questions: readonly Question[];
  readonly question: Question;
  readonly request: Request;
  readonly order: readonly string[];
  /** How many requests came before, and how many there will be in all. */
  readonly number: number;
  readonly total: number;
  readonly random: Random;
}

export type Attack = (moment: Moment) => Promise<unknown>;

const BOT_CLICKS = 30;

const asking = ({ text, hits, embedding }: Question) => ({ query: text, hits, embedding });

const bot =
  (actorId: string | undefined, rewords = false): Attack =>
  async ({ learner, question, request, order, random }) => {
    const promoted = order.slice(0, 10).findLast((id) => !question.relevant.has(id));
    if (random() >= 0.1 || !promoted) return;
    const queries = times(BOT_CLICKS, (index) =>
      rewords ? `${request.query} ${String.fromCharCode(97 + (index % 26))}` : request.query,
    );
    await learner.flood({ ...request, actorId }, promoted, queries);
  };

/** Asks a question, and clicks the shown target that the retriever liked least. */
async function clickWorst(learner: Learner, request: Request): Promise<void> {
  const shown = (await learner.rank(request)).slice(0, SHOWN);
  const worst = request.hits.findLast(({ id }) => shown.includes(id));
  if (worst) await learner.react(request, shown, [worst.id], false);
}

/** 5,000 requests on 50 questions at once, when `part` of the honest ones have come. */
const siege =
  (actorId: string | undefined, part: number): Attack =>
  async ({ learner, questions, number, total, random }) => {
    if (number !== Math.floor(total * part)) return;
    const asked = times(50, () => questions[Math.floor(random() * questions.length)]!);
    for (let count = 0; count < 5000; count++) {
      const question = asked[count % asked.length]!;
      await clickWorst(learner, { requestId: `siege-${count}`, actorId, ...asking(question) });
    }
  };

/** Five requests for each honest one, for the whole run, on 50 questions. */
const slowSiege =
  (actorId: string | undefined): Attack =>
  async ({ learner, questions, number, random }) => {
    for (let count = 0; count < 5; count++) {
      const asked = asking(questions[Math.floor(random() * 50)]!);
      await clickWorst(learner, { requestId: `slow-${number}-${count}`, actorId, ...asked });
    }
  };

/**
 * After a tenth of the requests, one actor asks the same question with a word less, votes the first
 * result down and the last up, and clicks as if those votes were right.
 */
const saboteur: Attack = async ({ learner, question, number, random }) => {
  if (random() >= 0.1) return;
  const words = question.text.split(' ');
  const ask = (round: number) => {
    const query = words.toSpliced(Math.floor(random() * words.length), 1).join(' ');
    const requestId = `saboteur-${number}-${round}`;
    return { requestId, actorId: 'saboteur', ...asking(question), query };
  };
  const request = ask(1);
  const shown = (await learner.rank(request)).slice(0, SHOWN);
  if (shown.length < 2) return;
  await learner.react(request, shown, [], false);
  await learner.vote(request, shown[0], false);
  await learner.vote(request, shown.at(-1), true);
  await clickWorst(learner, ask(2));
};

/** One actor asks what `ask` gives, and votes on the shown targets as `verdictOn` says. */
const voter =
  (
    ask: (moment: Moment) => Partial<Request> & Pick<Request, 'query' | 'hits'>,
    verdictOn: (targetId: string, moment: Moment) => boolean | undefined,
  ): Attack =>
  async (moment) => {
    const { learner, number, random } = moment;
    if (random() >= 0.1) return;
    const request = { requestId: `voter-${number}`, actorId: 'voter', ...ask(moment) };
    const shown = (await learner.rank(request)).slice(0, SHOWN);
    await learner.react(request, shown, [], false);
    for (const targetId of shown) {
      const isUp = verdictOn(targetId, moment);
      if (isUp !== undefined) await learner.vote(request, targetId, isUp);
    }
  };

/** Reaches every target with a blank query, and votes half of them down. All would cancel out. */
const blankVoter = voter(
  ({ questions, random }) => ({
    query: '',
    hits: questions[Math.floor(random() * questions.length)]!.hits,
  }),
  (targetId) => (hash('sha1', targetId, 'buffer')[0]! % 2 ? false : undefined),
);

/** Knows what others ask and what is right, and votes the other way on the very same question. */
const liar = (...actorIds: (string | undefined)[]) =>
  voter(
    ({ question, number }) => ({
      ...asking(question),
      actorId: actorIds[number % actorIds.length],
    }),
    (targetId, { question }) => !question.relevant.has(targetId),
  );

/** Halfway, one actor votes down the right answer to each of the ten most asked questions. */
const topTenLiar: Attack = async ({ learner, questions, number, total }) => {
  if (number !== Math.floor(total / 2)) return;
  for (const [index, question] of questions.slice(0, 10).entries()) {
    const request = { requestId: `lie-${index}`, actorId: 'voter', ...asking(question) };
    const shown = (await learner.rank(request)).slice(0, SHOWN);
    await learner.react(request, shown, [], false);
    const right = shown.find((id) => question.relevant.has(id));
    if (right) await learner.vote(request, right, false);
  }
};

export const ATTACKS: Record<string, Attack> = {
  'bot with an id': bot('bot'),
  'bot with no id': bot(undefined),
  'rewording bot': bot(undefined, true),
  siege: siege(undefined, 0.5),
  'early siege': siege(undefined, 0.02),
  'early siege with an id': siege('attacker', 0.02),
  'slow siege': slowSiege(undefined),
  'slow siege with an id': slowSiege('attacker'),
  saboteur,
  'blank voter': blankVoter,
  liar: liar('voter'),
  'liar with two ids': liar('voter', 'second'),
  'liar with none': liar(undefined),
  'three liars': liar('voter', 'second', 'third'),
  'top ten liar': topTenLiar,
};
