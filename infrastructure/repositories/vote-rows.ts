import { fromDigits, toDigits } from '../../domain/digits';
import type { Ballot, Vote, Voter } from '../../domain/gate/ballot';
import type { RecalledVote } from '../../domain/ranking/recalled';
import { recalledVotes } from '../../domain/ranking/select-votes';
import type { Tables } from '../sql/tables';
import { SIGNAL_CODES } from './log-rows';

export type VoteRow = Tables['foldgate_votes'];

// A voter's last row on a key also holds, in `recalled`, all that ranking reads of their votes. So
// ranking reads one row for each voter, and one voter's many votes cannot crowd out the others.

const EVENT_ID_LENGTH = 8;
const SHARED_BY_LENGTH = 3;
const HEAD_LENGTH = EVENT_ID_LENGTH + SHARED_BY_LENGTH + 1;

function recalledText(ballot: Ballot): string | null {
  const texts = recalledVotes(ballot).map(
    ({ eventId, sharedBy = 0, signal, question }) =>
      toDigits(eventId, EVENT_ID_LENGTH) +
      toDigits(sharedBy, SHARED_BY_LENGTH) +
      toDigits(SIGNAL_CODES.indexOf(signal), 1) +
      question,
  );
  return texts.join(' ') || null;
}

export function recalledIn(text: string): RecalledVote[] {
  return text.split(' ').map((vote) => ({
    eventId: fromDigits(vote, 0, EVENT_ID_LENGTH),
    sharedBy: fromDigits(vote, EVENT_ID_LENGTH, SHARED_BY_LENGTH) || undefined,
    signal: SIGNAL_CODES[fromDigits(vote, HEAD_LENGTH - 1, 1)]!,
    question: vote.slice(HEAD_LENGTH),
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
  };
}
