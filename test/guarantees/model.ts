// The rules restated as plainly as possible. It imports nothing, keeps no running sum, and adds up
// the admitted events afresh for every answer.

const HALF_LIFE = 7 * 86_400_000;
const VOTE_WEIGHTS = {
  explicit_positive: [1.5, 0],
  explicit_negative: [0, 1.5],
  correction: [0, 2],
  retraction: [0, 0],
};

const sameKey = (a, b) =>
  a.namespace === b.namespace && a.profileId === b.profileId && a.targetId === b.targetId;
const isImplicit = (row) => row.signal.startsWith('implicit');
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export class Model {
  /** Every event that was not a duplicate. Bare ones and pruned ones stay here, marked. */
  rows = [];
  serves = [];
  /** Each time that a key's clock was moved to. */
  ticks = [];
  cut = 0;

  /** Gives the outcomes, or the code of the error, in which case nothing has changed. */
  write(events, now) {
    const before = [[...this.rows], [...this.ticks]];
    try {
      return events.map((event) => this.apply({ ...event, at: Math.min(event.at ?? now, now) }));
    } catch (code) {
      [this.rows, this.ticks] = before;
      return code;
    }
  }

  apply(event) {
    const visible = this.rows.filter((row) => row.namespace === event.namespace && !row.isPruned);
    const twin = event.id && visible.find((row) => row.id === event.id);
    if (
      twin &&
      !(sameKey(twin, event) && twin.signal === event.signal && twin.actorId === event.actorId)
    )
      throw 'ID_CONFLICT';
    const isClaimed =
      event.claim &&
      visible.some((row) => JSON.stringify(row.claim) === JSON.stringify(event.claim));
    if (twin || isClaimed) return { kind: 'deduped' };

    const outcome = isImplicit(event) ? this.gate(event) : this.vote(event);
    this.rows.push({ ...event, ...outcome });
    return outcome;
  }

  gate(event) {
    if (event.at < this.cut) throw 'BEFORE_RETENTION';
    const massBefore = this.mass(event, event.at);
    if (event.mode === 'forcedZero') return { kind: 'forcedZero', effectiveWeight: 0, massBefore };
    this.ticks.push(event);
    const weight = event.weight ?? 0.1;
    return massBefore + weight <= 1.5 + 1e-9
      ? { kind: 'folded', effectiveWeight: weight, massBefore }
      : { kind: 'clamped', effectiveWeight: 0, massBefore };
  }

  vote(event) {
    const isLate = event.actorId && this.votesBy(event).some((row) => row.at > event.at);
    return isLate
      ? { kind: 'superseded', effectiveWeight: 0 }
      : { kind: 'folded', effectiveWeight: sum(VOTE_WEIGHTS[event.signal]) };
  }

  votesBy(voter) {
    return this.rows.filter(
      (row) => sameKey(row, voter) && !isImplicit(row) && row.actorId === voter.actorId,
    );
  }

  latestVote(voter) {
    return this.votesBy(voter)
      .sort((a, b) => a.at - b.at)
      .at(-1);
  }

  mass(key, time, counts = () => true) {
    const at = Math.max(
      time,
      ...this.ticks.filter((tick) => sameKey(tick, key)).map((tick) => tick.at),
    );
    const admitted = this.rows.filter(
      (row) => sameKey(row, key) && isImplicit(row) && row.kind === 'folded' && counts(row),
    );
    return sum(admitted.map((row) => row.effectiveWeight * 0.5 ** ((at - row.at) / HALF_LIFE)));
  }

  posterior(key, now) {
    const standing = this.rows.filter(
      (row) =>
        sameKey(row, key) && !isImplicit(row) && (!row.actorId || row === this.latestVote(row)),
    );
    const side = (index, signal) =>
      1 +
      sum(standing.map((row) => VOTE_WEIGHTS[row.signal][index])) +
      this.mass(key, now, (row) => !row.isBare && row.signal === signal);
    return {
      alpha: side(0, 'implicit_positive'),
      beta: side(1, 'implicit_negative'),
      implicitMass: this.mass(key, now),
    };
  }

  log(key) {
    return this.rows.filter((row) => (!key || sameKey(row, key)) && !row.isBare && !row.isPruned);
  }

  grade(scorerRunId, graded) {
    if (graded.some(({ serve }) => !this.serves.includes(serve))) return 'NOT_FOUND';
    const order = graded.toSorted(
      (a, b) =>
        a.serve.at - b.serve.at || this.serves.indexOf(a.serve) - this.serves.indexOf(b.serve),
    );
    const outcomes = this.write(
      order.map(
        ({ serve: { namespace, profileId, targetId, actorId, at, serveLedgerId }, grade }) => ({
          ...{ namespace, profileId, targetId, actorId, at },
          signal: grade === 'used' ? 'implicit_positive' : 'implicit_negative',
          mode: grade === 'contradicted' || !profileId ? 'forcedZero' : 'nominal',
          claim: { scorerRunId, serveLedgerId },
        }),
      ),
      Infinity,
    );
    order.forEach(({ serve }, index) => (serve.isGraded ||= outcomes[index].kind !== 'deduped'));
    return graded.map((each) => outcomes[order.indexOf(each)]);
  }

  prune(before) {
    this.cut = Math.max(this.cut, before);
    this.serves = this.serves.filter((serve) => serve.at >= before);
    this.rows = this.rows
      .map((row) =>
        isImplicit(row) && row.at < before ? { ...row, isPruned: true, actorId: undefined } : row,
      )
      .filter((row) => !(row.isPruned && row.kind === 'forcedZero'));
    this.forgetEmptyKeys();
  }

  erase(selector) {
    const isKept = (row) => Object.entries(selector).some(([field, value]) => row[field] !== value);
    this.rows = this.rows.filter(isKept);
    this.serves = this.serves.filter(isKept);
    this.forgetEmptyKeys();
  }

  forgetEmptyKeys() {
    this.ticks = this.ticks.filter((tick) => this.rows.some((row) => sameKey(row, tick)));
  }
}
