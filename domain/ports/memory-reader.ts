import type { FeedbackEvent } from '../gate/feedback-event';
import type { Profile } from '../gate/key';
import type { Memories } from '../memory/remember';
import type { Sighting } from '../memory/sightings';

/** What ranking remembers is part of the log's rows, so it is written and removed with them. */
export interface MemoryReader {
  /** The memories of the events' keys, and the sightings of their profiles. */
  of(events: readonly FeedbackEvent[]): Promise<Memories>;
  /** Newest first, by `profileIdentity`. */
  sightingsOf(profiles: readonly Profile[]): Promise<Map<string, Sighting[]>>;
}
