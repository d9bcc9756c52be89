// The rules restated as plainly as possible. It imports nothing, keeps no running sum, and adds up
// the admitted events afresh for every answer.

const DAY = 86_400_000;
const HALF_LIFE = 7 * DAY;
const BURST = 600_000;
const VOTE_WEIGHTS = {
  explicit_positive: [1.5, 0],
  explicit_negative: [0, 1.5],
  correction: [0, 2],
  retraction: [0, 0],
};

const sameName = (a, b) =>
  a.namespace === b.namespace && a.profileId === b.profileId && a.targetId === b.targetId;
const sameKey = (a, b) => sameName(a, b) && a.endedBy === b.endedBy;
const isImplicit = (row) => row.signal.startsWith('implicit');
const covers = (vote, other) =>
  vote.requestId
    ? vote.requestId === other.requestId
    : vote.signal === 'retraction' ||
      (!other.requestId && other.signal !== 'retraction' && vote.query === other.query);
const left = (ageMs) => 0.5 ** (Math.max(0, ageMs) / HALF_LIFE);
const SIDES = ['implicit_positive', 'implicit_negative'];
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function eventOn({ namespace, profileId, targetId, actorId, at, requestId, query }, isUsed, extra) {
  const [signal, mode] = [SIDES[isUsed ? 0 : 1], profileId ? 'nominal' : 'forcedZero'];
  return { namespace, profileId, targetId, actorId, at, requestId, query, signal, mode, ...extra };
}

export class Model {
  /** Every event that was not a duplicate. Bare ones and pruned ones stay here, marked. */
  rows = [];
  serves = [];
  /** Each time that a key's clock was moved to. */
  ticks = [];
  /** The weight that each side has asked for, by day. An erasure adds negative entries. */
  asks = [];
  cut = 0;
  /** Each move or reset of a target, with the serves that there were by then. */
  changes = [];
  /** One request id for each serve that was erased. */
  lost = [];
  pins = [];

  /** Gives the outcomes, or the code of the error, in which case nothing has changed. */
  write(events, now) {
    const before = [[...this.rows], [...this.ticks], [...this.asks]];
    try {
      return events.map((event) => this.apply({ ...event, at: Math.min(event.at ?? now, now) }));
    } catch (code) {
      [this.rows, this.ticks, this.asks] = before;
      return code;
    }
  }

  apply(event) {
    const visible = this.rows.filter((row) => row.namespace === event.namespace && !row.isPruned);
    const twin = event.id && visible.find((row) => row.id === event.id);
    if (
      twin &&
      !(sameName(twin, event) && twin.signal === event.signal && twin.actorId === event.actorId)
    )
      throw 'ID_CONFLICT';
    const isClaimed =
      event.claim &&
      visible.some((row) => JSON.stringify(row.claim) === JSON.stringify(event.claim));
    if (twin || isClaimed) return { kind: 'deduped' };

    const outcome = isImplicit(event) ? this.gate(event) : this.vote(event);
    this.add({ ...event, ...outcome });
    return outcome;
  }

  /** Logs the row, with what ranking makes of it. No sequence is long enough to fill a memory or its budget. */
  add(row) {
    const isTelling = isImplicit(row) && (row.kind !== 'forcedZero' || row.rankingOnly);
    const added = { ...row, person: undefined, isRemembered: false };
    this.rows.push(added);
    if (!isTelling || !(row.query || row.requestId)) return;

    const person = row.actorId ?? row.requestId ?? Math.floor(row.at / BURST);
    const seen = () =>
      this.log().filter(
        (other) =>
          other.person !== undefined &&
          other.namespace === row.namespace &&
          other.profileId === row.profileId,
      );
    if (!seen().some((other) => other.person === person && other.at > row.at - 28 * DAY))
      added.person = person;
    const latest = Math.max(...seen().map(({ at }) => at));
    const actors = new Set(
      seen().flatMap((other) => (other.at > latest - 56 * DAY ? other.person : [])),
    ).size;

    const memory = this.log().filter((other) => other.isRemembered && sameKey(other, row));
    const isRepeat = memory.some(
      (other) =>
        row.requestId &&
        other.requestId === row.requestId &&
        [row.signal, SIDES[0]].includes(other.signal),
    );
    const own = memory.filter(
      (other) => other.signal === row.signal && other.actorId === row.actorId,
    );
    const usesOf = ({ weight = 0.1 }) => 10 * weight;
    const held = sum(own.map((other) => usesOf(other) * left((row.at - other.at) / 8)));
    const hasRoom = row.actorId
      ? held === 0 || actors === 1 || held + usesOf(row) <= Math.max(3, 128 / actors) + 1e-5
      : row.requestId ||
        own.every((other) => other.requestId || Math.abs(other.at - row.at) >= BURST);
    added.isRemembered = Boolean(
      row.query && !isRepeat && (row.kind === 'folded' || row.isCopy || hasRoom),
    );
  }

