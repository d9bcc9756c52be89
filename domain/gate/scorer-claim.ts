import { compositeId } from './key';

/** One scorer run's right to grade one serve. It can be taken once in each namespace. */
export class ScorerClaim {
  constructor(
    readonly scorerRunId: string,
    readonly serveLedgerId: string,
  ) {}

  identityIn(namespace: string): string {
    return compositeId(namespace, this.scorerRunId, this.serveLedgerId);
  }
}
