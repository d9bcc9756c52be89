import type { Profile } from '../gate/key';
import type { Example, Hour, HourState, NewExample } from '../trust/example';

export interface ExampleReader {
  /** By `hourIdentity`. */
  statesOf(hours: readonly Hour[]): Promise<Map<string, HourState>>;
  /** The distinct voices of the examples from this number on. */
  voicesFrom(profile: Profile, firstNumber: number): Promise<number[]>;
  /** The latest `SAMPLE_SIZE` examples up to `lastNumber`, always in the same order. */
  sampleOf(profile: Profile, lastNumber: number): Promise<Example[]>;
}

export interface ExampleRepository extends ExampleReader {
  add(examples: readonly NewExample[]): Promise<void>;
  removeOf(requestRowIds: readonly number[]): Promise<void>;
}
