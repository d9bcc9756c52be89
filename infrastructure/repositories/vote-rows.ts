import { fromDigits, toDigits } from '../../domain/digits';
import type { Ballot, Vote, Voter } from '../../domain/gate/ballot';
import type { RecalledVote } from '../../domain/ranking/recalled';
import { recalledVotes } from '../../domain/ranking/select-votes';
import type { Tables } from '../sql/tables';
import { SIGNAL_CODES } from './log-rows';

export type VoteRow = Tables['foldgate_votes'];

// A voter's last row on a key also holds, in `recalled`, all that ranking reads of their votes. So
// ranking reads one row for each voter, and one voter's many votes cannot crowd out the others.

const LONG = 8;
const SHORT = 3;
const [TIME_START, SHARED_BY_START] = [LONG, 2 * LONG];
const POSITION_START = SHARED_BY_START + SHORT;
const SIGNAL_START = POSITION_START + SHORT;

function recalledText(ballot: Ballot): string | null {
  const texts = recalledVotes(ballot).map(
    ({ eventId, atMs, sharedBy = 0, basePosition = 0, signal, question }) =>
      toDigits(eventId, LONG) +
      toDigits(atMs, LONG) +
      toDigits(sharedBy, SHORT) +
      toDigits(basePosition, SHORT) +
      toDigits(SIGNAL_CODES.indexOf(signal), 1) +
      question,
  );
  return texts.join(' ') || null;
}

export function recalledIn(text: string): RecalledVote[] {
  return text.split(' ').map((vote) => ({
    eventId: fromDigits(vote, 0, LONG),
    atMs: fromDigits(vote, TIME_START, LONG),
    sharedBy: fromDigits(vote, SHARED_BY_START, SHORT) || undefined,
    basePosition: fromDigits(vote, POSITION_START, SHORT) || undefined,
    signal: SIGNAL_CODES[fromDigits(vote, SIGNAL_START, 1)]!,
    question: vote.slice(SIGNAL_START + 1),
  }));
}

/** `vote` is one of the `ballot`. */
export function voteRow({ keyId, voterId }: Voter, vote: Vote, ballot: Ballot): VoteRow {
  return {
    seq: vote.eventId,
    key_seq: keyId,
    voter_id: voterId,
    signal: SIGNAL_CODES.indexOf(vote.signal),
    at_ms: vote.atMs,
    request_id: vote.requestId ?? null,
    question: vote.question,
    shared_by: vote.sharedBy ?? null,
    base_position: vote.basePosition ?? null,
    recalled: vote === ballot.at(-1) ? recalledText(ballot) : null,
  };
}

export function voteOf(row: Omit<VoteRow, 'recalled'>): Vote {
  return {
    eventId: row.seq,
    signal: SIGNAL_CODES[row.signal]!,
    atMs: row.at_ms,
    requestId: row.request_id ?? undefined,
    question: row.question,
    sharedBy: row.shared_by ?? undefined,
    basePosition: row.base_position ?? undefined,
  };
}
