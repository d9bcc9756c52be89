import type { FeedbackEvent } from '../gate/feedback-event';
import type { Policy } from '../gate/policy';
import { weightOf } from '../gate/signal';
import type { Sha256 } from '../ports/sha256';
import { contentOf, momentOfSource, occasionOf } from './row-identity';

/** One of several files, say, whose rows are imported together. */
export interface ImportSource {
  /** Tells this source from others, for rows with no time. It is called after the last row was read. */
  id(): string;
  /** For messages, such as "line 5 of clicks.csv". */
  placeOf(line: number): string;
}

export interface SourceIdentity {
  readonly moment: string;
  readonly idInFormat1: string;
}

export function placeOf({ source, line }: { source?: ImportSource; line: number }): string {
  return source?.placeOf(line) ?? `line ${line}`;
}

/** Numbers the sources of an import. Rows that name none belong to number 0. */
export class Sources {
  readonly all: (ImportSource | undefined)[] = [undefined];
  private readonly numbers = new Map<ImportSource | undefined, number>([[undefined, 0]]);
  /** Hashes of the untimed rows of number 0, which identify it if the caller does not. */
  private hashes: Record<'occasions' | 'format1', ReturnType<Sha256['ofParts']>> | undefined;

  constructor(
    private readonly sha256: Sha256,
    private readonly defaultId: (() => string) | undefined,
  ) {}

  numberOf(source: ImportSource | undefined): number {
    if (!this.numbers.has(source)) this.numbers.set(source, this.all.push(source) - 1);
    return this.numbers.get(source)!;
  }

  noteUntimed(source: number, event: FeedbackEvent, policy: Policy): void {
    if (source !== 0 || this.defaultId) return;
    const { mode, weight = weightOf(event.signal, policy), metadata } = event;
    this.hashes ??= { occasions: this.sha256.ofParts(), format1: this.sha256.ofParts() };
    this.hashes.occasions.update(occasionOf('', event));
    this.hashes.format1.update(
      contentOf(undefined, event, { mode, weight, metadata: metadata as string | undefined }),
    );
  }

  /** By number. Call it once, after the last row. */
  identities(): (SourceIdentity | undefined)[] {
    const { hashes, sha256 } = this;
    return this.all.map((source) => {
      const stated = source ? source.id() : this.defaultId?.();
      const id = stated ?? hashes?.occasions.digest('hex');
      if (id === undefined) return undefined;
      return {
        moment: momentOfSource(id, sha256),
        idInFormat1: stated ?? hashes!.format1.digest('hex'),
      };
    });
  }
}
