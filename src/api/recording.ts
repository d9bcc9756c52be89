import type { FeedbackEvent } from '../../domain/gate/feedback-event';
import type { GateNumbers, GateOutcome } from '../../domain/gate/gate-outcome';
import { IMPLICIT_SIGNALS, type ImplicitSignal, type Signal } from '../../domain/gate/signal';
import { feedbackEvent, gateFields, mode, recordFields } from '../input/event';
import { metadataText } from '../input/metadata';
import { fields, parse } from '../input/parse';
import { callback, keyFields, listOf, oneOf } from '../input/values';
import type { Context, KeyInput } from './context';

export interface EventInput extends KeyInput {
  signal: Signal;
  /** When it happened: a `Date` or epoch milliseconds. Default now. */
  at?: Date | number;
  /** Unique in the namespace. It makes sending the event again harmless. */
  id?: string;
  /** Who acted. Each actor has one vote on a key. */
  actorId?: string;
  /** Any JSON, up to 64 KiB. */
  metadata?: unknown;
}

export interface GateInput extends KeyInput {
  /** Above 0 and at most the cap. Default: the policy's implicit weight. */
  weight?: number;
  at?: Date | number;
  claim?: { scorerRunId: string; serveLedgerId: string };
}

export interface GatedEventInput extends GateInput {
  signal: ImplicitSignal;
  /** `'forcedZero'` claims and logs, but adds no mass. */
  mode?: 'nominal' | 'forcedZero';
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

export function recording({ writer, policy, clock }: Context): Recording {
  const writeOne = (event: FeedbackEvent) =>
    writer.write({ kind: 'events', events: [event] }).then(only);

  return {
    record: (input) => writeOne(feedbackEvent(parse(oneEvent, input), clock.now(), policy)),

    recordMany(inputs) {
      const nowMs = clock.now();
      const events = parse(manyEvents, inputs, ['events']).map((input, index) =>
        feedbackEvent(input, nowMs, policy, index),
      );
      return writer.write({ kind: 'events', events });
    },

    applyFoldGate(input) {
      // Bare mass has no side. The signal only marks the event as one for the gate.
      const bare = {
        ...parse(bareGate, input),
        signal: 'implicit_positive',
        mode: 'bare',
      } as const;
      return writeOne(feedbackEvent(bare, clock.now(), policy));
    },

    applyFoldGateAndAppendEvent(input, buildMetadata) {
      const event = feedbackEvent(parse(gatedEvent, input), clock.now(), policy);
      const build = parse(metadataBuilder, buildMetadata, ['buildMetadata']);
      const metadata = build && writer.callback((gate: GateNumbers) => metadataText(build(gate)));
      return writeOne({ ...event, metadata });
    },
  };
}
