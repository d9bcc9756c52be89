import type { ReadAccess, Readers } from '../../domain/ports/read-access';
import { nextTick } from '../sql/next-tick';

/** Beyond this many, several connections do the work sooner than one. */
const MAX_READS = 16;

/** Runs the reads that begin at the same time on one connection, so that they share a round trip. */
export function sharedReads(read: ReadAccess['read']): ReadAccess['read'] {
  let open:
    { works: ((readers: Readers) => Promise<unknown>)[]; results: Promise<unknown[]> } | undefined;

  return async <T>(work: (readers: Readers) => Promise<T>) => {
    if (!open || open.works.length === MAX_READS) {
      const works: (typeof work)[] = [];
      const results = new Promise((resolve) => nextTick(resolve)).then(() => {
        open = undefined;
        return read((readers) => Promise.all(works.map((each) => each(readers))));
      });
      open = { works, results };
    }
    const index = open.works.push(work) - 1;
    return (await open.results)[index] as T;
  };
}
