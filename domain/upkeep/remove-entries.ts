import { voterIdentity, voterOf, type Voter } from '../gate/feedback-event';
import { distinctKeys, type Key } from '../gate/key';
import {
  BLANK_STATE,
  hasNoMass,
  massWithRow,
  NO_MASS,
  rowCountOf,
  withRow,
  withVote,
  type KeyState,
} from '../gate/key-state';
import { MassAccumulator } from '../gate/mass-accumulator';
import type { Policy } from '../gate/policy';
import type { KeyedEntry } from '../ports/repositories';
import type { Unit } from '../ports/sql-access';

async function lockWithRemainders(unit: Unit, keys: readonly Key[]) {
  const stored = await unit.keys.lock(keys);
  const states = new Map(stored.map(({ keyId, state }) => [keyId, state]));
  return { states, remainders: await unit.remainders.of([...states.keys()]) };
}

/** When nothing is left of a key, neither rounding nor its clock may keep it alive. */
function settled(state: KeyState, remainder = NO_MASS): KeyState {
  const isGone = rowCountOf(state) === 0 && hasNoMass(remainder) && state.bare.isEmpty;
  return isGone ? BLANK_STATE : state;
}

/** Takes rows out of the log with their claims. Their weight moves to the remainder, or goes too. */
export async function removeEntries(
  unit: Unit,
  found: readonly KeyedEntry[],
  weight: 'keep' | 'remove',
  policy: Policy,
): Promise<{ events: number; claims: number }> {
  const { states, remainders } = await lockWithRemainders(unit, distinctKeys(found).keys);
  const voters = distinctVoters(found);
  const votesBefore = await unit.log.votesOf(voters);
  // They were found without a lock, so another job may have removed some already.
  const removedSeqs = new Set(await unit.log.remove(found.map((entry) => entry.seq)));
  const removed = found.filter((entry) => removedSeqs.has(entry.seq));
  const votesAfter = await unit.log.votesOf(voters);

  for (const entry of removed) {
    const before = states.get(entry.keyId)!;
    let after = withRow(before, entry, -1, policy);
    if (weight === 'keep') {
      after = { ...after, implicit: before.implicit };
      remainders.set(
        entry.keyId,
        massWithRow(remainders.get(entry.keyId) ?? NO_MASS, entry, 1, policy),
      );
    } else if (entry.actorId === undefined && entry.kind === 'folded') {
      after = withVote(after, entry.signal);
    }
    states.set(entry.keyId, settled(after, remainders.get(entry.keyId)));
  }
  for (const voter of voters) {
    const [state, identity] = [states.get(voter.keyId), voterIdentity(voter)];
    if (!state) continue;
    states.set(
      voter.keyId,
      withVote(state, votesBefore.get(identity)?.signal, votesAfter.get(identity)?.signal),
    );
  }

  await unit.keys.save(states);
  await unit.remainders.save(remainders);
  const claims = await unit.claims.release(removed.filter((entry) => entry.claim));
  return { events: removed.length, claims };
}

function distinctVoters(entries: readonly KeyedEntry[]): Voter[] {
  const voters = entries.flatMap((entry) => voterOf(entry.keyId, entry) ?? []);
  return [...new Map(voters.map((voter) => [voterIdentity(voter), voter])).values()];
}

/** Takes out the weight that no log row stands for: the bare gate's and the remainder. */
export async function removeUnloggedMass(
  unit: Unit,
  keys: readonly Key[],
  policy: Policy,
): Promise<void> {
  const { states, remainders } = await lockWithRemainders(unit, keys);
  const without = (mass: MassAccumulator, part: MassAccumulator) =>
    mass.plus(-part.mass, part.clockMs, policy);

  for (const [keyId, state] of states) {
    const remainder = remainders.get(keyId) ?? NO_MASS;
    const implicit = {
      positive: without(state.implicit.positive, remainder.positive),
      negative: without(state.implicit.negative, remainder.negative),
    };
    states.set(keyId, settled({ ...state, implicit, bare: MassAccumulator.EMPTY }));
  }
  await unit.keys.save(states);
  await unit.remainders.save(new Map([...remainders.keys()].map((keyId) => [keyId, NO_MASS])));
}