  gate(event) {
    if (event.at < this.cut) throw 'BEFORE_RETENTION';
    // A merge fits the cap as of its own time, so at an earlier one there may be more.
    const massBefore = Math.min(1.5, this.mass(event, event.at));
    if (event.mode === 'forcedZero') return { kind: 'forcedZero', effectiveWeight: 0, massBefore };
    this.ticks.push(event);
    const reason = this.reasonToClamp(event, event.weight ?? 0.1, massBefore);
    return reason
      ? { kind: 'clamped', reason, effectiveWeight: 0, massBefore }
      : { kind: 'folded', effectiveWeight: event.weight ?? 0.1, massBefore };
  }

  reasonToClamp(event, weight, mass) {
    const { actorId, at } = event;
    const held = this.mass(event, at, (row) => row.actorId === actorId);
    if (actorId && held + weight > Math.max(0.3, weight) + 1e-9) return 'actorShare';
    const clock = this.clock(event, at);
    if (!event.isBare)
      this.asks.push({ ...event, day: clock - (clock % DAY), weight: weight * left(clock - at) });
    const reason = mass + weight > 1.5 + 1e-9 ? 'cap' : this.sideReason(event, weight);
    if (reason && actorId && held > weight + 1e-9) this.asks.pop();
    return reason;
  }

  sideReason(event, weight) {
    const { signal, at } = event;
    if (event.isPlain) return undefined;

    const sides = SIDES.map((side) => this.askedFor(event, side));
    if (sum(sides.map(({ today, earlier }) => today + earlier)) <= 1.5 + 1e-9) return undefined;
    const share = sides[SIDES.indexOf(signal)].counted / sum(sides.map(({ counted }) => counted));
    const ofSide = this.mass(event, at, (row) => !row.isBare && row.signal === signal);
    return ofSide + weight / 2 > 1.5 * share + 1e-9 ? 'sideShare' : undefined;
  }

  askedFor(key, signal) {
    const asks = this.asks.filter((ask) => sameKey(ask, key));
    const day = Math.max(...asks.map((ask) => ask.day));
    const total = (list) => sum(list.map(({ weight }) => weight));
    const onDay = (each) => asks.filter((ask) => ask.day === each && !ask.isOfEarlier);
    const own = asks.filter((ask) => ask.signal === signal);
    const scaled = (ask) =>
      ask.weight *
      left(day - ask.day) *
      (ask.isOfEarlier ? 1 : 1.5 / Math.max(1.5, total(onDay(ask.day))));
    const today = own.filter((ask) => onDay(day).includes(ask));
    const earlier = sum(own.filter((ask) => !today.includes(ask)).map(scaled));
    return { day, today: total(today), earlier, counted: sum(own.map(scaled)) };
  }

  /** Takes out as much as the row can have asked for. */
  unask(row) {
    if (!isImplicit(row) || row.kind === 'forcedZero' || row.reason === 'actorShare') return;
    const { day, today, earlier } = this.askedFor(row, row.signal);
    const most = (row.weight ?? 0.1) * left(day - DAY - row.at);
    const ofEarlier = row.at < day ? Math.min(most, earlier) : 0;
    this.asks.push(
      { ...row, day, weight: -ofEarlier, isOfEarlier: true },
      { ...row, day, weight: -Math.min(most - ofEarlier, today) },
    );
  }

