import { distinct } from '../lists';
import { compositeId } from '../gate/key';
import type { Unit } from '../ports/sql-access';
import type { Reaction } from '../requests/reactions';
import {
  requestIdentity,
  type RequestRef,
  type Serve,
  type ServeRef,
  type StoredRequest,
} from '../requests/request';
import { placeOfServe, serveIdOf } from '../requests/serve-id';

/** The requests that one unit has locked, and its changes to their serves. */
export class Ledger {
  private readonly byIdentity = new Map<string, StoredRequest>();
  private byServeId: Map<string, { request: StoredRequest; serve: Serve }> | undefined;
  /** By the request's row id, and then by the serve's position. */
  private readonly serves = new Map<number, Map<number, Serve>>();
  private readonly changedRowIds = new Set<number>();

  /** Locks these requests, and those of these serves. */
  static async lock(unit: Unit, requests: readonly RequestRef[], serves: readonly ServeRef[]) {
    const rowIds = serves.flatMap(({ serveLedgerId }) => placeOfServe(serveLedgerId)?.rowId ?? []);
    const old = serves.filter(({ serveLedgerId }) => !placeOfServe(serveLedgerId));
    if (old.length > 0)
      for (const { rowId } of await unit.requests.ofOldServes(old)) rowIds.push(rowId);
    const [named, numbered] = await Promise.all([
      unit.requests.lockNamed(distinct(requests, requestIdentity)),
      unit.requests.lock([...new Set(rowIds)]),
    ]);
    return new Ledger([...named, ...numbered]);
  }

  private constructor(requests: readonly StoredRequest[]) {
    for (const request of requests) {
      this.byIdentity.set(requestIdentity(request), request);
      this.serves.set(
        request.rowId,
        new Map(request.serves.map((serve) => [serve.position, serve])),
      );
    }
  }

  /** These three give requests as they were when they were locked. */
  get requests(): StoredRequest[] {
    return [...this.byIdentity.values()];
  }

  find(ref: RequestRef): StoredRequest | undefined {
    return this.byIdentity.get(requestIdentity(ref));
  }

  findServe({ namespace, serveLedgerId }: ServeRef) {
    this.byServeId ??= new Map(
      this.requests.flatMap((request) =>
        request.serves.map((serve) => [
          compositeId(request.namespace, serveIdOf(request, serve)),
          { request, serve },
        ]),
      ),
    );
    return this.byServeId.get(compositeId(namespace, serveLedgerId));
  }

  /** The click that the reaction's serve has by now. */
  clickOn({ event, position }: Reaction) {
    return this.serves.get(event.requestRowId!)!.get(position!)?.click;
  }

  /** For a reaction whose event was written. Where several runs grade one serve, it keeps the last grade. */
  note({ event, position, grade, click }: Reaction): void {
    if (grade || click) this.change(event.requestRowId!, position!, grade ? { grade } : { click });
  }

  change(rowId: number, position: number, changes: Partial<Serve>): void {
    const serves = this.serves.get(rowId)!;
    serves.set(position, { ...serves.get(position)!, ...changes });
    this.changedRowIds.add(rowId);
  }

  /** The requests that have changed, as they now are, in the order in which they were served. */
  changed(): StoredRequest[] {
    return this.requests
      .filter(({ rowId }) => this.changedRowIds.has(rowId))
      .sort((a, b) => a.rowId - b.rowId)
      .map((request) => ({ ...request, serves: [...this.serves.get(request.rowId)!.values()] }));
  }
}
