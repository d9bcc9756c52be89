import type { Key } from '../gate/key';
import type { StoredPin } from '../pins/pin';
import type { Cursor, Page } from './page';
import type { RowFilter } from './row-filter';

export interface PinReader {
  /** In the order in which they were made. */
  page(filter: RowFilter, cursor?: Cursor): Promise<Page<StoredPin>>;
}

/** Every process sees a change at its next search. */
export interface PinRepository extends PinReader {
  /** Gives how many of them were new. */
  add(pins: readonly StoredPin[]): Promise<number>;
  /** Removes the pins of both kinds that have these words, and gives how many there were. */
  remove(pin: Key & Pick<StoredPin, 'words'>): Promise<number>;
  /** Removes and gives the pins of a namespace, a profile or a target, or of only these targets in it. */
  take(filter: RowFilter, targetIds?: readonly string[]): Promise<StoredPin[]>;
}
