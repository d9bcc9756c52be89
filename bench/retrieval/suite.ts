import { ATTACKS } from './attacks';
import { EMBEDDERS } from './embedders';

// A liar can do harm only where questions repeat.
const ATTACKED = Object.keys(ATTACKS).map(
  (attack) => `${attack.includes('liar') ? 'repeats' : 'fused'}, scorer, ${attack}`,
);
const PACES = ['in a day', 'in 600 days', 'one agent', 'team of five'];

const BY_WORDS = [
  ...PACES.map((pace) => `BM25, scorer, ${pace}`),
  'strong, noisy',
  'strong, noisy, in a day',
  'BM25, blind',
  'fused, noisy',
  'fused, clicks, no query',
  'BM25, scorer, prompt',
  'repeats, fused, blind',
  'repeats, scorer',
  'repeats, scorer, thumbs',
  'repeats, no uses, thumbs',
  'repeats, no uses',
  'scorer, new versions',
  'repeats, scorer, new versions',
  'repeats, scorer, new versions, no votes',
  'repeats, clicks, liar with none',
  ...ATTACKED,
  ...ATTACKED.map((world) => `${world}, in a day`),
];

const BY_MEANING = [
  ...Object.keys(EMBEDDERS).map((embedder) => `BM25, scorer, ${embedder}`),
  ...['scorer', 'clicks', 'noisy', 'blind'].map((reaction) => `hybrid, ${reaction}, embedding`),
  ...ATTACKED.map((world) => `${world}, embedding`),
];

/** The worlds that run when none is named. A collection that has vectors has the retriever `hybrid`. */
export function worldsFor(retrievers: readonly string[]): string[] {
  return [
    ...retrievers.flatMap((name) => [`${name}, scorer`, `${name}, clicks`]),
    ...BY_WORDS,
    ...(retrievers.includes('hybrid') ? BY_MEANING : []),
  ];
}
