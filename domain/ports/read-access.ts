import type { Profile } from '../gate/key';
import type { Policy } from '../gate/policy';
import type { PinIndex } from '../pins/pin-index';
import type { Question } from '../questions/question';
import type { Recalled } from '../ranking/recalled';
import type { SampleRevision } from '../trust/example';
import type { Trust } from '../trust/trust';
import type { ExampleReader } from './example-repository';
import type {
  ClaimReader,
  KeyReader,
  LinkReader,
  LogReader,
  RemainderReader,
  SettingsReader,
  VoteReader,
} from './feedback-repositories';
import type { MemoryReader } from './memory-reader';
import type { PinReader } from './pin-repository';
import type { ReportReader } from './report-reader';
import type { RequestReader } from './request-repositories';

export interface Readers {
  readonly keys: KeyReader;
  readonly log: LogReader;
  readonly memories: MemoryReader;
  readonly votes: VoteReader;
  readonly claims: ClaimReader;
  readonly requests: RequestReader;
  readonly examples: ExampleReader;
  readonly pins: PinReader;
  readonly remainders: RemainderReader;
  readonly settings: SettingsReader;
  readonly links: LinkReader;
  readonly reports: ReportReader;
}

/** What a ranking needs to know of its profile as a whole. */
export interface RecalledProfile {
  readonly revision: SampleRevision;
  /** How many it lately has. */
  readonly actors: number;
  readonly pins: PinIndex;
}

/** Reads take no write lock and see only committed rows. */
export interface ReadAccess {
  read<T>(work: (readers: Readers) => Promise<T>): Promise<T>;
  /** As `read`, but all statements see the same moment. */
  snapshot<T>(work: (readers: Readers) => Promise<T>): Promise<T>;
  /** The stored policy, as it was at most a second ago. */
  policy(): Promise<Policy>;
  /** The feedback on each target, in order, with the policy. */
  recall(
    profile: Profile,
    targetIds: readonly string[],
    question: Question,
  ): Promise<RecalledProfile & { recalled: Recalled[]; policy: Policy }>;
  /** A profile's trust at that revision. It is fitted only if it is not known yet. If that takes over `waitMs`, an older one stands in. */
  trust(
    profile: Profile,
    revision: SampleRevision,
    policy: Policy,
    waitMs?: number,
  ): Promise<Trust>;
  /** Lets the host's other work run between the pages of a long job. */
  pause(): Promise<void>;
}
