import { z } from 'zod';
import { ungradedRequests, ungradedServes } from '../../domain/reading/work-list';
import type { UngradedRequest, UngradedServe } from '../../domain/requests/listed-request';
import { fields, parse } from '../input/parse';
import { namespaceIn, namespacesFields } from '../input/selector';
import { id, limit, namespace } from '../input/values';
import type { Context } from './context';

/** A page has 100 entries by default, oldest first. Begin each run without `after`, to miss none. */
export interface WorkLists {
  /** Whole requests that have an ungraded serve. `after` is the last of the page before, or its id. */
  ungradedRequests(input?: {
    namespace?: string | undefined;
    allNamespaces?: true | undefined;
    limit?: number | undefined;
    after?: string | Pick<UngradedRequest, 'namespace' | 'requestId'> | undefined;
  }): Promise<UngradedRequest[]>;
  /** Single serves. `after` is the last `serveLedgerId` of the page before. */
  ungraded(input?: {
    namespace?: string | undefined;
    limit?: number | undefined;
    after?: string | undefined;
  }): Promise<UngradedServe[]>;
}

const serveList = fields({ namespace, limit: limit.default(100), after: id.optional() });
const requestList = fields({
  ...namespacesFields,
  limit: limit.default(100),
  after: z
    .union(
      [id.transform((requestId) => ({ requestId })), z.object({ namespace: id, requestId: id })],
      {
        error: 'must be the last request of the page before, or its requestId',
      },
    )
    .optional(),
});

export function workLists({ reads }: Context): WorkLists {
  return {
    ungradedRequests(input = {}) {
      const { limit, after, ...scope } = parse(requestList, input);
      const listing = { namespace: namespaceIn(scope), limit, after };
      return reads.snapshot((readers) => ungradedRequests(readers, listing));
    },

    ungraded(input = {}) {
      const listing = parse(serveList, input);
      return reads.snapshot((readers) => ungradedServes(readers, listing));
    },
  };
}