  vote(event) {
    if (event.mode === 'forcedZero') return { kind: 'forcedZero', effectiveWeight: 0 };
    const isLate = this.standingVotesBy(event).some(
      (row) => row.at > event.at && covers(row, event),
    );
    return isLate
      ? { kind: 'superseded', effectiveWeight: 0 }
      : { kind: 'folded', effectiveWeight: sum(VOTE_WEIGHTS[event.signal]) };
  }

  /** Retractions included. */
  standingVotesBy(voter) {
    const isSameVoter = (row) =>
      row.actorId === voter.actorId &&
      (row.actorId || (row.requestId ? row.requestId === voter.requestId : row === voter));
    const votes = this.rows.filter(
      (row) => sameKey(row, voter) && !isImplicit(row) && row.kind === 'folded' && isSameVoter(row),
    );
    return votes.filter(
      (row, index) =>
        !votes.slice(index + 1).some((later) => later.at >= row.at && covers(later, row)),
    );
  }

  latestVote(voter) {
    return this.standingVotesBy(voter)
      .filter(({ signal }) => signal !== 'retraction')
      .sort((a, b) => a.at - b.at)
      .at(-1);
  }

  clock(key, time) {
    return Math.max(
      time,
      ...this.ticks.filter((tick) => sameKey(tick, key)).map((tick) => tick.at),
    );
  }

  mass(key, time, counts = () => true) {
    const at = this.clock(key, time);
    const admitted = this.rows.filter(
      (row) => sameKey(row, key) && isImplicit(row) && row.kind === 'folded' && counts(row),
    );
    return sum(admitted.map((row) => row.effectiveWeight * left(at - row.at)));
  }

  posterior(key, now) {
    const standing = this.rows.filter(
      (row) => sameKey(row, key) && !isImplicit(row) && row === this.latestVote(row),
    );
    const scale = Math.min(1, 1.5 / this.mass(key, now));
    const side = (index, signal) =>
      1 +
      sum(standing.map((row) => VOTE_WEIGHTS[row.signal][index])) +
      scale * this.mass(key, now, (row) => !row.isBare && row.signal === signal);
    return {
      alpha: side(0, 'implicit_positive'),
      beta: side(1, 'implicit_negative'),
      implicitMass: scale * this.mass(key, now),
    };
  }

  log(key) {
    return this.rows.filter((row) => (!key || sameName(row, key)) && !row.isBare && !row.isPruned);
  }

  grade(scorerRunId, graded) {
    if (graded.some(({ serve }) => !this.serves.includes(serve))) return 'NOT_FOUND';
    const order = graded.toSorted(
      (a, b) =>
        a.serve.at - b.serve.at || this.serves.indexOf(a.serve) - this.serves.indexOf(b.serve),
    );
    const outcomes = this.write(
      order.map(({ serve, grade, isSilent, rankingOnly }) =>
        this.reactionTo(serve, grade === 'used', {
          ...((grade === 'contradicted' || isSilent) && { mode: 'forcedZero' }),
          rankingOnly,
          claim: { scorerRunId, serveLedgerId: serve.serveLedgerId },
        }),
      ),
      Infinity,
    );
    order.forEach(({ serve }, index) => (serve.isGraded ||= outcomes[index].kind !== 'deduped'));
    return graded.map((each) => outcomes[order.indexOf(each)]);
  }

  /** The first serve of each target that the request still has, or nothing if one is missing. */
  shown(requestId, targetIds = []) {
    const all = this.serves.filter((serve) => serve.requestId === requestId);
    const first = all.filter(
      (serve) => serve === all.find(({ targetId }) => targetId === serve.targetId),
    );
    const missing = new Set(targetIds.filter((id) => !all.some(({ targetId }) => targetId === id)));
    const lost = this.lost.filter((each) => each === requestId).length;
    const isAnyShown = missing.size <= lost || missing.size < new Set(targetIds).size;
    const notShown = missing.size > lost ? [...missing].map(() => ({ kind: 'notShown' })) : [];
    return all.length > 0 && isAnyShown && { all, first, lost, notShown };
  }

