import {
  isRepeatable,
  sizeOf,
  writeCalls,
  type WriteCall,
} from '../../domain/feedback/write-calls';
import { FoldGateError, hasCode } from '../../domain/fold-gate-error';
import type { GateOutcome } from '../../domain/gate/gate-outcome';
import type { Policy } from '../../domain/gate/policy';
import type { SqlAccess, Unit } from '../../domain/ports/sql-access';
import { nestedUnit } from '../../infrastructure/access/nesting';

/** Hands each write to the `SqlAccess` port, as a unit that may be shared with other callers. */
export class Writer {
  private isInCallback = false;

  constructor(
    private readonly access: SqlAccess,
    private readonly policy: Policy,
    private readonly onOutcomes?: (outcomes: readonly GateOutcome[]) => void,
  ) {}

  async write(call: WriteCall): Promise<GateOutcome[]> {
    if (this.isInCallback) throw nestedUnit();
    const size = sizeOf(call);
    if (size === 0) return [];
    const { runTogether } = this;
    const alone = async (unit: Unit) => (await runTogether(unit, [call]))[0]!;
    try {
      const outcomes = await this.access.atomicUnit(alone, { call, size, runTogether });
      if (outcomes.length > 0) this.onOutcomes?.(outcomes);
      return outcomes;
    } catch (error) {
      if (!hasCode(error, 'COMMIT_UNKNOWN') || !isRepeatable(call)) throw error;
      throw new FoldGateError(error.code, error.message, { cause: error.cause, retryable: true });
    }
  }

  /** Wraps the host's code for use inside a unit. Once it has thrown, its call fails in every rerun. */
  callback<Argument, T>(hosts: (argument: Argument) => T): (argument: Argument) => T {
    let failure: { error: unknown } | undefined;
    return (argument) => {
      if (failure) throw failure.error;
      this.isInCallback = true;
      try {
        return hosts(argument);
      } catch (error) {
        failure = { error };
        throw error;
      } finally {
        this.isInCallback = false;
      }
    };
  }

  private readonly runTogether = (unit: Unit, calls: WriteCall[]) =>
    writeCalls(unit, calls, this.policy);
}
