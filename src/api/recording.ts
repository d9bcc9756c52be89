import { eventBytes, type FeedbackEvent } from '../../domain/gate/feedback-event';
import type { GateNumbers, GateOutcome } from '../../domain/gate/gate-outcome';
import { IMPLICIT_SIGNALS, type ImplicitSignal, type Signal } from '../../domain/gate/signal';
import { MAX_BYTES_PER_CALL } from '../../domain/limits';
import { enterUnit } from '../../infrastructure/access/nesting';
import type { Embedding } from '../input/embedding';
import { feedbackEvent, gateFields, mode, recordFields } from '../input/event';
import { metadataText } from '../input/metadata';
import { fields, invalid, parse } from '../input/parse';
import { callback, keyFields, listOf, oneOf } from '../input/values';
import type { Context, KeyInput } from './context';

export interface EventInput extends KeyInput {
  signal: Signal;
  /** When it happened: a `Date` or epoch milliseconds. Default now. */
  at?: Date | number | undefined;
  /** Unique in the namespace. It makes sending the event again harmless. */
  id?: string | undefined;
  /** Who acted. Each actor has one vote on a key, and holds only a share of its cap. */
  actorId?: string | undefined;
  /** The question that the feedback is about. `rank` weighs the event by it. */
  query?: string | undefined;
  /** Your model's vector for `query`. With it, questions are also compared by meaning. */
  embedding?: Embedding | undefined;
  /** For an implicit signal: from 0.000001 up to the cap. Default: the policy's implicit weight. */
  weight?: number | undefined;
  /** Any JSON, up to 64 KiB. */
  metadata?: unknown;
}

export interface GateInput extends KeyInput {
  /** From 0.000001 up to the cap. Default: the policy's implicit weight. */
  weight?: number | undefined;
  at?: Date | number | undefined;
  claim?: { scorerRunId: string; serveLedgerId: string } | undefined;
}

export interface GatedEventInput extends GateInput {
  signal: ImplicitSignal;
  /** `'forcedZero'` claims and logs, but adds no mass. */
  mode?: 'nominal' | 'forcedZero' | undefined;
}

export interface Recording {
  /** Resolves once the event is committed. */
  record(event: EventInput): Promise<GateOutcome>;
  /** As `record` on each in order, but all or nothing. */
  recordMany(events: readonly EventInput[]): Promise<GateOutcome[]>;
  /** The gate alone, for a host that keeps its own posterior: claim and mass, but no log row. */
  applyFoldGate(input: GateInput): Promise<GateOutcome>;
  /** `buildMetadata` is synchronous, runs inside the unit, and may run again after a rollback. */
  applyFoldGateAndAppendEvent(
    input: GatedEventInput,
    buildMetadata?: (gate: GateNumbers) => unknown,
  ): Promise<GateOutcome>;
}

const oneEvent = fields(recordFields);
const manyEvents = listOf(oneEvent);
const bareGate = fields({ ...keyFields, ...gateFields });
const gatedEvent = fields({ ...keyFields, signal: oneOf(IMPLICIT_SIGNALS), mode, ...gateFields });
const metadataBuilder = callback<(gate: GateNumbers) => unknown>().optional();

const only = (outcomes: GateOutcome[]) => outcomes[0]!;

export function recording({ writer, clock }: Context): Recording {
  const writeOne = (event: FeedbackEvent) =>
    writer.write({ kind: 'record', events: [event] }).then(only);

  return {
    record: (input) => writeOne(feedbackEvent(parse(oneEvent, input), clock.now())),

    recordMany(inputs) {
      const nowMs = clock.now();
      let bytes = 0;
      const events = parse(manyEvents, inputs, ['events']).map((input, index) => {
        const event = feedbackEvent(input, nowMs, index);
        if ((bytes += eventBytes(event)) <= MAX_BYTES_PER_CALL) return event;
        throw invalid(
          ['events', index],
          `takes the call's metadata and queries past the limit of ${MAX_BYTES_PER_CALL} bytes. Split it`,
        );
      });
      return writer.write({ kind: 'record', events });
    },

    applyFoldGate(input) {
      // Bare mass has no side. The signal only marks the event as one for the gate.
      const bare = {
        ...parse(bareGate, input),
        signal: 'implicit_positive',
        mode: 'bare',
      } as const;
      return writeOne({ ...feedbackEvent(bare, clock.now()), ignoresShares: true });
    },

    applyFoldGateAndAppendEvent(input, buildMetadata) {
      const event = feedbackEvent(parse(gatedEvent, input), clock.now());
      const build = parse(metadataBuilder, buildMetadata, ['buildMetadata']);
      const metadata =
        build &&
        ((gate: GateNumbers) => {
          const { result, leave } = enterUnit(() => metadataText(build(gate)));
          leave();
          return result;
        });
      return writeOne({ ...event, metadata, ignoresShares: true });
    },
  };
}
