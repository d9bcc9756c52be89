import { performance } from 'node:perf_hooks';
import type { Policy } from '../../domain/gate/policy';

const FRESH_MS = 1000;

/** The stored policy, as a gate last saw it. Every write sees it, so most reads need not ask. */
export class KnownPolicy {
  private seen: { text: string; policy: Policy } | undefined;
  private seenAtMs = -Infinity;

  get latest(): Policy {
    return this.seen!.policy;
  }

  get isFresh(): boolean {
    return performance.now() - this.seenAtMs < FRESH_MS;
  }

  /** Parses the stored policy, which was read at `asOfMs`, and remembers it unless a later read is known. */
  see(text: string, asOfMs: number): Policy {
    const seen = text === this.seen?.text ? this.seen : { text, policy: parsed(text) };
    if (asOfMs >= this.seenAtMs) [this.seen, this.seenAtMs] = [seen, asOfMs];
    return seen.policy;
  }
}

function parsed(text: string): Policy {
  const policy = JSON.parse(text) as Policy;
  Object.freeze(policy.prior);
  return Object.freeze(policy);
}
