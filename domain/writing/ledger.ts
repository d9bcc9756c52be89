import { distinct } from '../distinct';
import { compositeId } from '../gate/key';
import type { Unit } from '../ports/sql-access';
import type { Reaction } from '../requests/reactions';
import {
  requestIdentity,
  type Grade,
  type RequestRef,
  type ServeRef,
  type Shown,
  type StoredRequest,
  type StoredServe,
} from '../requests/request';

const serveIdentity = ({ namespace, serveLedgerId }: ServeRef) =>
  compositeId(namespace, serveLedgerId);

/** The requests and serves that one unit has locked, and its changes to them. */
export class Ledger {
  private readonly byRowId = new Map<number, { request: StoredRequest; serves: StoredServe[] }>();
  private readonly requests = new Map<string, Shown>();
  private readonly serves = new Map<string, StoredServe>();
  private readonly changed = new Set<StoredServe>();
  private readonly ungradedChanges = new Map<number, number>();

  /** Locks all serves of the given requests, and the given single serves. */
  static async lock(
    unit: Unit,
    requestRefs: readonly RequestRef[],
    serveRefs: readonly ServeRef[],
  ): Promise<Ledger> {
    if (requestRefs.length + serveRefs.length === 0) return new Ledger([], []);
    const named = distinct(requestRefs, requestIdentity);
    const single = distinct(serveRefs, serveIdentity);
    // The locks come first, so that the serves are read as their last writer left them.
    const [requests, serves] = await Promise.all([
      unit.requests.lockNamed(named, single),
      unit.serves.find(named, single),
    ]);
    return new Ledger(requests, serves);
  }

  private constructor(requests: StoredRequest[], serves: StoredServe[]) {
    for (const request of requests) {
      const shown = { request, serves: [] };
      this.byRowId.set(request.rowId, shown);
      this.requests.set(requestIdentity(request), shown);
    }
    for (const serve of serves.sort((a, b) => a.position - b.position)) {
      const shown = this.byRowId.get(serve.requestRowId);
      if (!shown || this.serves.has(serveIdentity(serve))) continue;
      this.serves.set(serveIdentity(serve), serve);
      shown.serves.push(serve);
    }
  }

  find(ref: RequestRef): Shown | undefined {
    return this.requests.get(requestIdentity(ref));
  }

  findServe(ref: ServeRef): { request: StoredRequest; serve: StoredServe } | undefined {
    const serve = this.serves.get(serveIdentity(ref));
    return serve && { request: this.byRowId.get(serve.requestRowId)!.request, serve };
  }

  /** Where several runs grade one serve, it keeps the last grade. */
  setGrade(serve: StoredServe, grade: Grade | undefined): void {
    const change = Number(grade === undefined) - Number(serve.grade === undefined);
    const { requestRowId } = serve;
    if (change !== 0)
      this.ungradedChanges.set(
        requestRowId,
        (this.ungradedChanges.get(requestRowId) ?? 0) + change,
      );
    serve.grade = grade;
    this.changed.add(serve);
  }

  /** For a reaction whose event was written. */
  note({ serve, grade, click }: Reaction): void {
    if (serve && grade) this.setGrade(serve, grade);
    if (serve && click) this.changed.add(Object.assign(serve, { click }));
  }

  get requestRowIds(): number[] {
    return [...this.byRowId.keys()];
  }

  /** The positions that were used in a request, if this unit has changed one of those serves. */
  usedPositionsIn(requestRowId: number): number[] {
    const used = this.byRowId
      .get(requestRowId)!
      .serves.filter(({ click, grade }) => click === 'used' || grade === 'used');
    return used.some((serve) => this.changed.has(serve))
      ? used.map(({ position }) => position)
      : [];
  }

  async save(unit: Unit): Promise<void> {
    if (this.changed.size === 0) return;
    await Promise.all([
      unit.serves.save([...this.changed]),
      unit.requests.addUngraded(this.ungradedChanges),
    ]);
  }
}
