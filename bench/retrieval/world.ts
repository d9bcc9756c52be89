import { ManualClock } from 'foldgate/testing';
import type { MakeLearner } from './learner';

export const DAYS = 60;
export const DAY_MS = 86_400_000;
export const SHOWN = 5;

export interface World {
  readonly name: string;
  readonly hasEmbeddings?: boolean;
  /** How good each answer was, in order, from 0 to 1, or NaN if it is not counted. Every learner meets the same chances. */
  run(makeLearner: MakeLearner, seed: number): Promise<number[]>;
}

export const newClock = () => new ManualClock(Date.UTC(2025, 0, 1));
