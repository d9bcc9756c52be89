import type { Profile } from '../gate/key';
import type { Example, NewExample, SampleRevision, Slot, SlotState } from '../trust/example';

export interface ExampleReader {
  revisionOf(profile: Profile): Promise<SampleRevision>;
  /** The latest `SAMPLE_SIZE` examples up to `lastNumber`, always in the same order. */
  sampleOf(profile: Profile, lastNumber: number): Promise<Example[]>;
}

export interface ExampleRepository extends ExampleReader {
  /** By `slotIdentity`. */
  statesOf(slots: readonly Slot[]): Promise<Map<string, SlotState>>;
  add(examples: readonly NewExample[]): Promise<void>;
  removeOf(requestRowIds: readonly number[]): Promise<void>;
}
