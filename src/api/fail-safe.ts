import { FoldGateError, hasCode, type ErrorCode } from '../../domain/fold-gate-error';
import type { Policy } from '../../domain/gate/policy';
import { clearTimeout, setTimeout, sleep } from '../../infrastructure/sql/timers';

type Kind = 'read' | 'write';
/** Runs one use of the database. */
export type Step = <T>(kind: Kind, work: () => Promise<T>) => Promise<T>;

/** The other codes mean a mistake of the caller's, which waiting would not cure. */
const STORAGE_FAILURES: readonly ErrorCode[] = [
  'BUSY',
  'QUEUE_FULL',
  'STORAGE',
  'COMMIT_UNKNOWN',
  'SCHEMA_MISMATCH',
];

/** While this many steps of a kind still run past their timeout, no more of that kind begin. */
const MAX_OVERDUE = 16;
/** A new call waits this part of its timeout for those steps to finish, in case the database has just come back. */
const GRACE = 0.1;

/** A timeout and a circuit breaker, so that a search goes on when the database does not. */
export class FailSafe {
  private readonly overdue = { read: 0, write: 0 };

  constructor(
    private readonly known: { readonly latest: Policy },
    private readonly onError?: (error: FoldGateError) => void,
  ) {}

  /** As it was last seen. */
  get policy(): Policy {
    return this.known.latest;
  }

  /** Resolves within the timeout: with nothing if `task` is done, or else with what stopped it. */
  async run(timeoutMs: number, task: (step: Step) => Promise<void>) {
    let running: { kind: Kind; answer: Promise<unknown> } | undefined;
    let late: FoldGateError | undefined;
    const step: Step = async (kind, work) => {
      running = undefined;
      if (this.overdue[kind] >= MAX_OVERDUE) await sleep(timeoutMs * GRACE);
      if (late) throw late;
      if (this.overdue[kind] >= MAX_OVERDUE) throw tooSlow('is still busy with earlier calls');
      const answer = work();
      running = { kind, answer };
      return answer;
    };

    let timer: NodeJS.Timeout | undefined;
    try {
      await new Promise<void>((resolve, reject) => {
        timer = setTimeout(() => {
          if (running) this.countUntilSettled(running.kind, running.answer);
          reject((late = tooSlow(`gave no answer within ${timeoutMs} ms`)));
        }, timeoutMs);
        task(step).then(resolve, reject);
      });
      return undefined;
    } catch (error) {
      if (!STORAGE_FAILURES.some((code) => hasCode(error, code))) throw error;
      this.onError?.(error as FoldGateError);
      return error as FoldGateError;
    } finally {
      clearTimeout(timer);
    }
  }

  private countUntilSettled(kind: Kind, answer: Promise<unknown>): void {
    this.overdue[kind] += 1;
    const settled = () => (this.overdue[kind] -= 1);
    answer.then(settled, settled);
  }
}

function tooSlow(what: string): FoldGateError {
  return new FoldGateError(
    'BUSY',
    `The database ${what}, so show went on without it. The request may not be stored.`,
  );
}
