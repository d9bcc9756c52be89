import { createHash } from 'node:crypto';
import type { Evidence } from '../../domain/gate/evidence';
import type { Profile } from '../../domain/gate/key';
import { BLANK_STATE } from '../../domain/gate/key-state';
import type { Policy } from '../../domain/gate/policy';
import { posteriorOf, type Posterior } from '../../domain/gate/posterior';
import { questionOf } from '../../domain/question';
import { evidenceFor } from '../../domain/ranking/question-evidence';
import {
  DEFAULT_INFLUENCE,
  moveEverywhere,
  moveForQuestion,
  moveToExplore,
  ranked,
  spreadOf,
  type Ranked,
  type Spread,
} from '../../domain/ranking/rank';
import { recall } from '../../domain/reading/recall';
import { top, type TopTarget } from '../../domain/reading/top';
import { betaQuantile } from '../beta-quantile';
import { checked, expected, fields, invalid, parse } from '../input/parse';
import {
  anyList,
  callback,
  idProblem,
  limit,
  numberWhere,
  oneOf,
  profileFields,
  query,
} from '../input/values';
import type { Context, ProfileInput } from './context';

export interface RankOptions<Item> extends ProfileInput {
  id: (candidate: Item) => string;
  /** The host's own score, higher being better. Default 1 for all. */
  score?: ((candidate: Item) => number) | undefined;
  /** With it, feedback counts by how like its own query is to this one. */
  query?: string | undefined;
  /** How far feedback moves a score. Default 0.3; 0 keeps the host's scores. */
  influence?: number | undefined;
  limit?: number | undefined;
  /** Also moves each score by a draw from its posterior. The same seed gives the same draws. */
  explore?: { seed: number | string } | undefined;
}

export interface Ranking {
  /** Best first. Equal scores keep their order. */
  rank<Item>(candidates: readonly Item[], options: RankOptions<Item>): Promise<Ranked<Item>[]>;
  /** A profile's best-rated or worst-rated targets, 20 by default. It reads every key of the profile. */
  top(
    input: ProfileInput & { limit?: number | undefined; order?: 'best' | 'worst' | undefined },
  ): Promise<TopTarget[]>;
}

const seed = checked<number | string>((value) =>
  typeof value === 'string' || Number.isFinite(value)
    ? undefined
    : expected('a number or a string', value),
);
const rankOptions = fields({
  ...profileFields,
  id: callback<(candidate: unknown) => string>(),
  score: callback<(candidate: unknown) => number>().optional(),
  query: query.optional(),
  influence: numberWhere('a number of 0 or more', (value) => value >= 0).default(DEFAULT_INFLUENCE),
  limit: limit.optional(),
  explore: fields({ seed }).optional(),
});
const topOptions = fields({
  ...profileFields,
  limit: limit.default(20),
  order: oneOf(['best', 'worst']).default('best'),
});

export function ranking({ reads, clock }: Context): Ranking {
  async function movesOf(
    asked: Profile & { query?: string },
    targetIds: readonly string[],
    spread: Spread,
    nowMs: number,
    policy: Policy,
  ): Promise<{ evidence: Evidence; move: number }[]> {
    const question = questionOf(asked.query);
    if (!question) {
      const found = await reads.read(({ keys }) => keys.evidenceOf(asked, targetIds));
      return found.map((evidence = BLANK_STATE) => ({
        evidence,
        move: moveEverywhere(evidence, spread, nowMs, policy),
      }));
    }
    const recalled = await reads.snapshot((readers) =>
      recall(readers, asked, targetIds, { question, nowMs }, policy),
    );
    return evidenceFor(question, recalled, nowMs, policy).map((weight, index) => ({
      evidence: recalled[index]!.evidence,
      move: moveForQuestion(weight, spread),
    }));
  }

  return {
    async rank(candidates, given) {
      const items = [...parse(anyList, candidates, ['candidates'])] as typeof candidates;
      const options = parse(rankOptions, given, ['options']);
      const { id, score, influence, explore } = options;
      const targetIds = items.map((item, index) => checkedId(id(item), index));
      const baseScores = items.map((item, index) => (score ? checkedScore(score(item), index) : 1));

      const [spread, nowMs, policy] = [spreadOf(baseScores), clock.now(), await reads.policy()];
      const moves = await movesOf(options, targetIds, spread, nowMs, policy);
      const draw = explore && (await sampler(explore.seed, items.length));
      const moved = moves.map(({ evidence, move }, index) => {
        const posterior = posteriorOf(evidence, nowMs, policy);
        if (draw) move += moveToExplore(draw(posterior, index), posterior, spread);
        return { item: items[index]!, baseScore: baseScores[index]!, posterior, move };
      });
      return ranked(moved, influence).slice(0, options.limit);
    },

    top(input) {
      const { limit, order, ...profile } = parse(topOptions, input);
      return top(reads, profile, { limit, order, nowMs: clock.now() });
    },
  };
}

function checkedId(id: string, index: number): string {
  const problem = idProblem(id);
  if (problem) throw invalid(['candidates', index], `has an id that ${problem}`);
  return id;
}

function checkedScore(score: number, index: number): number {
  if (Number.isFinite(score)) return score;
  throw invalid(['candidates', index], `has a score that ${expected('a finite number', score)}`);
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
