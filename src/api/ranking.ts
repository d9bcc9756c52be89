import { createHash } from 'node:crypto';
import type { EventQuery } from '../../domain/gate/feedback-event';
import type { Profile } from '../../domain/gate/key';
import type { Posterior } from '../../domain/gate/posterior';
import { NO_QUESTION } from '../../domain/questions/question';
import { rank, type Candidate, type Ranked } from '../../domain/ranking/rank';
import { recall } from '../../domain/reading/recall';
import { top, type TopTarget } from '../../domain/reading/top';
import { betaQuantile } from '../beta-quantile';
import { candidatesOf, rankFields } from '../input/candidates';
import { queryOf, type Embedding } from '../input/embedding';
import { fields, parse } from '../input/parse';
import { limit, oneOf, profileFields } from '../input/values';
import type { Context, ProfileInput } from './context';

export interface RankOptions<Item> extends ProfileInput {
  id: (candidate: Item) => string;
  /** The host's own score, higher being better. Unless every candidate has one, the order of the list is your opinion. */
  score?: ((candidate: Item) => number | null | undefined) | undefined;
  /** In place of `score`, where lower is better. `baseScore` is then its negative. */
  distance?: ((candidate: Item) => number | null | undefined) | undefined;
  /** With it, feedback counts by how like its own query is to this one. */
  query?: string | undefined;
  /** Your model's vector for `query`. With it, questions are also compared by meaning. */
  embedding?: Embedding | undefined;
  /** How far feedback moves a score. Default 0.3; 0 keeps the host's scores. */
  influence?: number | undefined;
  limit?: number | undefined;
  /** Also moves each score by a draw from its posterior. The same seed gives the same draws. */
  explore?: { seed: number | string } | undefined;
}

export interface Ranking {
  /** Best first, with each target once. Equal scores keep their order. */
  rank<Item>(candidates: readonly Item[], options: RankOptions<Item>): Promise<Ranked<Item>[]>;
  /** A profile's best-rated or worst-rated targets, 20 by default. It reads every key of the profile. */
  top(
    input: ProfileInput & { limit?: number | undefined; order?: 'best' | 'worst' | undefined },
  ): Promise<TopTarget[]>;
}

const rankOptions = fields(rankFields);
const topOptions = fields({
  ...profileFields,
  limit: limit.default(20),
  order: oneOf(['best', 'worst']).default('best'),
});

export function ranking(context: Context): Ranking {
  const { reads, clock } = context;
  return {
    async rank(given, stated) {
      const options = parse(rankOptions, stated, ['options']);
      const candidates = candidatesOf(given, options);
      const { ranked } = await rankAll(context, candidates, queryOf(options, ['options']), options);
      return ranked.slice(0, options.limit);
    },

    top(input) {
      const { limit, order, ...profile } = parse(topOptions, input);
      return top(reads, profile, { limit, order, nowMs: clock.now() });
    },
  };
}

/** Every method that ranks does it here. Beside the list, it gives what the list was made from. */
export async function rankAll<Item>(
  { reads, clock }: Pick<Context, 'reads' | 'clock'>,
  candidates: readonly Candidate<Item>[],
  { question, sketch, text }: EventQuery = { question: NO_QUESTION },
  options: Profile & { influence: number; limit?: number; explore?: { seed: number | string } },
  trustWaitMs?: number,
) {
  const { influence, limit, explore } = options;
  const nowMs = clock.now();
  const targetIds = candidates.map(({ targetId }) => targetId);
  const { recalled, pins, learnt } = await recall(reads, options, targetIds, question, trustWaitMs);
  const decisions = pins.decisionsOn(targetIds, text);
  const entrants = candidates
    .map((candidate, index) => ({
      candidate,
      recalled: recalled[index]!,
      isPinned: decisions[index] === 'pin',
    }))
    .filter((_, index) => decisions[index] !== 'hide');
  const draw = explore && (await sampler(explore.seed, entrants.length));
  const ranking = { question, sketch, nowMs, influence, limit, draw, ...learnt };
  return { ranked: rank(entrants, ranking), entrants, ranking };
}

/** Gives a draw from the posterior of the candidate at an index. The seed decides them all. */
async function sampler(seed: number | string, count: number) {
  const quantile = await betaQuantile();
  const random = createHash('shake256', { outputLength: 4 * count })
    .update(String(seed))
    .digest();
  return ({ alpha, beta }: Posterior, index: number) =>
    quantile((random.readUInt32BE(4 * index) + 0.5) / 2 ** 32, alpha, beta);
}