  used(input) {
    const shown = this.shown(input.requestId, input.targetIds);
    return shown ? [...this.usesIn(shown, input), ...shown.notShown] : 'NOT_FOUND';
  }

  usesIn({ all, first }, { targetIds, scorerRunId }) {
    const isUsed = (serve) => first.includes(serve) && targetIds.includes(serve.targetId);
    const seen = first.slice(0, first.findLastIndex(isUsed) + 1);
    if (scorerRunId) {
      const gradeOf = (serve) => (isUsed(serve) ? 'used' : 'ignored');
      return this.grade(
        scorerRunId,
        all.map((serve) => ({
          serve,
          grade: gradeOf(serve),
          isSilent: !seen.includes(serve),
          rankingOnly:
            targetIds.length === 0 &&
            serve.position === (serve.skipped ?? 0) + 1 &&
            !!serve.profileId,
        })),
      );
    }
    return seen.flatMap((serve) => {
      if (serve.wasUsed && !isUsed(serve)) return [];
      const flag = isUsed(serve) ? 'wasUsed' : 'wasPassedOver';
      if (serve[flag]) return { kind: 'deduped' };
      serve[flag] = true;
      return this.write([this.reactionTo(serve, isUsed(serve))], Infinity);
    });
  }

  voteOn({ requestId, signal, targetIds, actorId }, now) {
    const { first, lost, notShown } = this.shown(requestId, targetIds);
    if (!first) return 'NOT_FOUND';
    const serves = first.filter(({ targetId }) => targetIds?.includes(targetId) ?? true);
    if (serves.some(({ profileId }) => !profileId)) return 'INVALID_INPUT';
    const isOnAnswer = !targetIds && serves.length + lost > 1 && signal !== 'retraction';
    const outcomes = serves.flatMap((serve) => {
      const voter = { actorId: actorId ?? serve.actorId, askerId: serve.actorId };
      const vote = this.reactionTo(serve, false, { ...voter, signal, at: now, isOnAnswer });
      const standing = this.standingVotesBy(vote).find((row) => row.requestId === requestId);
      const isRepeat =
        vote.mode === 'nominal' &&
        standing?.signal === signal &&
        (isOnAnswer || !standing.isOnAnswer);
      return isRepeat ? { kind: 'deduped' } : this.write([vote], now);
    });
    return [...outcomes, ...notShown];
  }

  reactionTo(serve, isUsed, extra) {
    const isLate = this.changes.some(
      (change) =>
        change.serves.includes(serve) &&
        sameName({ ...change, profileId: change.profileId ?? serve.profileId }, serve),
    );
    return eventOn(serve, isUsed, {
      ...extra,
      ...(isLate && { mode: 'forcedZero', rankingOnly: false }),
    });
  }

