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

  /** Takes the stored JSON. */
  see(text: string): Policy {
    if (text !== this.seen?.text) {
      const policy = JSON.parse(text) as Policy;
      Object.freeze(policy.prior);
      this.seen = { text, policy: Object.freeze(policy) };
    }
    this.seenAtMs = performance.now();
    return this.seen.policy;
  }
}
