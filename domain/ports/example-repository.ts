import type { Profile } from '../gate/key';
import type { Example, NewExample, Opening, SampleRevision } from '../trust/example';

export interface ExampleReader {
  revisionOf(profile: Profile): Promise<SampleRevision>;
  /** The latest `SAMPLE_SIZE` of those up to a number, always in the same order. */
  sampleOf(profile: Profile, lastNumber: number): Promise<Example[]>;
}

export interface ExampleRepository extends ExampleReader {
  openingsFor(requestRowIds: readonly number[]): Promise<Opening[]>;
  add(examples: readonly NewExample[]): Promise<void>;
  removeOf(requestRowIds: readonly number[]): Promise<void>;
}
