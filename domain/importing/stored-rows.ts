import {
  eventIdentity,
  idInNamespace,
  type FeedbackEvent,
  type LogRow,
} from '../gate/feedback-event';
import { NO_PROFILE } from '../gate/key';
import type { IdRange } from '../ports/feedback-repositories';
import type { Readers } from '../ports/read-access';
import type { Sha256 } from '../ports/sha256';
import type { NewRequest, StoredRequest } from '../requests/request';
import type { Occurrence } from './row-identity';

export type StoredRow = Occurrence &
  Partial<Pick<LogRow, 'kind' | 'weight' | 'metadata'>> & { readonly id: string };

/** Where an import looks for the rows that are there already. */
export interface StoredRows {
  /** From `idInNamespace` to `eventIdentity`, for the ids that are stored. */
  identitiesOf(readers: Readers, events: readonly FeedbackEvent[]): Promise<Map<string, string>>;
  inIdRange(readers: Readers, range: IdRange): Promise<StoredRow[]>;
  /** If so, `inIdRange` gives the rows of all namespaces. */
  readonly spansNamespaces: boolean;
}

export const STORED_EVENTS: StoredRows = {
  identitiesOf: ({ log }, events) => log.identitiesOf(events),
  inIdRange: ({ log }, range) => log.inIdRange(range),
  spansNamespaces: false,
};

/**
 * An import checks, sorts and recognises a request as it does a click: as one on its whole list.
 * Stored ids hold hashes of this, so it must not change.
 */
export function asClick(
  request: Pick<NewRequest, 'namespace' | 'profileId' | 'actorId'>,
  targetIds: readonly string[],
  sha256: Sha256,
): Occurrence {
  const { namespace, profileId = NO_PROFILE, actorId } = request;
  const targetId = sha256.of(JSON.stringify(targetIds));
  return { namespace, profileId, targetId, signal: 'implicit_positive', actorId };
}

export function storedRequests(sha256: Sha256): StoredRows {
  const rowOf = (request: StoredRequest): StoredRow => {
    const targetIds = request.serves.map(({ targetId }) => targetId);
    return Object.assign(asClick(request, targetIds, sha256), { id: request.requestId });
  };
  return {
    async identitiesOf({ requests }, events) {
      const given = new Map(events.map((event) => [idInNamespace(event), event]));
      const refs = [...given.values()].map(({ namespace, id }) => ({ namespace, requestId: id! }));
      return new Map(
        (await requests.find(refs)).map((request) => {
          const row = rowOf(request);
          const id = idInNamespace(row);
          // Once a target is erased from a list, the lists cannot be compared.
          const { targetId } = request.erased > 0 ? given.get(id)! : row;
          return [id, eventIdentity({ ...row, targetId })];
        }),
      );
    },
    inIdRange: async ({ requests }, range) => (await requests.inIdRange(range)).map(rowOf),
    spansNamespaces: true,
  };
}
