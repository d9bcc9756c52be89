import type { Key } from '../gate/key';
import type { Policy } from '../gate/policy';
import { isImplicit } from '../gate/signal';
import type { Readers } from '../ports/read-access';
import { NO_QUESTION, type Question } from '../question';
import { fadingAt, rememberedSince } from '../ranking/lessons';
import { likenesses } from '../ranking/likeness';
import { eventReach, voteReach } from '../ranking/question-evidence';
import { loggedEventOf, type LoggedEvent } from './logged-event';

export interface ExplainedEvent extends LoggedEvent {
  /** Only with a query: how like it the event's own is, from 0 to 1. A vote with none has 1. */
  readonly likeness?: number;
}

/** The key's admitted events and standing votes that weigh most for the question, heaviest first. */
export async function weightiestEvents(
  { keys, log, votes }: Readers,
  key: Key,
  { question, nowMs, limit }: { question: Question; nowMs: number; limit: number },
  policy: Policy,
): Promise<ExplainedEvent[]> {
  const sinceMs = rememberedSince(nowMs, policy);
  const [found] = await keys.recall(key, [key.targetId], sinceMs);
  if (!found) return [];
  const { keyId, voteIds } = found;
  const [admitted, same, unasked] = await Promise.all([
    log.recalledRows(keyId, sinceMs),
    votes.latestFor(keyId, question.fingerprint, limit),
    votes.latestFor(keyId, NO_QUESTION, limit),
  ]);
  const full = new Set([...same, ...unasked]);
  const voteRows = await log.rowsOf([...new Set([...full, ...voteIds])]);

  const rows = [...admitted, ...voteRows];
  const like = likenesses(
    question.words,
    rows.map(({ words }) => words),
    [],
  );
  return rows
    .map((row, index) => {
      const likeness = full.has(row.eventId) ? 1 : Math.min(1, like[index]!);
      const part = isImplicit(row.signal)
        ? fadingAt(nowMs - row.atMs, policy) * eventReach(likeness)
        : voteReach(likeness);
      return { row, likeness, weight: row.weight * part };
    })
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight || b.row.eventId - a.row.eventId)
    .slice(0, limit)
    .map(({ row, likeness }) => ({ ...loggedEventOf(row, policy), likeness }));
}
