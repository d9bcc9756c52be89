import { hash, randomInt } from 'node:crypto';
import type { Key } from '../../domain/gate/key';
import { distinct } from '../../domain/lists';
import type { PinKind, StoredPin } from '../../domain/pins/pin';
import type { Cursor } from '../../domain/ports/page';
import type { PinRepository } from '../../domain/ports/pin-repository';
import type { RowFilter } from '../../domain/ports/row-filter';
import type { Session } from '../sql/session';
import { bySeq, lookup, query } from '../sql/statements';
import { namesOf, namesWithoutSeq, type Tables } from '../sql/tables';
import { insert, removal } from '../sql/writes';
import { KEY_COLUMNS, keyOf, keyRow } from './key-rows';
import { mapPage, matches, pageOf, type Span } from './pages';
import { saveSettings } from './settings';

const TABLE = 'foldgate_pins';
const PLACE = [...KEY_COLUMNS, 'digest'] as const;

const selectPins = lookup(TABLE, [...PLACE, 'kind'], (pins) => pins.select('seq'));
const insertPins = insert(TABLE, namesWithoutSeq(TABLE));
const removeAtPlaces = removal(TABLE, PLACE, ['seq']);
const removePins = removal(TABLE, ['seq'], namesOf(TABLE));

const placeOf = (pin: Key & Pick<StoredPin, 'words'>) => ({
  ...keyRow(pin),
  digest: hash('sha256', pin.words, 'base64url').slice(0, 22),
});

const pinOf = (row: Tables[typeof TABLE]): StoredPin => ({
  ...keyOf(row),
  kind: row.kind as PinKind,
  words: row.words,
  query: row.query,
  atMs: row.at_ms,
});

export class Pins implements PinRepository {
  constructor(private readonly session: Session) {}

  async page(filter: RowFilter, cursor?: Cursor) {
    const read = (span: Span) =>
      query((compiler) =>
        compiler.db
          .selectFrom(TABLE)
          .select(namesOf(TABLE))
          .where(matches(compiler, filter, span))
          .orderBy('seq'),
      );
    return mapPage(await pageOf(this.session, TABLE, cursor, read), pinOf);
  }

  async add(pins: readonly StoredPin[]): Promise<number> {
    if (pins.length === 0) return 0;
    const rows = distinct(pins, ({ namespace, profileId, targetId, kind, words }) =>
      JSON.stringify([namespace, profileId, targetId, kind, words]),
    ).map((pin) => ({ ...pin, ...placeOf(pin), at_ms: pin.atMs }));
    const [, stored] = await Promise.all([this.noteChange(), this.session.send(selectPins(rows))]);
    const known = new Set(stored.map(({ input }) => input));
    await this.session.write(insertPins(rows.filter((_, index) => !known.has(index))));
    return rows.length - known.size;
  }

  async remove(pin: Key & Pick<StoredPin, 'words'>): Promise<number> {
    await this.noteChange();
    return (await this.session.send(removeAtPlaces([placeOf(pin)]))).length;
  }

  async take({ namespace, profileId, targetId }: RowFilter, targetIds?: readonly string[]) {
    if (targetIds?.length === 0) return [];
    const columns = { namespace, profile_id: profileId, target_id: targetId };
    const found = await this.session.send(
      query(({ db }) =>
        db
          .selectFrom(TABLE)
          .select(['seq', 'target_id'])
          .where((where) => where.and(columns)),
      ),
    );
    const wanted = targetIds && new Set(targetIds);
    const seqs = found.filter((row) => wanted?.has(row.target_id) ?? true).map(({ seq }) => seq);
    if (seqs.length === 0) return [];
    await this.noteChange();
    const removed = await this.session.send(removePins(bySeq(seqs)));
    return removed.sort((a, b) => a.seq - b.seq).map(pinOf);
  }

  /** It tells every gate to read its pins again, and makes other editors wait until the commit. */
  private noteChange() {
    // Random, because a count would come round again after a restored backup.
    return this.session.write(saveSettings({ pins_revision: randomInt(1, 2 ** 47) }));
  }
}
