import type { Profile } from '../gate/key';
import type { Policy } from '../gate/policy';
import type { Question } from '../questions/question';
import type { Recalled } from '../ranking/feedback';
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
import type { ReportReader } from './report-reader';
import type { RequestReader } from './request-repositories';

export interface Readers {
  readonly keys: KeyReader;
  readonly log: LogReader;
  readonly votes: VoteReader;
  readonly claims: ClaimReader;
  readonly requests: RequestReader;
  readonly examples: ExampleReader;
  readonly remainders: RemainderReader;
  readonly settings: SettingsReader;
  readonly links: LinkReader;
  readonly reports: ReportReader;
}

/** Reads take no write lock and see only committed rows. */
export interface ReadAccess {
  read<T>(work: (readers: Readers) => Promise<T>): Promise<T>;
  /** As `read`, but all statements see the same moment. */
  snapshot<T>(work: (readers: Readers) => Promise<T>): Promise<T>;
  /** The stored policy, as it was at most a second ago. */
  policy(): Promise<Policy>;
  /** The feedback on each target, in order, with the policy and the revision of the profile's trust. */
  recall(
    profile: Profile,
    targetIds: readonly string[],
    question: Question,
  ): Promise<{ recalled: Recalled[]; revision: SampleRevision; policy: Policy }>;
  /** A profile's trust at that revision. It is fitted only if it is not known yet. */
  trust(profile: Profile, revision: SampleRevision, policy: Policy): Promise<Trust>;
  /** Lets the host's other work run between the pages of a long job. */
  pause(): Promise<void>;
}
