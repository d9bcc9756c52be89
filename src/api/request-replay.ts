import { hasCode } from '../../domain/fold-gate-error';
import { profileIdentity, type Profile } from '../../domain/gate/key';
import type { RowWriter } from '../../domain/importing/import-rows';
import { IMPORT_BATCH_SIZE, MAX_ITEMS_PER_CALL } from '../../domain/limits';
import { voiceOf } from '../../domain/memory/voice';
import type { ImportSpool, SpooledRow } from '../../domain/ports/import-spool';
import { NO_QUESTION } from '../../domain/questions/question';
import { rank } from '../../domain/ranking/rank';
import { asOf } from '../../domain/ranking/recalled';
import { recall } from '../../domain/reading/recall';
import { Refusal } from '../../domain/refusal';
import { hasRoom, hourAt, hourIdentity, type HourState } from '../../domain/trust/example';
import { LastingExamples } from '../../domain/importing/lasting-examples';
import type { ServeCall } from '../../domain/requests/request';
import { loadOf, type WriteCall } from '../../domain/writing/write-call';
import { candidatesOf } from '../input/candidates';
import { serveCall } from '../input/request';
import type { Context } from './context';

/** A request that has lost a target to `erase` is recognised only by these refusals, of it and of its uses. */
const OF_ERASED = ['ID_CONFLICT', 'NOT_FOUND'] as const;

/**
 * Takes the requests of a search log through the steps of live traffic: rank, serve, use. Only trust
 * learns from the ranking, so a request that would not end up in its sample is not ranked.
 */
export class RequestReplay implements RowWriter {
  private calls: WriteCall[] = [];
  private load = 0;
  private readonly lasting = new LastingExamples();
  private readonly unwrittenProfiles = new Set<string>();
  /** By `hourIdentity`, as last read. An hour only gets fuller. */
  private readonly hours = new Map<string, { state: HourState; actors: number }>();

  constructor(
    private readonly context: Context,
    private readonly counts: Record<'imported' | 'deduped', number>,
  ) {}

  async lookAhead(spool: ImportSpool): Promise<void> {
    for (const rows of spool.batches(IMPORT_BATCH_SIZE)) {
      for (const { event, request } of rows)
        if (request!.used.length > 0) this.lasting.expect(event, event.atMs);
      await this.context.reads.pause();
    }
  }

  async write(rows: readonly SpooledRow[]): Promise<void> {
    this.hours.clear();
    for (const { event, request } of rows) {
      const { used, ...given } = request!;
      const call = Object.assign(given, { requestId: event.id! });
      const { namespace, requestId, targetIds, receivedAtMs } = call;
      const mayLast = used.length > 0 && this.lasting.mayLast(event, event.atMs);
      const ranked = mayLast ? await this.rankedIfExample(call, event) : undefined;
      const shown =
        ranked ?? targetIds.map((targetId, index) => ({ targetId, basePosition: index + 1 }));
      this.add(serveCall(call, shown));
      if (used.length > 0)
        this.add({ kind: 'use', namespace, requestId, targetIds: used, receivedAtMs });
      this.unwrittenProfiles.add(profileIdentity(event));
      if (this.load >= MAX_ITEMS_PER_CALL) await this.flush();
    }
    await this.flush();
  }

  /** Pins are left out: the log says what was shown. */
  private async rankedIfExample(request: ServeCall, profile: Profile) {
    const { reads } = this.context;
    const { targetIds, atMs, query: { question, sketch } = { question: NO_QUESTION } } = request;
    const hour = hourAt(profile, atMs);
    const known = this.hours.get(hourIdentity(hour));
    if (known && !hasRoom(known.state, voiceOf(request), known.actors)) return undefined;

    if (this.unwrittenProfiles.has(profileIdentity(profile))) await this.flush();
    const candidates = candidatesOf(targetIds, { id: String });
    const [{ recalled, learnt }, states] = await Promise.all([
      recall(
        reads,
        profile,
        candidates.map(({ targetId }) => targetId),
        question,
      ),
      reads.read(({ examples }) => examples.statesOf([hour])),
    ]);
    for (const [identity, state] of states)
      this.hours.set(identity, { state, actors: learnt.actors });
    const ranked = rank(
      candidates.map((candidate, index) => ({ candidate, recalled: asOf(atMs, recalled[index]!) })),
      { question, sketch, nowMs: atMs, influence: 0, ...learnt },
    );
    const entries = new Map(ranked.map((entry) => [entry.targetId, entry]));
    return targetIds.map((targetId) => entries.get(targetId)!);
  }

  private add(call: WriteCall): void {
    this.calls.push(call);
    this.load += loadOf(call).size;
  }

  /** A request and its uses are in one unit, so that a kill cannot part them. */
  private async flush(): Promise<void> {
    const { calls, counts } = this;
    if (calls.length === 0) return;
    [this.calls, this.load] = [[], 0];
    this.unwrittenProfiles.clear();
    for (const [index, answer] of (await this.context.writer.writeTogether(calls)).entries()) {
      const isRefused = answer instanceof Refusal;
      if (isRefused && !OF_ERASED.some((code) => hasCode(answer.error, code))) throw answer.error;
      if (calls[index]!.kind === 'serve') counts[isRefused ? 'deduped' : 'imported'] += 1;
    }
  }
}