  /** A reset is a move with an empty `to`. */
  move({ namespace, profileId, moves }, now) {
    const targetsOf = (row) =>
      moves.filter(({ from }) => from === row.targetId).flatMap(({ to }) => to);
    const isMoved = (row) =>
      row.endedBy === undefined &&
      row.namespace === namespace &&
      row.profileId &&
      row.profileId === (profileId ?? row.profileId) &&
      moves.some(({ from }) => from === row.targetId);
    const counting = this.log().filter(
      (row) =>
        isMoved(row) &&
        (row.kind === 'folded' || row.isRemembered) &&
        (isImplicit(row) ||
          (row.signal !== 'retraction' && this.standingVotesBy(row).includes(row))),
    );
    for (const row of counting) row.origin ??= {};

    const resets = this.rows
      .filter(isMoved)
      .filter((row, index, rows) => index === rows.findIndex((other) => sameName(other, row)))
      .map(({ profileId, targetId }) => ({
        namespace,
        profileId,
        targetId,
        signal: 'reset',
        kind: 'forcedZero',
        at: now,
      }));
    const endedBy = {};
    const ended = (rows) => rows.map((row) => (isMoved(row) ? { ...row, endedBy } : row));
    [this.rows, this.ticks, this.asks] = [[...this.rows, ...resets], this.ticks, this.asks].map(
      ended,
    );
    for (const { from } of moves)
      this.changes.push({ namespace, profileId, targetId: from, serves: [...this.serves] });

    const pins = this.pins.flatMap((pin) =>
      isMoved(pin) && targetsOf(pin).length > 0
        ? targetsOf(pin).map((targetId) => ({ ...pin, targetId }))
        : pin,
    );
    this.pins = [];
    for (const pin of pins) this.pin(pin);

    const before = this.rows.length;
    for (const row of counting)
      for (const targetId of new Set(targetsOf(row)))
        this.copy({ ...row, targetId, id: undefined, claim: undefined, isCopy: true }, now);
    return { keys: resets.length, events: this.rows.length - before };
  }

  copy(row, now) {
    if (this.log().some((other) => sameKey(other, row) && other.origin === row.origin)) return;
    if (!isImplicit(row)) return this.vote(row).kind === 'folded' && this.rows.push(row);

    const weight = row.effectiveWeight;
    const leftNow = weight * left(this.clock(row, now) - row.at);
    const held = this.mass(row, now, (other) => other.actorId === row.actorId);
    const isPastShare = row.actorId && held + leftNow > Math.max(0.3, weight) + 1e-9;
    if (row.kind !== 'folded' || isPastShare || this.mass(row, now) + leftNow > 1.5 + 1e-9) {
      const weightless = {
        kind: 'forcedZero',
        reason: undefined,
        effectiveWeight: 0,
        rankingOnly: true,
      };
      return row.query && this.add({ ...row, ...weightless });
    }
    const clock = this.clock(row, row.at);
    this.asks.push({ ...row, day: clock - (clock % DAY), weight: weight * left(clock - row.at) });
    this.ticks.push(row);
    this.add(row);
  }

  pin(pin) {
    const added = !this.pins.some(
      (other) => sameName(other, pin) && other.query === pin.query && other.kind === pin.kind,
    );
    if (added) this.pins.push(pin);
    return { added };
  }

  unpin(pin) {
    const count = this.pins.length;
    this.pins = this.pins.filter((other) => !sameName(other, pin) || other.query !== pin.query);
    return { removed: count - this.pins.length };
  }

  /** The targets that editors leave in, and those of them that they put first. */
  edited(profile, targetIds, query) {
    const has = (kind) => (targetId) =>
      this.pins.some(
        (pin) =>
          sameName(pin, { ...profile, targetId }) &&
          pin.kind === kind &&
          [query, undefined].includes(pin.query),
      );
    const visible = targetIds.filter((targetId) => !has('hide')(targetId));
    return { visible, pinned: visible.filter(has('pin')) };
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
    for (const row of this.log()) if (!isKept(row)) this.unask(row);
    this.rows = this.rows.filter(isKept);
    // A vote on the request of an erased actor loses its query, and that request's id.
    this.rows = this.rows.map((row) =>
      isKept({ ...row, actorId: row.askerId })
        ? row
        : { ...row, query: undefined, askerId: undefined, requestId: `erased:${row.requestId}` },
    );
    this.lost.push(...this.serves.filter((each) => !isKept(each)).map((each) => each.requestId));
    this.serves = this.serves.filter(isKept);
    this.changes = this.changes.filter(isKept);
    this.pins = this.pins.filter(isKept);
    this.forgetEmptyKeys();
  }

  forgetEmptyKeys() {
    const isInUse = (key) => this.rows.some((row) => sameKey(row, key));
    [this.ticks, this.asks] = [this.ticks.filter(isInUse), this.asks.filter(isInUse)];
  }
}
